//! Software pipelining: an iteration of an inner loop starts before the earlier ones have ended.
//!
//! A loop of one block gets a modulo schedule, in which every iteration is the same and one starts
//! each *interval* cycles. The part of an iteration that falls in one interval is a *stage*. The
//! loop's branch ends the first stage, so no iteration starts that the program would not have run,
//! and no trip count is needed. In particular nothing is loaded from beyond the end of an array,
//! where a DMA may be under way.

mod addresses;
mod counters;
mod expand;
mod graph;
mod lifetimes;
mod modulo;
mod shape;

use super::flow::Flow;
use super::mir::Function;
use addresses::Sums;
pub use counters::simplify_counters;
use graph::Graph;
use modulo::Schedule;
use shape::{Loop, read_elsewhere};

/// A longer loop has enough in each iteration to fill the pipes.
const LONGEST_BODY: usize = 256;
/// The iterations over which a loop must earn the instructions that it gains, if its own number
/// is unknown.
const ASSUMED_TRIPS: u32 = 32;
/// A loop is left alone unless pipelining saves one of this many of its cycles.
const LEAST_SHARE: u32 = 8;

/// Pipelines the loops that gain enough by it, and says whether there were any. The blocks must
/// have been list-scheduled, since that is the schedule to beat.
pub fn pipeline_loops(function: &mut Function, flow: &Flow) -> bool {
    let loops = Loop::all(function, flow);
    if loops.is_empty() {
        return false;
    }
    let (sums, elsewhere) = (
        Sums::of(function, flow),
        read_elsewhere(function, flow, &loops),
    );
    let mut has_changed = false;
    for shape in loops {
        let trips = shape.most_trips(function, &sums);
        if function.blocks[shape.body].body.len() <= LONGEST_BODY
            && let Some(graph) = Graph::of(function, &shape, &sums, &elsewhere)
            && let Some(plan) = plan(&graph, trips, function.exchange_rate())
        {
            expand::expand(function, &shape, &plan);
            has_changed = true;
        }
    }
    has_changed
}

/// A pipelined loop.
struct Plan {
    graph: Graph,
    schedule: Schedule,
    /// How many iterations the kernel holds, so that no value need move to another register.
    unrolling: u32,
}

/// The fastest plan that is worth its space.
fn plan(graph: &Graph, most_trips: Option<u32>, exchange_rate: f32) -> Option<Plan> {
    let plain = graph.cycles_in_order();
    let trips = most_trips.map_or(ASSUMED_TRIPS, |trips| trips.min(2 * ASSUMED_TRIPS));
    let intervals =
        std::iter::successors(Some(graph.busier_pipe()), |last| Some(last + 1 + last / 16));
    let mut intervals =
        intervals.take_while(|&interval| interval + plain.div_ceil(LEAST_SHARE) <= plain);
    intervals.find_map(|interval| {
        let plan = lifetimes::fit_registers(graph, &modulo::schedule(graph, interval)?)?;
        let stages = plan.schedule.stages();
        // The iterations that are under way at the end finish one after another, and gain nothing.
        let saved = (plain - interval) * trips.saturating_sub(stages);
        let added =
            (stages + plan.unrolling - 1) as usize * plan.graph.nodes.len() - graph.nodes.len();
        (trips >= 2 * stages && saved as f32 >= added as f32 * exchange_rate).then_some(plan)
    })
}
