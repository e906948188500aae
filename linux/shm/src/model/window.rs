//! The mutex of a window, and offering it to its owner.

use moc_runtime::fabric::capability::RemoteMemory;
use moc_runtime::mpi::rma::mutex::{Answer, Mutex};

use super::{AWAKE, LINE, RECEIVER, Small, TUNABLES, Watched, explore, job, poll, together};

/// Both ranks, each with its way to the mutex of the second.
fn with_mutex() -> [(Small<1>, Mutex); 2] {
    let [origin, mut owner] = job::<1>(TUNABLES);
    let control = owner.allocate_control(LINE).unwrap();
    [origin, owner].map(|mut rank| {
        // SAFETY: the block lasts for the execution.
        let mutex = unsafe { Mutex::new(rank.reach(RECEIVER, control, LINE).unwrap()) };
        (rank, mutex)
    })
}

#[test]
fn one_rank_at_a_time_holds_a_windows_mutex() {
    explore(AWAKE, || {
        let ([first, second], window) = (with_mutex(), Watched::new(1));
        let update = move |(mut rank, mutex): (Small<1>, Mutex)| {
            mutex.lock(&mut rank);
            window.write(0);
            // SAFETY: it has just been locked.
            unsafe { mutex.unlock(&mut rank) };
        };
        together(move || update(first), || update(second));
    });
}

/// The origin gives up at its first look, or else waits for the owner.
#[test]
fn an_offered_batch_is_performed_by_exactly_one_rank() {
    explore(AWAKE, || offer(true));
    explore(AWAKE, || offer(false));
}

fn offer(withdraws: bool) {
    let ([(mut origin, theirs), (mut owner, own)], batch) = (with_mutex(), Watched::new(1));
    let perform = move |rank: &mut Small<1>, mutex: Mutex| {
        batch.assert_holds(0);
        batch.write(1);
        // SAFETY: the rank has taken the mutex, or has withdrawn its offer.
        unsafe { mutex.unlock(rank) };
    };
    together(
        move || {
            if poll(|| Some(own.take(&mut owner)).filter(|it| withdraws || it.is_some())).is_some()
            {
                perform(&mut owner, own);
            }
        },
        || {
            batch.write(0);
            theirs.offer(&mut origin, 0);
            let answer = poll(|| {
                Some(theirs.poll(&mut origin, 0, withdraws)).filter(|&it| it != Answer::Pending)
            });
            if answer == Answer::Withdrawn {
                perform(&mut origin, theirs);
            }
            batch.assert_holds(1);
        },
    );
}
