//! The checker accepts what is allowed, and finds each kind of fault.

use moc_isa::Op;

use super::Checker;
use crate::codegen::abi::{self, RegSet};
use crate::codegen::alias::Place;
use crate::codegen::mir::{
    Address, Block, BlockId, Effect, Function, Goal, Imm, Inst, Opcode, Reg,
};
use crate::ir::{Id, Table};

const A: Reg = Reg::physical(3);
const B: Reg = Reg::physical(4);
const C: Reg = Reg::physical(5);
const KEPT: Reg = Reg::physical(80);

/// A function that returns `A`.
fn function(body: &[Inst]) -> Function {
    let exit = Inst::new(Opcode::Return, &[A], Imm::None);
    Function {
        goal: Goal::Speed,
        calls_returns_twice: false,
        renewed_classes: Default::default(),
        entry: BlockId::new(0),
        blocks: vec![Block {
            body: body.to_vec(),
            exit,
            ..Block::ending(Opcode::Return)
        }]
        .into(),
        frame: Default::default(),
        regs: vec![(); moc_isa::Reg::COUNT].into(),
    }
}

fn agree(before: &[Inst], after: &[Inst]) -> bool {
    let clobbers: Table<_, RegSet> = Table::default();
    Checker::before(&mut function(before), &clobbers)
        .verify(&function(after), "a test")
        .is_ok()
}

fn commute(first: Inst, second: Inst) -> bool {
    agree(&[first.clone(), second.clone()], &[second, first])
}

fn load(base: Reg, offset: i32) -> Inst {
    Address::Displaced(base, offset)
        .load()
        .defining(A)
        .with_effect(Effect::Load(Place::ANYWHERE))
}

fn store(base: Reg, offset: i32, value: Reg) -> Inst {
    Address::Displaced(base, offset)
        .store(value)
        .with_effect(Effect::Store(Place::ANYWHERE))
}

#[test]
fn a_result_precedes_its_use() {
    let negate = |to, from| Inst::spu(Op::Sfi, &[from], Imm::Number(0)).defining(to);
    assert!(commute(negate(B, C), negate(A, C)));
    assert!(!commute(negate(B, C), negate(A, B)));
}

#[test]
fn accesses_that_may_meet_keep_their_order() {
    assert!(commute(store(B, 0, C), load(B, 16)));
    assert!(!commute(store(B, 16, C), load(B, 16)));
    assert!(!commute(store(B, 0, C), load(C, 16)));
    assert!(!commute(store(B, 0, C), store(C, 0, B)));
    assert!(!agree(&[store(B, 0, C)], &[]));
}

#[test]
fn no_access_crosses_a_barrier() {
    let barrier = Inst::spu(Op::Dsync, &[], Imm::None).with_effect(Effect::Barrier);
    assert!(!commute(barrier.clone(), load(B, 0)));
    assert!(!commute(barrier, store(B, 0, C)));
}

#[test]
fn a_value_survives_a_call_only_in_a_saved_register_or_its_own_place() {
    let call = Inst::new(Opcode::Call, &[C], Imm::None).with_effect(Effect::Boundary);
    let across = |reg| [Inst::copy(reg, A), call.clone(), Inst::copy(A, reg)];
    let through_frame = |from| {
        let spill = store(abi::STACK, 32, A).with_effect(Effect::Store(Place::private(32)));
        [
            spill,
            call.clone(),
            load(abi::STACK, from).with_effect(Effect::Load(Place::private(from))),
        ]
    };
    assert!(agree(&across(KEPT), &through_frame(32)));
    assert!(!agree(&across(KEPT), &through_frame(48)));
    assert!(!agree(&across(KEPT), &across(B)));
}
