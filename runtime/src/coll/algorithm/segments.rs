//! Long reductions go in segments, which bounds their scratch memory and keeps it in a cache.

use crate::coll::Steps;
use crate::coll::operands::Reduction;
use crate::coll::steps::Outcome;
use crate::datatype::View;

/// The first segment of an operand. It has as many elements on every kind of rank.
#[inline(always)]
pub fn first<'a>(steps: &impl Steps, whole: &Reduction<'a>) -> View<'a> {
    let (engine, bytes) = (steps.engine(), whole.operand.bytes());
    let limit = match cfg!(not(spu)) && engine.job().placement.is_uniform {
        true => engine.tunable(|it| it.reduction_segment),
        false => engine.tunable(|it| it.spe_reduction_segment),
    };
    // No element is more than twice as wide on one machine as on another.
    match whole.element().filter(|_| 2 * bytes > limit) {
        Some(element) => {
            let elements = (limit >> element.widest_size().trailing_zeros()).max(1);
            whole.operand.part(0, elements * element.size())
        }
        None => whole.operand,
    }
}

/// Does each segment in turn. Even an empty operand has one, so that ranks which disagree about its
/// length find out.
#[inline(always)]
pub fn each_of<'a, S: Steps>(
    steps: &mut S,
    whole: Reduction<'a>,
    first: View,
    mut reduce: impl FnMut(&mut S, Reduction<'a>),
) {
    let (bytes, segment, mut start) = (whole.operand.bytes(), first.bytes(), 0);
    loop {
        reduce(steps, whole.part(start, segment));
        start += segment;
        if start >= bytes || steps.should_stop() {
            break;
        }
    }
}

/// The same, with scratch memory for one more operand of the segment's size.
#[inline(always)]
pub fn each<'a, S: Steps>(
    steps: &mut S,
    whole: Reduction<'a>,
    mut reduce: impl FnMut(&mut S, Reduction<'a>, View<'a>),
) -> Outcome {
    let segment = first(steps, &whole);
    let incoming = steps.scratch(segment)?;
    each_of(
        steps,
        whole,
        segment,
        #[inline(always)]
        |steps, part| {
            reduce(steps, part, incoming.part(0, part.operand.bytes()));
        },
    );
    Ok(())
}
