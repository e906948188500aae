//! Reductions.

use alloc::rc::Rc;
use alloc::vec::Vec;

use super::links::Links;
use super::operator::Primal;
use super::{Adjoint, Operator, Recorder, Tool, only_if, store};
use crate::machine::Site;
use crate::reduce::Reach;
use crate::{Comm, Result, Sum};

/// The derivatives of `left ∘ right` by `left` and by `right`.
type Partials = fn(f64, f64) -> (f64, f64);

/// A reduction of values with some operator. As a pointer, it keeps one copy of its users on an SPE.
type Combine = fn(&Comm, Reach, &mut [f64]) -> Result;

/// # Reductions
///
/// Each takes the arguments of its namesake in [`Comm`]. [`Operator`] gives the adjoints.
impl<T: Tool> Recorder<'_, T> {
    /// Combines all ranks' buffers into the root's. The others are left as they are.
    #[track_caller]
    pub fn reduce(&self, buffer: &mut [T::Var], op: impl Operator<T>, root: usize) -> Result {
        let _pinned = Site::current().pin();
        self.links.forward.member(root)?;
        op.reduce(self, Reach::Root(root), buffer)
    }

    /// Combines all ranks' buffers, and gives every rank the result.
    #[track_caller]
    pub fn all_reduce(&self, buffer: &mut [T::Var], op: impl Operator<T>) -> Result {
        let _pinned = Site::current().pin();
        op.reduce(self, Reach::All, buffer)
    }

    /// Gives each rank the combination of the buffers of the ranks up to and including itself.
    #[track_caller]
    pub fn scan(&self, buffer: &mut [T::Var], op: impl Operator<T>) -> Result {
        let _pinned = Site::current().pin();
        op.reduce(self, Reach::Prefix, buffer)
    }

    pub(super) fn sum(&self, reach: Reach, buffer: &mut [T::Var]) -> Result {
        let mut values = self.values(buffer);
        self.links.forward.combine(reach, &mut values, Sum)?;
        self.record_reduction(reach, buffer, &values, move |links, adjoints| {
            spread(links, reach, adjoints)
        });
        Ok(())
    }

    /// Reduces with a predefined operator that has these partial derivatives.
    pub(super) fn chain(
        &self,
        reach: Reach,
        buffer: &mut [T::Var],
        combine: Combine,
        partials: Partials,
    ) -> Result {
        let inputs = self.values(buffer);
        let mut values = inputs.clone();
        combine(&self.links.forward, reach, &mut values)?;
        self.record_reduction(reach, buffer, &values, move |links, adjoints| {
            // A reduction's result is the last of a scan's.
            let last = links.reverse.size() - 1;
            if reach != Reach::Prefix {
                links.reverse.reduce(adjoints, Sum, last)?;
                if links.reverse.rank() != last {
                    adjoints.fill(0.0);
                }
            }
            let mut prefixes = inputs.clone();
            combine(&links.reverse, Reach::ExclusivePrefix, &mut prefixes)?;
            let is_first = links.reverse.rank() == 0;
            let at = |(left, &right)| match is_first {
                true => (0.0, 1.0),
                false => partials(left, right),
            };
            let partials = prefixes.into_iter().zip(&inputs).map(at).collect();
            unwind_scan(links, adjoints, partials)
        });
        Ok(())
    }

    pub(super) fn with_adjoint(
        &self,
        reach: Reach,
        buffer: &mut [T::Var],
        commutes: bool,
        op: Rc<Adjoint>,
    ) -> Result {
        let kept = |values: &[f64]| only_if(op.requires_primal, values).to_vec();
        let mut values = self.values(buffer);
        let inputs = kept(&values);
        let wider = if op.requires_primal_send {
            Reach::All
        } else {
            reach
        };
        (self.links.forward).combine_whole(wider, &mut values, commutes, &op.modified)?;
        let (results, has_result) = (kept(&values), self.has_result(reach));
        self.record_reduction(reach, buffer, &values, move |links, adjoints| {
            if has_result {
                (op.pre)(adjoints, &results);
            }
            spread(links, reach, adjoints)?;
            let results = only_if(op.requires_primal_send, &results);
            (op.post)(adjoints, &inputs, results);
            Ok(())
        });
        Ok(())
    }

    /// Gathers the operands, and lets the tool record their combination.
    pub(super) fn fold(
        &self,
        reach: Reach,
        buffer: &mut [T::Var],
        primal: &Primal<T::Var>,
    ) -> Result {
        let (comm, len) = (&self.links.forward, buffer.len());
        let (mut operands, count) = match reach {
            Reach::Root(root) => {
                let total = comm.size() * self.at(root, buffer).len();
                (self.gathered(buffer, total, root)?, comm.size())
            }
            Reach::All => {
                self.fold(Reach::Root(0), buffer, primal)?;
                return self.broadcast(buffer, 0);
            }
            _ => (
                self.all_gathered(buffer, comm.size() * len)?,
                comm.rank() + 1,
            ),
        };
        let result = operands
            .chunks_mut(len.max(1))
            .take(count)
            .reduce(|left, right| {
                primal(left, right);
                right
            });
        if let Some(result) = result {
            buffer.clone_from_slice(result);
        }
        Ok(())
    }

    fn has_result(&self, reach: Reach) -> bool {
        !matches!(reach, Reach::Root(root) if root != self.links.forward.rank())
    }

    /// `transpose` works in place, and starts from zeros on a rank that has no result.
    fn record_reduction(
        &self,
        reach: Reach,
        buffer: &mut [T::Var],
        results: &[f64],
        transpose: impl Fn(&Links, &mut [f64]) -> Result + 'static,
    ) {
        let (results, len) = (only_if(self.has_result(reach), results), buffer.len());
        let vars = self.record(buffer, results, move |links, mut adjoints| {
            adjoints.resize(len, 0.0);
            transpose(links, &mut adjoints).map(|()| adjoints)
        });
        store(buffer, vars);
    }
}

/// The adjoint of a sum: each rank gets the total of the results that it has contributed to.
fn spread(links: &Links, reach: Reach, adjoints: &mut [f64]) -> Result {
    match reach {
        Reach::Root(root) => links.reverse.broadcast(adjoints, root),
        Reach::All => links.reverse.all_reduce(adjoints, Sum),
        _ => links.mirror.scan(adjoints, Sum),
    }
}

/// The adjoint of the scan `y[i] = y[i - 1] ∘ x[i]`, where rank `i` has that step's partial
/// derivatives `(a, b)`.
///
/// If the ranks above pass `t` down to rank `i`, then `y[i]` has the whole adjoint `s = ȳ[i] + t`.
/// The rank keeps `b s` and passes `a s` on. That map from `t` to `a s` is affine, and affine maps
/// compose associatively, so one scan from the top gives every rank its `t`.
fn unwind_scan(links: &Links, adjoints: &mut [f64], partials: Vec<(f64, f64)>) -> Result {
    /// What is not used has no derivative, even beside an infinity.
    fn times(a: f64, b: f64) -> f64 {
        if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
    }
    let mirror = &links.mirror;
    let maps = adjoints
        .iter()
        .zip(&partials)
        .map(|(&own, &(a, _))| [a, times(a, own)]);
    let mut maps: Vec<_> = maps.collect();
    mirror.exclusive_scan(&mut maps, |first: [f64; 2], then: [f64; 2]| {
        [times(then[0], first[0]), times(then[0], first[1]) + then[1]]
    })?;
    for ((adjoint, [_, passed]), (_, b)) in adjoints.iter_mut().zip(maps).zip(partials) {
        *adjoint = times(b, *adjoint + if mirror.rank() == 0 { 0.0 } else { passed });
    }
    Ok(())
}
