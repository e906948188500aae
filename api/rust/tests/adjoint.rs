//! What the programs in `programs/` do not show of adjoints: memory, large messages and errors.

#[path = "../examples/tape/mod.rs"]
mod tape;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use moc::adjoint::{Recorder, Tool};
use moc::{ErrorKind, Max, Product, Sum};
use tape::Tape;

/// Counts the bytes in use, the library's too, and keeps their peak.
struct Meter(AtomicUsize, AtomicUsize);

// SAFETY: it passes every call on.
unsafe impl GlobalAlloc for Meter {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.1.fetch_max(
            self.0.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: as the caller promises.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as the caller promises.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static METER: Meter = Meter(AtomicUsize::new(0), AtomicUsize::new(0));

#[test]
fn the_reverse_sweep_takes_memory_for_a_few_buffers_whatever_the_ranks() {
    const COUNT: usize = 10_000;
    moc::test(24, |world| {
        for (call, buffers) in [4, 4, 11, 11].into_iter().enumerate() {
            let tape = &Tape::default();
            let recorder = Recorder::new(world, tape)?;
            let mut x = vec![tape.variable(1.0); COUNT];
            match call {
                0 => recorder.broadcast(&mut x, 0)?,
                1 => recorder.all_reduce(&mut x, Sum)?,
                2 => recorder.all_reduce(&mut x, Product)?,
                _ => recorder.all_reduce(&mut x, Max)?,
            }
            let before = METER.0.load(Relaxed);
            METER.1.store(before, Relaxed);
            recorder.reverse()?;
            let taken = METER.1.load(Relaxed) - before;
            assert!(
                taken <= buffers * COUNT * size_of::<f64>(),
                "call {call} took {taken} bytes"
            );
        }
        Ok(())
    });
}

#[test]
fn large_messages_round_a_ring_reverse_without_deadlock() {
    moc::test(3, |world| {
        let tape = &Tape::default();
        let recorder = Recorder::new(world, tape)?;
        let x = tape.variable(1.0);
        let mut y = vec![x; 50_000];
        for _ in 0..2 {
            recorder.send_recv(&y.clone(), (world.rank() + 1) % 3, 0, &mut y, moc::Any, 0)?;
        }
        y.iter()
            .for_each(|y| tape.add_adjoint(y, world.rank() as f64));
        recorder.reverse()?;
        assert_eq!(tape.adjoint(&x), 50_000.0 * ((world.rank() + 2) % 3) as f64);
        Ok(())
    });
}

#[test]
fn empty_buffers_and_bad_arguments() {
    moc::test(2, |world| {
        let tape = &Tape::default();
        let recorder = Recorder::new(world, tape)?;
        let custom = moc::adjoint::Custom::new(|_, _| {});
        recorder.scan(&mut [], &custom)?;
        recorder.all_reduce(
            &mut [],
            &custom.with_adjoint(moc::adjoint::Adjoint::new(|_, _| {})),
        )?;
        recorder.reduce(&mut [], Product, 1)?;
        recorder.all_gather(&[], &mut [])?;
        recorder.send_recv(&[], 1 - world.rank(), 0, &mut [], moc::Any, 0)?;
        recorder.reverse()?;

        let x = tape.variable(1.0);
        assert_eq!(
            recorder.send(&[x], 2, 0).unwrap_err().kind(),
            ErrorKind::Rank
        );
        let long = recorder.send_recv(&[x; 2], world.rank(), 0, &mut [x], world.rank(), 0);
        assert_eq!(
            long.unwrap_err().to_string(),
            "a message has more than the 1 variables that its buffer holds"
        );
        Ok(())
    });
}

#[test]
fn a_recording_that_is_never_swept_delivers_its_sends_and_frees_them() {
    const COUNT: usize = 100_000;
    moc::test(2, |world| {
        let before = METER.0.load(Relaxed);
        for _ in 0..10 {
            let tape = &Tape::default();
            let recorder = Recorder::new(world, tape)?;
            let mut x = vec![tape.variable(world.rank() as f64); COUNT];
            if world.rank() == 1 {
                recorder.isend(&x, 0, 0)?;
                drop(recorder);
                world.barrier()?;
            } else {
                world.barrier()?;
                recorder.recv(&mut x, 1, 0)?;
                assert!(x.iter().all(|x| x.value == 1.0));
            }
        }
        assert!(METER.0.load(Relaxed) - before < 3 * COUNT * size_of::<f64>());
        Ok(())
    });
}

#[test]
fn a_recording_can_be_swept_again() {
    moc::test(3, |world| {
        let tape = &Tape::default();
        let recorder = Recorder::new(world, tape)?;
        let x = tape.variable(world.rank() as f64 + 2.0);
        let mut y = [x];
        recorder.send_recv(&[x * x], (world.rank() + 1) % 3, 0, &mut y, moc::Any, 0)?;
        recorder.scan(&mut y, Product)?;

        // The ranks have c², c²a² and c²a²b², at (a, b, c) = (2, 3, 4).
        let jacobian = [[0.0, 0.0, 8.0], [64.0, 0.0, 32.0], [576.0, 384.0, 288.0]];
        for (seeded, row) in jacobian.into_iter().enumerate() {
            tape.clear_adjoints();
            tape.add_adjoint(&y[0], f64::from(world.rank() == seeded));
            recorder.reverse()?;
            assert_eq!(tape.adjoint(&x), row[world.rank()]);
        }
        Ok(())
    });
}

#[test]
fn a_deadlock_is_placed_in_the_program_in_either_sweep() {
    let first = line!();
    let program = |world: &moc::Comm| {
        let tape = &Tape::default();
        let recorder = Recorder::new(world, tape)?;
        recorder.all_reduce(&mut [tape.variable(1.0)], Product)?;
        match world.rank() {
            0 => recorder.reverse(),
            _ => recorder.recv(&mut [], 0, 0).map(drop),
        }
    };
    let panic = std::panic::catch_unwind(|| moc::test(2, program)).unwrap_err();
    let report = panic.downcast::<String>().unwrap();
    for line in [first + 4, first + 7] {
        assert!(report.contains(&format!("{}:{line}", file!())), "{report}");
    }
}

#[test]
#[should_panic = "must reach each of the recording's marks once"]
fn two_recordings_on_one_tape_are_an_error() {
    moc::test(1, |world| {
        let tape = &Tape::default();
        Recorder::new(world, tape)?.broadcast(&mut [], 0)?;
        Recorder::new(world, tape)?.reverse()
    });
}
