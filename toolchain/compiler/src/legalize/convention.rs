//! How scalars, vectors and LLVM's aggregates cross a call.
//!
//! By the SPU's convention a scalar of up to a word stands in the preferred slot, and anything
//! larger is laid out as in memory over as many registers as it needs. A function whose callers are
//! all in the module ([`Flags::OWN_CONVENTION`]) takes values just as they are held.

use super::builder::Builder;
use super::bytes::Byte;
use super::integer::Int;
use super::shape::{Held, Shape, stored_size};
use super::words::Facts;
use crate::ir::Type;
use crate::ir::legal::{Binding, Call, Constant, Op, Ty, Value};
use crate::ir::llvm::Flags;

/// Whether a narrow integer is extended with its sign or with zeros, if at all.
fn extension(bits: u32, flags: Flags) -> Option<bool> {
    if bits == 1 {
        Some(flags.intersects(Flags::OWN_CONVENTION | Flags::SIGN_EXTEND))
    } else {
        let is_extended = flags.intersects(Flags::SIGN_EXTEND | Flags::ZERO_EXTEND);
        is_extended.then(|| flags.contains(Flags::SIGN_EXTEND))
    }
}

fn travels_as_held(ty: &Type, flags: Flags) -> bool {
    flags.contains(Flags::OWN_CONVENTION)
        || !matches!(Shape::of(ty), Shape::Limbs(_) | Shape::Members)
}

impl Builder<'_> {
    /// Adds the registers for `value` to `registers`.
    pub fn pass(&mut self, value: &Held, flags: Flags, registers: &mut Vec<Value>) {
        match value.ty {
            Type::Int(bits @ ..32) => {
                let word = value.registers[0];
                let extend = |signed| self.extend_word(word, bits, signed);
                registers.push(extension(bits, flags).map_or(word, extend));
            }
            _ if value.ty.is_aggregate() => {
                self.members(value)
                    .iter()
                    .for_each(|member| self.pass(member, flags, registers));
            }
            _ if travels_as_held(&value.ty, flags) => registers.extend(&value.registers),
            _ => {
                let image = self.image(value);
                self.pass_image(&image, registers);
            }
        }
    }

    pub fn pass_image(&mut self, image: &[Byte], registers: &mut Vec<Value>) {
        registers.extend(image.chunks(16).map(|bytes| self.quad_of(bytes)));
    }

    /// A value that arrives in new parameters, which are added to `registers`.
    pub fn receive(&mut self, ty: &Type, flags: Flags, registers: &mut Vec<Value>) -> Held {
        match *ty {
            Type::Int(bits @ ..32) => {
                let word = self.parameter(Ty::Word);
                registers.push(word);
                if let Some(signed) = extension(bits, flags) {
                    self.assume(word, Facts::extended(bits, signed));
                }
                self.hold(Int {
                    bits,
                    ..Int::word(word)
                })
            }
            _ if ty.is_aggregate() => {
                let receive = |(_, member)| self.receive(member, flags, registers).registers;
                Held {
                    ty: ty.clone(),
                    registers: ty.members().flat_map(receive).collect(),
                }
            }
            _ if travels_as_held(ty, flags) => {
                let held = self.fill(ty, &mut Self::parameter);
                registers.extend(&held.registers);
                held
            }
            _ => {
                let image = self.receive_image(stored_size(ty), registers);
                self.read_image(ty, &image)
            }
        }
    }

    pub fn receive_image(&mut self, size: usize, registers: &mut Vec<Value>) -> Vec<Byte> {
        let mut image = Vec::new();
        while image.len() < size {
            let quad = self.parameter(Ty::Quad);
            registers.push(quad);
            image.extend(self.bytes(quad));
        }
        image.truncate(size);
        image
    }

    /// Emits a call, whose results are the parameters that `receive` lists.
    pub fn call<T>(
        &mut self,
        callee: Value,
        args: Vec<Value>,
        tail: bool,
        receive: impl FnOnce(&mut Self, &mut Vec<Value>) -> T,
    ) -> T {
        // The call comes before the operations that unpack its results.
        let place = self.emit(None, Op::Barrier);
        let mut results = Vec::new();
        let received = receive(self, &mut results);
        self.function.values[place].op = Op::Call(Box::new(Call {
            callee,
            args,
            results,
            tail,
        }));
        received
    }

    /// Calls a function of the C library, or a support routine.
    pub fn routine(&mut self, name: &str, args: &[Held], result: &Type) -> Held {
        let symbol = self.symbols.named(name, Binding::Global);
        let callee = self.constant(Ty::Word, Constant::Symbol(symbol, 0));
        let mut registers = Vec::new();
        args.iter()
            .for_each(|arg| self.pass(arg, Flags::ZERO_EXTEND, &mut registers));
        let cannot_see_frame = self.function.slots.is_empty() && *result != Type::Void;
        self.call(callee, registers, cannot_see_frame, |builder, results| {
            builder.receive(result, Flags::empty(), results)
        })
    }

    /// Calls `memcpy`, `memmove` or `memset`.
    pub fn block_routine(&mut self, name: &str, args: [Value; 3]) {
        self.routine(
            name,
            &args.map(|word| Held::new(&Type::WORD, word)),
            &Type::Void,
        );
    }
}
