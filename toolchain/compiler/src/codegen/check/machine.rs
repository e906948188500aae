//! Runs machine IR on symbolic values.
//!
//! A value is a hash of the instruction that made it and of that instruction's operands, so it does
//! not depend on registers or on order. Sums and copies are really computed, which gives addresses
//! their true distances. A load's value also covers the stores before it that may have touched its
//! quadword, so moving it past one of them changes the value.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use moc_isa::Op;

use crate::codegen::abi::{self, QUADWORD, RegSet};
use crate::codegen::alias::{Object, Origin, Place};
use crate::codegen::allocate::Clobbers;
use crate::codegen::mir::{Effect, Function, Imm, Inst, Opcode, Reg};
use crate::ir::Table;

pub type Symbolic = u64;

/// Two values that are nearer than this differ by a known number. Hashes are far apart.
const RELATED: u64 = 1 << 34;

pub fn mix(parts: impl Hash) -> Symbolic {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

struct Store {
    address: Symbolic,
    place: Place,
    /// Covers the address, the value, and the stores before it that may have touched its quadword.
    digest: Symbolic,
}

pub struct Machine<'a> {
    clobbers: &'a Clobbers,
    regs: Table<Reg, Symbolic>,
    /// Covers every call, barrier and volatile access so far, in order, and the stores before each.
    history: Symbolic,
    /// The stores since the last of those.
    stores: Vec<Store>,
    /// Spilled values and saved registers, by address.
    frame: HashMap<Symbolic, Symbolic>,
}

impl<'a> Machine<'a> {
    pub fn entering(function: &Function, clobbers: &'a Clobbers) -> Self {
        let regs = function.regs.ids().map(mix).collect();
        let mut machine = Self {
            clobbers,
            regs,
            history: 0,
            stores: Vec::new(),
            frame: HashMap::new(),
        };
        let params = &function.blocks[function.entry].params;
        machine.assign(
            params,
            &Vec::from_iter((0..params.len()).map(abi::argument)),
        );
        machine
    }

    /// Copies registers, all at once.
    pub fn assign(&mut self, to: &[Reg], from: &[Reg]) {
        for (&reg, value) in to.iter().zip(self.values(from)) {
            self.regs[reg] = value;
        }
    }

    /// What the exit of a block depends on. A branch may come before the stores of its iteration.
    pub fn observe(&self, exit: &Inst, with_saved_registers: bool) -> Symbolic {
        let mut regs = exit.sources.to_vec();
        if matches!(exit.opcode, Opcode::Branch | Opcode::Table) {
            return mix((self.history, exit.opcode, self.values(&regs)));
        }
        regs.retain(|&reg| reg != abi::LINK);
        regs.extend([abi::LINK, abi::STACK]);
        regs.extend(RegSet::CALLEE_SAVED.iter().filter(|_| with_saved_registers));
        mix((
            self.history,
            self.stored(|_| true),
            exit.opcode,
            exit.imm,
            self.values(&regs),
        ))
    }

    pub fn execute(&mut self, inst: &Inst) {
        let sources = self.values(&inst.sources);
        let computed = mix((inst.opcode, inst.imm, &sources));
        let value = match inst.effect {
            Effect::Pure => computed,
            Effect::Load(Place {
                object: Object::Private,
                ..
            }) => {
                let address = address(inst.imm, &sources);
                self.regs[inst.results[0]] = *self.frame.get(&address).unwrap_or(&mix(address));
                return;
            }
            Effect::Load(place) if !place.volatile => self.load(address(inst.imm, &sources), place),
            Effect::Store(place) if !place.volatile => {
                if let Some((&value, parts)) = sources.split_last() {
                    self.store(address(inst.imm, parts), place, value);
                }
                return;
            }
            _ => {
                self.history = mix((self.history, self.stored(|_| true), computed));
                self.stores.clear();
                self.history
            }
        };
        if inst.is_call() {
            self.overwrite(inst);
        }
        for (index, &result) in inst.results.iter().enumerate() {
            self.regs[result] = arithmetic(inst, &sources).unwrap_or(mix((value, index)));
        }
    }

    fn values(&self, regs: &[Reg]) -> Vec<Symbolic> {
        regs.iter().map(|&reg| self.regs[reg]).collect()
    }

    /// Spoils the registers that a callee need not keep.
    fn overwrite(&mut self, call: &Inst) {
        let own = match call.imm {
            Imm::Symbol(callee, 0) => self.clobbers[callee],
            _ => RegSet::VOLATILE,
        };
        for reg in (own | RegSet::SCRATCH).iter().chain([abi::LINK]) {
            self.regs[reg] = mix((self.history, "overwritten", reg));
        }
    }

    fn load(&self, address: Symbolic, place: Place) -> Symbolic {
        mix((
            address,
            self.history,
            self.stored(|store| store.may_touch(address, place)),
        ))
    }

    fn store(&mut self, address: Symbolic, place: Place, value: Symbolic) {
        if place.object == Object::Private {
            self.frame.insert(address, value);
        } else {
            let digest = mix((self.load(address, place), value));
            self.stores.push(Store {
                address,
                place,
                digest,
            });
        }
    }

    /// Covers some of the stores, whatever their order.
    fn stored(&self, is_wanted: impl Fn(&&Store) -> bool) -> Symbolic {
        (self.stores.iter().filter(is_wanted)).fold(0, |sum, store| sum.wrapping_add(store.digest))
    }
}

impl Store {
    fn may_touch(&self, address: Symbolic, place: Place) -> bool {
        let gap = (address.wrapping_sub(self.address) as i64).unsigned_abs();
        let without_address = Place {
            origin: Origin::Unknown,
            ..place
        };
        !(QUADWORD as u64..RELATED).contains(&gap) && without_address.may_overlap(&self.place)
    }
}

/// The sum of an immediate and some registers.
fn address(imm: Imm, parts: &[Symbolic]) -> Symbolic {
    let start = match imm {
        Imm::None => 0,
        Imm::Number(number) => number as Symbolic,
        Imm::Symbol(symbol, offset) => mix(("symbol", symbol)).wrapping_add(offset as Symbolic),
        other => mix(other),
    };
    parts
        .iter()
        .fold(start, |sum, &part| sum.wrapping_add(part))
}

/// The result of a sum, a copy or a number.
fn arithmetic(inst: &Inst, sources: &[Symbolic]) -> Option<Symbolic> {
    use Opcode::{Spu, Word};
    Some(match (inst.opcode, inst.imm, sources) {
        (Word | Spu(Op::A | Op::Ai | Op::Il | Op::Ila), imm, _) => address(imm, sources),
        (Spu(Op::Sf), _, &[a, b]) => b.wrapping_sub(a),
        (Spu(Op::Ori | Op::Rotqbyi), Imm::Number(0), &[source]) => source,
        (Spu(Op::Ilhu), Imm::Number(high), _) => (high << 16) as Symbolic,
        (Spu(Op::Ilhu), imm @ Imm::Symbol(..), _) => mix(imm),
        (Spu(Op::Iohl), imm @ Imm::Symbol(..), &[high]) => address(imm, &[high ^ mix(imm)]),
        (Spu(Op::Iohl), Imm::Number(low), &[high]) => high | low as Symbolic,
        _ => return None,
    })
}
