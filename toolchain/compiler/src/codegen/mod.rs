//! The code generator: legal IR to an SPU object. `docs/compiler.md` describes its passes.

mod abi;
mod alias;
mod allocate;
mod check;
mod emit;
mod estimate;
mod far;
mod fetch;
mod flow;
mod frame;
mod hints;
mod hoist;
mod layout;
mod mir;
mod optimise;
mod pairing;
mod pipeline;
mod prepare;
mod routines;
mod schedule;
mod select;
mod tails;
mod writer;

use abi::RegSet;
use alias::Globals;
use allocate::Clobbers;
use check::Checker;
use emit::Emitter;
use far::Far;
pub(crate) use flow::Flow;
use mir::{Function, Goal};
pub(crate) use select::{Wanted, is_pure, wanted_operands};

use crate::ir::Error;
use crate::ir::legal::{self, Binding, Constant, Op};
use crate::object::Object;

/// What a message says of a program that is too large for the small model.
pub const LARGE_MODEL_ADVICE: &str = "-mcmodel=large puts code and data in main storage";

/// Where a program's code and data may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Model {
    /// In the local store.
    #[default]
    Small,
    /// In main storage too.
    Large,
}

/// What the IR of a module does not say about the code that is wanted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub model: Model,
    /// Functions with mangled names return structures as C++ needs them to.
    pub is_cxx: bool,
    /// The module's own variables stay in the local store, where its DMA can reach them.
    pub keeps_variables: bool,
    /// In the large model, so many bytes of its other variables stay too, the smallest first.
    pub local_bytes: u32,
    /// Fail if the checker finds a fault in a schedule or an allocation of registers.
    pub is_checked: bool,
}

impl Options {
    pub fn for_cxx(model: Model) -> Self {
        Self {
            model,
            is_cxx: true,
            ..Self::default()
        }
    }
}

/// Compiles the text of an LLVM module. Each function's attributes say how far to optimise it.
pub fn compile(ir_text: &str) -> Result<Object, Error> {
    compile_with(ir_text, Options::default())
}

/// The same, with other options than the usual ones.
pub fn compile_with(ir_text: &str, options: Options) -> Result<Object, Error> {
    let mut module = crate::legalize::lower(ir_text, options)?;
    let is_large = options.model == Model::Large;
    let far = is_large.then(|| Far::new(&mut module, options));
    let globals = Globals::of(&module, far.as_ref());
    for function in &mut module.functions {
        let far = far.as_ref().filter(|_| Far::applies_to(function));
        let name = &module.symbols[function.symbol].name;
        far.inspect(|far| far.begin(function, name));
        prepare::prepare(function, &globals, far);
        let translated = far.map_or(Ok(()), |far| far.translate(function));
        translated.map_err(|error| error.within("function", name))?;
    }

    let module = &module;
    let mut clobbers = module.symbols.filled(RegSet::VOLATILE);
    for routine in far.iter().flat_map(|far| far.routines) {
        clobbers[routine] = RegSet::default();
    }
    let mut goals = module.symbols.filled(Goal::Speed);
    (module.functions.iter()).for_each(|function| goals[function.symbol] = function.goal);
    let mut emitter = Emitter::new(module, far.as_ref());
    for source in callees_first(module) {
        let symbol = &module.symbols[source.symbol];
        let failure = |message| Error::in_function(&symbol.name, message);
        let mut function = select::select(source, &globals).map_err(failure)?;
        function.frame.preserves_all = far::PRESERVING.contains(&symbol.name.as_str());
        function.frame.is_cut =
            far.is_some() && Far::applies_to(source) && far::parts::is_long(&function);
        estimate::estimate_branches(&mut function, &goals);
        let (lines, clobbered) =
            finish(&mut function, &clobbers, options.is_checked).map_err(failure)?;
        (emitter.function(source, &function, &lines)).map_err(failure)?;
        // The linker may put another function in the place of a weak one.
        if symbol.binding != Binding::Weak {
            clobbers[source.symbol] = clobbered;
        }
    }
    Ok(emitter.finish())
}

/// Takes selected instructions to finished code. Also gives the registers that the code overwrites.
fn finish(
    function: &mut Function,
    clobbers: &Clobbers,
    is_checked: bool,
) -> Result<(Vec<layout::Line>, RegSet), String> {
    let optimises = function.goal != Goal::Unoptimised;
    flow::split_edges(function);
    let mut flow = Flow::of(function);
    optimise::remove_dead_code(function, &flow);
    if optimises {
        improve(function, &flow);
    }

    let checker = is_checked.then(|| Checker::before(function, clobbers));
    let verify = |checker: &Option<Checker>, function: &Function, pass| {
        checker
            .as_ref()
            .map_or(Ok(()), |checker| checker.verify(function, pass))
    };
    if optimises {
        schedule::schedule(function, &flow);
        if function.goal == Goal::Speed && pipeline::pipeline_loops(function, &flow) {
            flow = Flow::of(function);
            optimise::remove_dead_code(function, &flow);
        }
        verify(&checker, function, "scheduling")?;
    }
    let clobbered = allocate::allocate(function, &flow, clobbers);
    verify(&checker, function, "register allocation")?;

    frame::build_frame(function, &flow, clobbered);
    layout::straighten(function);
    if optimises {
        tails::merge_traps(function);
        tails::merge_tails(function);
        layout::straighten(function);
        layout::copy_exits(function);
    }
    let flow = Flow::of(function);
    if optimises {
        let checker =
            is_checked.then(|| Checker::before(function, clobbers).with_saved_registers());
        schedule::schedule(function, &flow);
        verify(&checker, function, "the final scheduling")?;
    }
    let mut lines = layout::lay_out(function, &flow);
    if optimises {
        lines = hints::add_hints(function, &flow, lines);
        lines = pairing::align_pairs(function, &flow, lines);
    }
    Ok((fetch::add_prefetches(function, lines), clobbered))
}

/// Drops, shares and moves instructions, and leaves the graph of blocks as it is.
fn improve(function: &mut Function, flow: &Flow) {
    optimise::remove_dead_stores(function, flow);
    optimise::remove_dead_code(function, flow);
    optimise::hoist_invariants(function, flow);
    optimise::share_repeats(function, flow);
    if function.goal != Goal::Speed {
        hoist::hoist_repeats(function, flow);
    }
    optimise::sink_from_loops(function, flow);
    if function.goal == Goal::Speed {
        pipeline::simplify_counters(function, flow);
        optimise::remove_dead_code(function, flow);
    }
}

/// The functions, each after those that it calls unless they call each other.
fn callees_first(module: &legal::Module) -> Vec<&legal::Function> {
    let mut unvisited = module.symbols.filled(None);
    for function in &module.functions {
        unvisited[function.symbol] = Some(function);
    }
    let mut order = Vec::new();
    for root in &module.functions {
        let mut path = Vec::from_iter(unvisited[root.symbol].take().map(|f| (f, callees(f))));
        while let Some((caller, rest)) = path.last_mut() {
            match rest.find_map(|callee| unvisited[callee].take()) {
                Some(callee) => path.push((callee, callees(callee))),
                None => {
                    order.push(*caller);
                    path.pop();
                }
            }
        }
    }
    order
}

fn callees(function: &legal::Function) -> impl Iterator<Item = legal::SymbolId> {
    (function.values.values()).filter_map(|definition| match &definition.op {
        Op::Call(call) => match function.constant(call.callee)? {
            Constant::Symbol(symbol, _) => Some(symbol),
            _ => None,
        },
        _ => None,
    })
}
