//! Each rank sieves a range of numbers, and rank 0 prints the total. From this directory:
//!
//!     cargo build && moc run -n 8 target/debug/primes    # on native ranks
//!     moc run -n 8 src/main.rs                           # on simulated SPEs
//!     cargo test

#![no_std]

extern crate alloc;

use alloc::vec;

use moc::{Comm, Sum, println};

const NUMBERS_PER_RANK: usize = 12_500;

fn count_primes(start: usize, end: usize) -> usize {
    let mut is_prime = vec![true; end - start];
    for factor in 2..=end.isqrt() {
        let first = start.next_multiple_of(factor).max(factor * factor);
        (first..end).step_by(factor).for_each(|multiple| is_prime[multiple - start] = false);
    }
    (start.max(2)..end).filter(|number| is_prime[number - start]).count()
}

fn total(world: &Comm) -> moc::Result<usize> {
    let start = world.rank() * NUMBERS_PER_RANK;
    let mut count = count_primes(start, start + NUMBERS_PER_RANK);
    world.all_reduce(&mut count, Sum)?;
    Ok(count)
}

fn main() {
    moc::run(|world| {
        let total = total(world)?;
        if world.rank() == 0 {
            println!("{total} primes below {}", world.size() * NUMBERS_PER_RANK);
        }
        Ok(())
    });
}

#[test]
fn eight_ranks_count_to_100_000() {
    moc::test(8, |world| {
        assert_eq!(total(world)?, 9592);
        Ok(())
    });
}
