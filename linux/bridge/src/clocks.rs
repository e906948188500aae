//! Setting the hosts' clocks against each other, so that one trace can show them all.
//!
//! No host leaves a gather before every host has entered it. So each gather bounds the difference
//! between two clocks from both sides, and the middle of the tightest bounds is off by half a round
//! trip at most.

use moc_trace::collect::hosts::clock;

use crate::network::Network;

const GATHERS: usize = 16;

/// A host's readings, in nanoseconds, as it entered and as it left each gather.
type Readings = [[i64; 2]; GATHERS];

/// What each host's clock read at one moment: the earliest `start` of any host.
pub fn compare(network: &mut impl Network, start: i64) -> Vec<i64> {
    let own: Readings = std::array::from_fn(|_| {
        let entered = clock();
        network.gather(&[0]);
        [entered, clock()]
    });
    let readings = network.gather(bytemuck::bytes_of(&own));
    let readings: Vec<Readings> = bytemuck::pod_collect_to_vec(&readings);
    let starts: Vec<i64> = bytemuck::pod_collect_to_vec(&network.gather(&start.to_ne_bytes()));

    let leads = readings.iter().map(|host| lead(host, &readings[0]));
    let starts = starts.iter().zip(leads.clone());
    let earliest = starts.map(|(start, lead)| start - lead).min();
    leads.map(|lead| earliest.unwrap_or(start) + lead).collect()
}

/// How far one host's clock is ahead of another's.
fn lead(host: &Readings, other: &Readings) -> i64 {
    let (mut least, mut most) = (i64::MIN, i64::MAX);
    for ([entered, left], [other_entered, other_left]) in host.iter().zip(other) {
        least = least.max(entered - other_left);
        most = most.min(left - other_entered);
    }
    least.midpoint(most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_quick_gather_settles_the_lead() {
        let mut other: Readings = std::array::from_fn(|it| [0, 900].map(|t| t + 1000 * it as i64));
        let mut host = other.map(|[entered, left]| [entered + 300 - 5000, left - 5000]);
        (other[7], host[7]) = ([7000, 7010], [2002, 2012]);
        assert_eq!((lead(&host, &other), lead(&other, &host)), (-4998, 4998));
    }
}
