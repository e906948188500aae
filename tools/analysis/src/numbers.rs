//! Sets of integers, as a few ranges. Every operation errs towards the larger set.

use moc_compiler::ir::llvm::{BinaryOp, Predicate};

/// A set with more ranges than this is replaced by the one range that covers it.
const MOST_RANGES: usize = 16;

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

impl Range {
    pub const ALL: Self = Self::new(i64::MIN, i64::MAX);

    pub const fn new(low: i64, high: i64) -> Self {
        Self { low, high }
    }

    pub const fn only(number: i64) -> Self {
        Self::new(number, number)
    }

    /// The values of an integer type. They are read as signed, but for those of a Boolean.
    pub fn of_width(bits: u32) -> Self {
        match bits {
            1 => Self::new(0, 1),
            2..64 => Self::new(-1 << (bits - 1), (1 << (bits - 1)) - 1),
            _ => Self::ALL,
        }
    }

    pub fn meet(self, other: Self) -> Option<Self> {
        let common = Self::new(self.low.max(other.low), self.high.min(other.high));
        (common.low <= common.high).then_some(common)
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// Takes each bound that `grown` has moved all the way, so that it cannot move again.
    pub fn widened(self, grown: Self) -> Self {
        Self::new(
            if grown.low < self.low {
                i64::MIN
            } else {
                self.low
            },
            if grown.high > self.high {
                i64::MAX
            } else {
                self.high
            },
        )
    }

    /// Adds a multiple of an index to an offset. The bounds saturate.
    pub fn advanced(self, index: Self, stride: i64) -> Self {
        Self::new(
            self.low.saturating_add(index.low.saturating_mul(stride)),
            self.high.saturating_add(index.high.saturating_mul(stride)),
        )
    }

    /// The results of an operation, unless they may wrap round or are hard to bound.
    fn apply(self, op: BinaryOp, other: Self) -> Option<Self> {
        use BinaryOp::*;
        let corners = |apply: fn(i64, i64) -> Option<i64>| {
            let mut result = Self::only(apply(self.low, other.low)?);
            for (a, b) in [
                (self.low, other.high),
                (self.high, other.low),
                (self.high, other.high),
            ] {
                result = result.hull(Self::only(apply(a, b)?));
            }
            Some(result)
        };
        let is_exact = self.low == self.high && other.low == other.high;
        let is_natural = self.low >= 0 && other.low >= 0;
        match op {
            Add => corners(i64::checked_add),
            Sub => corners(i64::checked_sub),
            Mul => corners(i64::checked_mul),
            SDiv if other.low > 0 => corners(i64::checked_div),
            UDiv if is_natural => corners(i64::checked_div),
            SRem | URem if is_natural && self.high < other.low => Some(self),
            SRem | URem if is_natural && is_exact => corners(i64::checked_rem),
            SRem | URem if is_natural => Some(Self::new(0, self.high.min(other.high - 1).max(0))),
            SRem if other.low > 0 => Some(Self::new(1 - other.high, other.high - 1)),
            Shl if is_natural && other.high < 63 => corners(|a, b| a.checked_mul(1 << b)),
            LShr | AShr if is_natural && other.high < 64 => corners(|a, b| Some(a >> b)),
            And if is_exact => Some(Self::only(self.low & other.low)),
            Or if is_exact => Some(Self::only(self.low | other.low)),
            Xor if is_exact => Some(Self::only(self.low ^ other.low)),
            And if other.low >= 0 => Some(Self::new(0, other.high)),
            Or | Xor if is_natural => Some(Self::new(0, self.high.checked_add(other.high)?)),
            _ => None,
        }
    }
}

/// Ranges that are in order and do not touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Numbers(Vec<Range>);

impl From<Range> for Numbers {
    fn from(range: Range) -> Self {
        Self(vec![range])
    }
}

impl FromIterator<Range> for Numbers {
    fn from_iter<I: IntoIterator<Item = Range>>(ranges: I) -> Self {
        let mut ranges = Vec::from_iter(ranges);
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let touches = next.low <= kept.high.saturating_add(1);
            if touches {
                *kept = kept.hull(*next);
            }
            touches
        });
        let numbers = Self(ranges);
        match numbers.hull() {
            Some(hull) if numbers.0.len() > MOST_RANGES => hull.into(),
            _ => numbers,
        }
    }
}

impl Numbers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range> + Clone {
        self.0.iter().copied()
    }

    pub fn hull(&self) -> Option<Range> {
        Some(self.0.first()?.hull(*self.0.last()?))
    }

    /// Each member, if there are at most `most`.
    pub fn list(&self, most: usize) -> Option<Vec<i64>> {
        let members = self.ranges().flat_map(|it| it.low..=it.high);
        let members: Vec<_> = members.take(most + 1).collect();
        (members.len() <= most).then_some(members)
    }

    pub fn contains(&self, number: i64) -> bool {
        self.touches(Range::only(number))
    }

    pub fn is_only(&self, number: i64) -> bool {
        self.0 == [Range::only(number)]
    }

    pub fn touches(&self, range: Range) -> bool {
        self.ranges().any(|it| it.meet(range).is_some())
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        other.ranges().any(|it| self.touches(it))
    }

    pub fn includes(&self, other: &Self) -> bool {
        let has = |part| self.ranges().any(|it| it.meet(part) == Some(part));
        other.ranges().all(has)
    }

    pub fn within(&self, range: Range) -> Self {
        Self(self.ranges().filter_map(|it| it.meet(range)).collect())
    }

    pub fn union(&self, other: &Self) -> Self {
        self.ranges().chain(other.ranges()).collect()
    }

    /// The set itself if the type holds it, or else all that wrapping round may give.
    pub fn wrapped(self, bits: u32) -> Self {
        let all = Self::from(Range::of_width(bits));
        if all.includes(&self) { self } else { all }
    }

    pub fn apply(&self, op: BinaryOp, other: &Self, bits: u32) -> Self {
        let pairs = self
            .ranges()
            .flat_map(|a| other.ranges().map(move |b| (a, b)));
        let results = pairs.map(|(a, b)| a.apply(op, b).unwrap_or(Range::ALL));
        results.collect::<Self>().wrapped(bits)
    }

    /// The members that can stand in this relation to a member of `other`.
    pub fn satisfying(&self, predicate: Predicate, other: &Self) -> Self {
        let Some(hull) = other.hull() else {
            return self.clone();
        };
        let [less, greater] =
            [Predicate::LESS, Predicate::GREATER].map(|it| predicate.contains(it));
        let has_sign = hull.low < 0 || self.touches(Range::new(i64::MIN, -1));
        if less != greater && has_sign && !predicate.contains(Predicate::SIGNED) {
            return self.clone();
        }
        let mut allowed = Vec::new();
        if predicate.contains(Predicate::EQUAL) {
            allowed.extend(other.ranges());
        }
        let below = hull.high.checked_sub(1).filter(|_| less);
        let above = hull.low.checked_add(1).filter(|_| greater);
        allowed.extend(below.map(|high| Range::new(i64::MIN, high)));
        allowed.extend(above.map(|low| Range::new(low, i64::MAX)));
        allowed.iter().flat_map(|&it| self.within(it).0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every range between some bytes at which something changes.
    fn ranges() -> impl Iterator<Item = Range> + Clone {
        const EDGES: [i64; 8] = [-128, -3, -1, 0, 1, 2, 7, 127];
        let from = |low| EDGES.into_iter().map(move |high| Range::new(low, high));
        let few = |it: &Range| (0..12).contains(&(it.high - it.low));
        EDGES.into_iter().flat_map(from).filter(few)
    }

    fn each_pair(check: impl Fn(&Numbers, &Numbers, i8, i8)) {
        for (a, b) in ranges().flat_map(|a| ranges().map(move |b| (a, b))) {
            for (x, y) in (a.low..=a.high).flat_map(|x| (b.low..=b.high).map(move |y| (x, y))) {
                check(&a.into(), &b.into(), x as i8, y as i8);
            }
        }
    }

    #[test]
    fn arithmetic_loses_no_result() {
        use BinaryOp::*;
        each_pair(|a, b, x, y| {
            let (ux, uy) = (x as u8, y as u8);
            let results = [
                (Add, Some(x.wrapping_add(y))),
                (Sub, Some(x.wrapping_sub(y))),
                (Mul, Some(x.wrapping_mul(y))),
                (SDiv, x.checked_div(y)),
                (SRem, x.checked_rem(y)),
                (UDiv, ux.checked_div(uy).map(u8::cast_signed)),
                (URem, ux.checked_rem(uy).map(u8::cast_signed)),
                (Shl, x.checked_shl(uy.into())),
                (AShr, x.checked_shr(uy.into())),
                (LShr, ux.checked_shr(uy.into()).map(u8::cast_signed)),
                (And, Some(x & y)),
                (Or, Some(x | y)),
                (Xor, Some(x ^ y)),
            ];
            for (op, result) in results {
                let is_kept = |it: i8| a.apply(op, b, 8).contains(it.into());
                assert!(result.is_none_or(is_kept), "{x} {op:?} {y} in {a:?}, {b:?}");
            }
        });
    }

    #[test]
    fn a_comparison_loses_no_operand() {
        each_pair(|a, b, x, y| {
            let (ux, uy) = (x as u8, y as u8);
            let relations = [
                ("eq", x == y),
                ("ne", x != y),
                ("slt", x < y),
                ("sge", x >= y),
                ("ule", ux <= uy),
                ("ugt", ux > uy),
            ];
            for (name, holds) in relations {
                let kept = a.satisfying(Predicate::from_keyword(name, false).unwrap(), b);
                assert!(!holds || kept.contains(x.into()), "{x} {name} {y}");
            }
        });
    }
}
