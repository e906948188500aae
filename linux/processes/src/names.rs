//! The names of services, which all jobs of a user on one host share. A thread of the publisher's tells
//! the port to whoever asks.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hasher};
use std::io::{ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixListener;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};

use moc_calls::Problem;
use nix::sys::socket::{Shutdown, shutdown};

use crate::socket;

struct Service {
    port: Vec<u8>,
    listener: Arc<UnixListener>,
    server: JoinHandle<()>,
}

fn published() -> MutexGuard<'static, BTreeMap<Vec<u8>, Service>> {
    static PUBLISHED: Mutex<BTreeMap<Vec<u8>, Service>> = Mutex::new(BTreeMap::new());
    PUBLISHED.lock().unwrap_or_else(|it| it.into_inner())
}

/// A service's name may be longer than a socket's.
fn socket_name(service: &[u8]) -> Vec<u8> {
    let mut hasher = DefaultHasher::new();
    hasher.write(service);
    format!("service-{:016x}", hasher.finish()).into()
}

/// Answers until the listener is shut down, which makes accepting invalid.
fn serve(listener: &UnixListener, port: &[u8]) {
    loop {
        match socket::accept(listener) {
            Ok(mut client) => _ = client.write_all(port),
            Err(error) if error.kind() == ErrorKind::InvalidInput => return,
            Err(_) => thread::yield_now(),
        }
    }
}

pub fn publish(service: &[u8], port: &[u8]) -> Result<(), Problem> {
    let listener =
        Arc::new(
            socket::listen(&socket_name(service)).map_err(|error| match error.kind() {
                ErrorKind::AddrInUse => Problem::NameTaken,
                _ => Problem::NoResource,
            })?,
        );
    let served = (listener.clone(), port.to_vec());
    let server = thread::Builder::new()
        .spawn(move || serve(&served.0, &served.1))
        .map_err(|_| Problem::NoResource)?;
    published().insert(
        service.into(),
        Service {
            port: port.into(),
            listener,
            server,
        },
    );
    Ok(())
}

pub fn unpublish(service: &[u8], port: &[u8]) -> Result<(), Problem> {
    let mut all = published();
    let is_own = all.get(service).is_some_and(|it| it.port == port);
    let Service {
        listener, server, ..
    } = is_own
        .then(|| all.remove(service))
        .flatten()
        .ok_or(Problem::NotPublished)?;
    _ = shutdown(listener.as_raw_fd(), Shutdown::Both);
    _ = server.join();
    Ok(())
}

pub fn look_up(service: &[u8]) -> Result<Vec<u8>, Problem> {
    let mut port = Vec::new();
    let longest = moc_calls::abi::MPI_MAX_PORT_NAME as u64 - 1;
    let answer = socket::connect(&socket_name(service))
        .and_then(|it| it.take(longest).read_to_end(&mut port));
    answer
        .is_ok_and(|bytes| bytes > 0)
        .then_some(port)
        .ok_or(Problem::NoSuchName)
}
