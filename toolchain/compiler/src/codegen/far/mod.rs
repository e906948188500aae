//! The large model: data in main storage, reached through the kernel's software cache.
//!
//! Legal IR is rewritten so that every load and store that is left is one of the local store.
//! [`frames`] moves large local variables to main storage before the other passes, and after them
//! [`strips`] gives loops a copy without look-ups, and [`lookup`] translates all other addresses.
//! [`recursion`] lets the stack go on in main storage.

mod frames;
mod lookup;
pub mod parts;
mod recursion;
mod streams;
mod strips;

use super::Options;
use super::prepare::Extend;
use crate::ir::Table;
use crate::ir::legal::{
    self, Access, Aliasing, BinaryOp, Binding, Call, Constant, Definition, Function, Op, Symbol,
    SymbolId, Ty, Value,
};
use crate::object::MOVABLE_PREFIX;

/// A larger variable may be in main storage.
const LARGEST_LOCAL_VARIABLE: u32 = 256;

/// A function in a section whose name starts so is never overlaid, and uses only local addresses.
const RESIDENT: &str = ".text.resident";

/// The kernel's functions that interrupt a program wherever it may be, and so change no register
/// but that of their result.
pub const PRESERVING: [&str; 5] = [
    "__moc_stack_out",
    "__moc_stack_in",
    "__moc_cache_read_miss",
    "__moc_cache_write_miss",
    "__moc_overlay_load",
];

/// Whether an access reads or writes. The kernel has a table and a routine for each.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Read,
    Write,
}

/// What the large model adds to a module.
pub struct Far {
    /// The variables that the linker may put in main storage.
    is_far: Table<SymbolId, bool>,
    /// By [`Mode`]: the translations that need no call, and the routines that translate any address.
    pub tables: [SymbolId; 2],
    pub routines: [SymbolId; 2],
    tile: SymbolId,
    frames: frames::Routines,
    /// The functions that call themselves, perhaps through others of the module.
    recurs: Table<SymbolId, bool>,
    /// What [`recursion::guard`] needs. The kernel does without.
    deep_call: Option<[SymbolId; 2]>,
}

impl Far {
    pub fn new(module: &mut legal::Module, options: Options) -> Self {
        let keeps_variables = options.keeps_variables;
        let mut named = |name: &str| {
            let found = module.symbols.iter().find(|(_, it)| it.name == name);
            let found = found.map(|(id, _)| id);
            found.unwrap_or_else(|| {
                module.symbols.push(Symbol {
                    name: name.to_owned(),
                    binding: Binding::Global,
                    size: None,
                })
            })
        };
        let tables = ["__moc_cache_readable", "__moc_cache_writable"].map(&mut named);
        let routines = ["__moc_cache_read", "__moc_cache_write"].map(&mut named);
        let tile = named("__moc_cache_tile");
        let deep_call = ["__moc_deep_call", "__moc_deep_target"].map(&mut named);
        let frames = frames::Routines::new(named);

        // A declaration gives no size to an array that it leaves open.
        let is_large = |size| size == 0 || size > LARGEST_LOCAL_VARIABLE;
        let symbols = module.symbols.values();
        let mut is_far: Table<_, _> = symbols.map(|it| it.size.is_some_and(is_large)).collect();
        for data in &module.data {
            let is_text = !data.writable && data.align < 4;
            is_far[data.symbol] =
                (is_far[data.symbol] || is_text) && data.section.is_none() && !keeps_variables;
        }
        let large = module
            .data
            .iter()
            .filter(|it| is_far[it.symbol] && is_large(it.size));
        let mut large: Vec<_> = large.map(|it| (it.size, it.symbol)).collect();
        large.sort_unstable();
        let mut total = 0u32;
        for (size, symbol) in large {
            total = total.saturating_add(size);
            is_far[symbol] = total > options.local_bytes;
        }
        for alias in &module.aliases {
            is_far[alias.symbol] = is_far[alias.target];
        }
        Self {
            is_far,
            tables,
            routines,
            tile,
            frames,
            recurs: recursion::find_cycles(module),
            deep_call: (!keeps_variables).then_some(deep_call),
        }
    }

    /// Whether the address of `symbol` may need more than 18 bits.
    pub fn is_far(&self, symbol: SymbolId) -> bool {
        self.is_far[symbol]
    }

    /// Whether the model concerns this function.
    pub fn applies_to(function: &Function) -> bool {
        !(function.section.as_deref()).is_some_and(|name| name.starts_with(RESIDENT))
    }

    /// Whether an access is known to be one of the local store.
    pub fn is_local(&self, function: &Function, access: &Access) -> bool {
        let mut starts = [access.base].into_iter().chain(access.aliasing.object);
        starts.any(|start| match function.constant(start) {
            Some(Constant::Slot(..)) => true,
            Some(Constant::Symbol(symbol, _)) => !self.is_far[symbol],
            _ => false,
        })
    }

    /// The access that `value` is, if it may be one of main storage.
    fn access(&self, function: &Function, value: Value) -> Option<(Access, Mode)> {
        let (access, mode) = match function.values[value].op {
            Op::Load(access) => (access, Mode::Read),
            Op::Store(access, _) => (access, Mode::Write),
            _ => return None,
        };
        (!self.is_local(function, &access)).then_some((access, mode))
    }

    /// The passes that come before all others.
    pub fn begin(&self, function: &mut Function, name: &str) {
        expose_intrinsics(function);
        let is_open = self.deep_call.is_some() && function.section.is_none();
        let exposed =
            (is_open && self.recurs[function.symbol]).then(|| recursion::exposed_slots(function));
        frames::move_variables(function, &self.frames, &exposed.unwrap_or_default());
        if is_open && recursion::is_movable(function) {
            function.section = Some(format!("{MOVABLE_PREFIX}{name}"));
        }
    }

    /// The passes that come after all others.
    pub fn translate(&self, function: &mut Function) -> crate::ir::Result<()> {
        crate::legalize::finish(function)?;
        let plan = strips::split_loops(function, self);
        lookup::insert_lookups(function, self, &plan);
        if let Some(routine) = self.deep_call
            && (function.section.as_deref()).is_some_and(|it| it.starts_with(MOVABLE_PREFIX))
            && (self.recurs[function.symbol] || recursion::calls_indirectly(function))
        {
            recursion::guard(function, routine);
        }
        crate::legalize::finish(function)
    }
}

/// Turns the intrinsics that load and store through a register into plain accesses.
fn expose_intrinsics(function: &mut Function) {
    for block in function.blocks.ids() {
        for value in std::mem::take(&mut function.blocks[block].body) {
            if let Op::Spu(mnemonic, operands) = function.values[value].op.clone()
                && let ("lqd" | "lqx", &[a, b]) | ("stqd" | "stqx", &[_, a, b]) =
                    (&*mnemonic, &operands[..])
            {
                let sum = function.append_binary(block, BinaryOp::Add, b, a);
                let access = quadword_at(sum);
                function.values[value].op = match operands[..] {
                    [stored, _, _] => Op::Store(access, stored),
                    _ => Op::Load(access),
                };
            }
            function.blocks[block].body.push(value);
        }
    }
}

fn quadword_at(base: Value) -> Access {
    Access {
        base,
        offset: 0,
        size: 16,
        position: None,
        owns_quadword: false,
        volatile: false,
        aliasing: Aliasing::UNKNOWN,
    }
}

/// A call of one of the kernel's routines, which stands in no block yet.
fn call(function: &mut Function, routine: SymbolId, args: &[Value], results: &[Value]) -> Value {
    let call = Call {
        callee: function.detached(Op::Constant(Constant::Symbol(routine, 0))),
        args: args.into(),
        results: results.into(),
        tail: false,
    };
    let op = Op::Call(Box::new(call));
    function.values.push(Definition { ty: None, op })
}

/// A new parameter of a block, or result of a call.
fn parameter(function: &mut Function, ty: Ty) -> Value {
    let (ty, op) = (Some(ty), Op::Parameter);
    function.values.push(Definition { ty, op })
}
