//! Unix sockets in the abstract namespace, between processes of one user.

use std::io;
use std::os::fd::AsFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::socket::{getsockopt, sockopt};
use nix::unistd::geteuid;

fn address(name: &[u8]) -> io::Result<SocketAddr> {
    SocketAddr::from_abstract_name([format!("moc/{}/", geteuid()).as_bytes(), name].concat())
}

fn of_same_user(stream: UnixStream) -> io::Result<UnixStream> {
    match getsockopt(&stream, sockopt::PeerCredentials)?.uid() == geteuid().as_raw() {
        true => Ok(stream),
        false => Err(io::ErrorKind::PermissionDenied.into()),
    }
}

pub fn listen(name: &[u8]) -> io::Result<UnixListener> {
    UnixListener::bind_addr(&address(name)?)
}

pub fn accept(listener: &UnixListener) -> io::Result<UnixStream> {
    of_same_user(listener.accept()?.0)
}

pub fn connect(name: &[u8]) -> io::Result<UnixStream> {
    of_same_user(UnixStream::connect_addr(&address(name)?)?)
}

/// Waits for a millisecond at most, and returns whether the socket can be read.
pub fn is_readable(socket: impl AsFd) -> bool {
    poll(&mut [PollFd::new(socket.as_fd(), PollFlags::POLLIN)], 1_u8) == Ok(1)
}
