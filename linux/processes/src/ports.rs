//! Ports. The side that accepts greets first, so a connection that has timed out is never accepted.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::net::UnixListener;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use moc_calls::Problem;
use moc_runtime::mpi::Progress;

use crate::{Link, socket};

fn open_ports() -> MutexGuard<'static, BTreeMap<Vec<u8>, Arc<UnixListener>>> {
    static OPEN: Mutex<BTreeMap<Vec<u8>, Arc<UnixListener>>> = Mutex::new(BTreeMap::new());
    OPEN.lock().unwrap_or_else(|it| it.into_inner())
}

pub fn open() -> Result<String, Problem> {
    let name = format!(
        "moc-port-{:016x}",
        RandomState::new().hash_one(std::process::id())
    );
    let listener =
        socket::listen(name.as_bytes()).and_then(|it| it.set_nonblocking(true).map(|()| it));
    open_ports().insert(
        name.clone().into(),
        listener.map_err(|_| Problem::NoResource)?.into(),
    );
    Ok(name)
}

pub fn close(port: &[u8]) -> Result<(), Problem> {
    open_ports()
        .remove(port)
        .map(drop)
        .ok_or(Problem::NoSuchPort)
}

/// Waits for a connection, for as long as the port is open and `may_come`.
pub fn accept(
    port: &[u8],
    may_come: impl Fn() -> bool,
    progress: Progress,
) -> Result<Link, Problem> {
    loop {
        let listener = open_ports().get(port).cloned().ok_or(Problem::NoSuchPort)?;
        if !socket::is_readable(&listener) {
            may_come().then(progress).ok_or(Problem::PeerLost)?;
            continue;
        }
        match socket::accept(&listener).map(Link::new) {
            Ok(link)
                if link
                    .greet()
                    .and_then(|()| link.await_greeting(None, progress))
                    .is_ok() =>
            {
                return Ok(link);
            }
            Err(error) if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) => {
                return Err(Problem::NoResource);
            }
            _ => {}
        }
    }
}

pub fn connect(
    port: &[u8],
    timeout: Option<Duration>,
    progress: Progress,
) -> Result<Link, Problem> {
    let link = Link::new(socket::connect(port).map_err(|_| Problem::NoSuchPort)?);
    link.await_greeting(timeout.map(|it| Instant::now() + it), progress)?;
    link.greet().map(|()| link)
}
