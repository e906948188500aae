//! Sends and receives that block.

use alloc::vec;
use alloc::vec::Vec;

use crate::ffi::{RawStatus, call};
use crate::peer::sealed::Tag as _;
use crate::plain::{self, item_bytes};
use crate::{Buffer, Comm, Destination, Plain, Result, Source, Status, Tag, machine};

/// # Point-to-point
///
/// Messages from one rank to another arrive in order, among those that a receive could take.
impl Comm<'_> {
    /// Sends `data`. Above 16 KiB it may wait for the matching receive.
    ///
    /// ```
    /// # moc::test(2, |world| {
    /// if world.rank() == 0 {
    ///     world.send(&[1.0, 2.0], 1, 7)?;
    /// } else {
    ///     let mut values = [0.0; 4];
    ///     let status = world.recv(&mut values, moc::Any, 7)?;
    ///     assert_eq!((status.source, &values[..status.len]), (0, &[1.0, 2.0][..]));
    /// }
    /// # Ok(()) });
    /// ```
    #[inline]
    #[track_caller]
    pub fn send<B: Buffer + ?Sized>(&self, data: &B, to: impl Destination, tag: u32) -> Result {
        machine::note_caller();
        let (data, len, datatype) = plain::data(data.items())?;
        let (to, tag) = (to.raw_rank(self)?, tag.raw_tag()?);
        // SAFETY: the items are borrowed until the call returns.
        unsafe { call!([len] MPI_Send(data, len, datatype, to, tag, self.handle)) }
    }

    /// Sends `data`, and waits until a receive has matched it.
    #[inline]
    #[track_caller]
    pub fn ssend<B: Buffer + ?Sized>(&self, data: &B, to: impl Destination, tag: u32) -> Result {
        machine::note_caller();
        let (data, len, datatype) = plain::data(data.items())?;
        let (to, tag) = (to.raw_rank(self)?, tag.raw_tag()?);
        // SAFETY: the items are borrowed until the call returns.
        unsafe { call!([len] MPI_Ssend(data, len, datatype, to, tag, self.handle)) }
    }

    /// Receives a message into the start of `room`, and leaves the rest as it is.
    ///
    /// # Errors
    ///
    /// [`Length`](crate::ErrorKind::Length) if the message is longer than `room`.
    /// [`Type`](crate::ErrorKind::Type) if it was sent as another type. An array counts as its
    /// items, and so does a struct of one type of number. A message that gives an error is consumed.
    #[inline]
    #[track_caller]
    pub fn recv<B: Buffer + ?Sized>(
        &self,
        room: &mut B,
        from: impl Source,
        tag: impl Tag,
    ) -> Result<Status> {
        machine::note_caller();
        let (room, len, datatype) = plain::room(room.items_mut())?;
        let (from, tag) = (from.raw_rank(self)?, tag.raw_tag()?);
        let mut status = RawStatus::default();
        // SAFETY: the items are borrowed until the call returns.
        unsafe { call!([len] MPI_Recv(room, len, datatype, from, tag, self.handle, &mut status))? };
        Status::received(&status, item_bytes::<B::Item>())
    }

    /// Receives a message of any length.
    ///
    /// ```
    /// # moc::test(1, |world| {
    /// world.send("hello".as_bytes(), 0, 0)?;
    /// let (text, _) = world.recv_vec::<u8>(0, 0)?;
    /// assert_eq!(text, b"hello");
    /// # Ok(()) });
    /// ```
    #[track_caller]
    pub fn recv_vec<T: Plain>(&self, from: impl Source, tag: impl Tag) -> Result<(Vec<T>, Status)> {
        machine::note_caller();
        let found = self.await_message(from, tag)?;
        // SAFETY: any bits are a `T`.
        let mut items = vec![unsafe { core::mem::zeroed() }; plain::most_items::<T>(found.bytes())];
        // No other thread receives, so this takes the message that was found.
        let status = match usize::try_from(found.source) {
            Ok(source) => self.recv(&mut items, source, found.tag as u32)?,
            Err(_) => Status::new(&found, 0),
        };
        items.truncate(status.len);
        Ok((items, status))
    }

    /// Sends and receives at once, so that a ring of ranks cannot deadlock.
    ///
    /// ```
    /// # moc::test(3, |world| {
    /// let (left, right) = ((world.rank() + 2) % 3, (world.rank() + 1) % 3);
    /// let mut neighbour = 0_usize;
    /// world.send_recv(&world.rank(), right, 0, &mut neighbour, left, 0)?;
    /// assert_eq!(neighbour, left);
    /// # Ok(()) });
    /// ```
    #[inline]
    #[track_caller]
    pub fn send_recv<D: Buffer + ?Sized, R: Buffer + ?Sized>(
        &self,
        data: &D,
        to: impl Destination,
        send_tag: u32,
        room: &mut R,
        from: impl Source,
        recv_tag: impl Tag,
    ) -> Result<Status> {
        machine::note_caller();
        let (data, len, datatype) = plain::data(data.items())?;
        let (room, capacity, room_type) = plain::room(room.items_mut())?;
        let (to, send_tag) = (to.raw_rank(self)?, send_tag.raw_tag()?);
        let (from, recv_tag) = (from.raw_rank(self)?, recv_tag.raw_tag()?);
        let mut status = RawStatus::default();
        // SAFETY: both buffers are borrowed until the call returns.
        unsafe {
            call!([len, capacity] MPI_Sendrecv(
                data, len, datatype, to, send_tag,
                room, capacity, room_type, from, recv_tag, self.handle, &mut status
            ))?;
        }
        Status::received(&status, item_bytes::<R::Item>())
    }

    /// Waits for a message, and describes it without receiving it. Its type is not known yet, so
    /// `len` counts bytes.
    #[track_caller]
    pub fn probe(&self, from: impl Source, tag: impl Tag) -> Result<Status> {
        machine::note_caller();
        let found = self.await_message(from, tag)?;
        Ok(Status::new(&found, found.bytes()))
    }

    /// As [`probe`](Self::probe), but it gives `None` instead of waiting.
    #[track_caller]
    pub fn try_probe(&self, from: impl Source, tag: impl Tag) -> Result<Option<Status>> {
        machine::note_caller();
        let (from, tag) = (from.raw_rank(self)?, tag.raw_tag()?);
        let (mut is_found, mut found) = (0, RawStatus::default());
        // SAFETY: the call writes only the two variables.
        unsafe {
            call!(MPI_Iprobe(
                from,
                tag,
                self.handle,
                &mut is_found,
                &mut found
            ))?
        };
        Ok((is_found != 0).then(|| Status::new(&found, found.bytes())))
    }

    fn await_message(&self, from: impl Source, tag: impl Tag) -> Result<RawStatus> {
        let (from, tag) = (from.raw_rank(self)?, tag.raw_tag()?);
        let mut found = RawStatus::default();
        // SAFETY: the call writes only the status.
        unsafe { call!(MPI_Probe(from, tag, self.handle, &mut found))? };
        Ok(found)
    }
}
