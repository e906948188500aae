//! Which store a load may have had to follow.
//!
//! The pipeline never delays a load for a store, but a compiler must keep the two in order unless it
//! knows that they touch different quadwords. The listing names the store when the code alone does
//! not show that they do.

use moc_isa::{Class, Field, Instruction, Reg};

fn is_access(instruction: &Instruction, stores: bool) -> bool {
    instruction.op.class() == Class::LoadStore && instruction.writes().is_none() == stores
}

/// The registers whose sum, with the immediate, is the address of a load or a store.
fn address_registers(access: &Instruction) -> Vec<Reg> {
    let fields = access
        .op
        .spec()
        .reads
        .iter()
        .filter(|&&field| field != Field::T);
    fields.map(|&field| access.register(field)).collect()
}

/// The position, in the straight code `before` a load, of the last store that the load could have
/// preceded for all that its registers say. Stores to the frame are mostly the compiler's own.
pub fn store_holding_back<'a>(
    load: &Instruction,
    before: impl DoubleEndedIterator<Item = &'a Instruction> + ExactSizeIterator,
) -> Option<usize> {
    let address = Some(address_registers(load)).filter(|_| is_access(load, false))?;
    let may_meet = |store: &Instruction| match address_registers(store) {
        other if other == address => store.imm == load.imm,
        other => !other.contains(&Reg::STACK) && !address.contains(&Reg::STACK),
    };
    let is_passable = |(_, earlier): &(usize, &Instruction)| {
        earlier.op.class() != Class::Branch
            && earlier
                .writes()
                .is_none_or(|register| !address.contains(&register))
    };
    let mut passed = before.enumerate().rev().take_while(is_passable);
    passed.find_map(|(index, earlier)| {
        (is_access(earlier, true) && may_meet(earlier)).then_some(index)
    })
}

/// The positions of the last store of a loop's body and of its first load, if the next iteration's
/// load follows that store with no other load between them.
pub fn store_before_next_iteration<'a>(
    body: impl DoubleEndedIterator<Item = &'a Instruction> + ExactSizeIterator,
) -> Option<(usize, usize)> {
    let mut accesses = body
        .enumerate()
        .filter(|(_, it)| it.op.class() == Class::LoadStore);
    let ((load, first), (store, last)) = (accesses.next()?, accesses.next_back()?);
    (is_access(first, false) && is_access(last, true)).then_some((store, load))
}
