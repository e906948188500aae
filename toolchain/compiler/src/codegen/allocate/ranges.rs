//! Sets of points in a function.

use std::collections::BTreeMap;

use super::live::Point;
use crate::codegen::mir::Reg;

/// A set of points: the start of each stretch, with the point after its end.
#[derive(Clone, Default)]
pub struct Ranges(BTreeMap<Point, Point>);

impl Ranges {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Point, Point)> {
        self.0.iter().map(|(&start, &end)| (start, end))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        if other.0.len() > self.0.len() {
            return other.overlaps(self);
        }
        other.iter().any(|(start, end)| {
            let before_end = self.0.range(..end).next_back();
            before_end.is_some_and(|(_, &own_end)| own_end > start)
        })
    }

    /// Adds ranges that do not overlap these.
    pub fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }
}

impl FromIterator<(Point, Point)> for Ranges {
    fn from_iter<I: IntoIterator<Item = (Point, Point)>>(stretches: I) -> Self {
        Self(stretches.into_iter().collect())
    }
}

/// The stretches in which a physical register is in use, each with the value that it holds.
#[derive(Clone, Default)]
pub struct Occupancy(BTreeMap<Point, (Point, Reg)>);

impl Occupancy {
    /// The values that it holds during `ranges`, with repeats.
    pub fn holders(&self, ranges: &Ranges) -> impl Iterator<Item = Reg> {
        ranges
            .iter()
            .flat_map(|(start, end)| self.during(start, end))
    }

    pub fn contains(&self, point: Point) -> bool {
        self.during(point, point + 1).next().is_some()
    }

    fn during(&self, start: Point, end: Point) -> impl Iterator<Item = Reg> {
        let before_end = self.0.range(..end).rev();
        before_end.map_while(move |(_, &(own_end, holder))| (own_end > start).then_some(holder))
    }

    pub fn add(&mut self, ranges: &Ranges, holder: Reg) {
        (self.0).extend(ranges.iter().map(|(start, end)| (start, (end, holder))));
    }

    pub fn remove(&mut self, ranges: &Ranges) {
        ranges
            .iter()
            .for_each(|(start, _)| _ = self.0.remove(&start));
    }
}
