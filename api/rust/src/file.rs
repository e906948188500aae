//! Files that ranks open together.

use alloc::ffi::CString;
use core::fmt;
use core::marker::PhantomData;
use core::ptr::null_mut;

use moc_calls::abi;

use crate::ffi::{self, Handle, RawStatus, call, ints};
use crate::plain::{self, item_bytes};
use crate::{Buffer, Comm, Error, ErrorKind, Plain, Result, machine};

/// What a file is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reading one that exists.
    Read,
    /// Reading and writing one that exists.
    Update,
    /// Reading and writing one that is made, or else emptied.
    Create,
}

/// # Files
impl Comm<'_> {
    /// Runs `work` with a file of `T`s, whose fields have this machine's form and no padding. It is a
    /// collective, and so is its end unless `work` fails.
    ///
    /// ```
    /// # moc::test(2, |world| {
    /// # let mut job = std::process::id();
    /// # world.broadcast(&mut job, 0)?;
    /// # let path = &format!("{}/moc-matrix-{job}", std::env::temp_dir().display());
    /// world.open::<usize, _>(path, moc::Access::Create, |file| {
    ///     // Each rank has a column of a matrix.
    ///     file.view_block(0, &[3, 2], &[3, 1], &[0, world.rank()])?;
    ///     file.write_at_all(0, &[world.rank(); 3])
    /// })?;
    /// let mut matrix = [9_usize; 7];
    /// let len = world.open(path, moc::Access::Read, |file| file.read_at(0, &mut matrix))?;
    /// assert_eq!(matrix[..len], [0, 1, 0, 1, 0, 1]);
    /// # _ = std::fs::remove_file(path);
    /// # Ok(()) });
    /// ```
    #[track_caller]
    pub fn open<T: Plain, R>(
        &self,
        path: &str,
        access: Access,
        work: impl FnOnce(&mut File<T>) -> Result<R>,
    ) -> Result<R> {
        machine::note_caller();
        let named =
            |error: &dyn fmt::Display| Error::new(ErrorKind::File, format_args!("{path}: {error}"));
        let (name, mut handle) = (CString::new(path).map_err(|it| named(&it))?, 0);
        let mode = match access {
            Access::Read => abi::MPI_MODE_RDONLY,
            Access::Update => abi::MPI_MODE_RDWR,
            Access::Create => abi::MPI_MODE_RDWR | abi::MPI_MODE_CREATE,
        };
        // SAFETY: the name is a string, and the call writes only the handle.
        unsafe {
            call!(MPI_File_open(
                self.handle,
                name.as_ptr(),
                mode,
                abi::MPI_INFO_NULL,
                &mut handle
            ))
        }
        .map_err(|it| named(&it))?;
        let mut file = File {
            handle,
            items: PhantomData,
        };
        if access == Access::Create {
            file.set_bytes(0)?;
        }
        file.view_from(0)?;
        let value = work(&mut file)?;
        machine::note_caller();
        // SAFETY: the handle is not used again.
        unsafe { call!(MPI_File_close(&mut handle)) }.map(|()| value)
    }
}

/// An open file. An index counts the items of this rank's view, which at first is the whole file. Changing
/// the view or the size is a collective, and so is each call that ends with `_all`.
pub struct File<'comm, T> {
    handle: Handle,
    items: PhantomData<(T, &'comm Comm<'comm>)>,
}

/// No file has the largest offset.
fn offset(number: u64) -> i64 {
    number.min(i64::MAX as u64) as i64
}

impl<T: Plain> File<'_, T> {
    /// Views all items from a byte on.
    #[track_caller]
    pub fn view_from(&mut self, start: u64) -> Result {
        self.view(start, Ok)
    }

    /// Views a block of an array that begins at the byte `start`. The array has the lengths `whole`, and its
    /// last axis runs fastest. The block has the lengths `part`, and begins at `corner`.
    #[track_caller]
    pub fn view_block(
        &mut self,
        start: u64,
        whole: &[usize],
        part: &[usize],
        corner: &[usize],
    ) -> Result {
        if part.len() != whole.len() || corner.len() != whole.len() {
            return Err(Error::new(
                ErrorKind::Length,
                format_args!("view_block: the three lists differ in length"),
            ));
        }
        let (axes, mut block) = (
            ints("a length", &[whole, part, corner].concat())?,
            abi::MPI_DATATYPE_NULL,
        );
        let [whole, part, corner] = [0, 1, 2].map(|it| axes[it * whole.len()..].as_ptr());
        // SAFETY: each list has an entry for each axis. The view keeps what it needs of the datatype.
        unsafe {
            self.view(start, |item| {
                call!(MPI_Type_create_subarray(
                    (axes.len() / 3) as _,
                    whole,
                    part,
                    corner,
                    abi::MPI_ORDER_C,
                    item,
                    &mut block
                ))?;
                call!(MPI_Type_commit(&mut block)).map(|()| block)
            })?;
            call!(MPI_Type_free(&mut block))
        }
    }

    /// `filetype` makes the view's pattern from the datatype of an item in the file.
    #[track_caller]
    fn view(&mut self, start: u64, filetype: impl FnOnce(Handle) -> Result<Handle>) -> Result {
        machine::note_caller();
        let (len, mut item) = (item_bytes::<T>(), 0);
        // SAFETY: the calls write only the handle, and the view keeps what it needs of the datatype.
        unsafe {
            call!([len] MPI_Type_contiguous(len, abi::MPI_BYTE, &mut item))?;
            call!(MPI_Type_commit(&mut item))?;
            let outcome = filetype(item).and_then(|filetype| {
                call!(MPI_File_set_view(
                    self.handle,
                    offset(start),
                    item,
                    filetype,
                    c"native".as_ptr(),
                    abi::MPI_INFO_NULL
                ))
            });
            ffi::MPI_Type_free(&mut item);
            outcome
        }
    }

    /// Fills `room` from an index on, and returns how many items it has read: fewer at the end of the file.
    #[track_caller]
    pub fn read_at<B: Buffer<Item = T> + ?Sized>(&self, index: u64, room: &mut B) -> Result<usize> {
        machine::note_caller();
        let ((room, len, datatype), mut status) =
            (plain::room(room.items_mut())?, RawStatus::default());
        // SAFETY: the items are borrowed until the call returns.
        unsafe {
            call!([len] MPI_File_read_at(self.handle, offset(index), room, len, datatype, &mut status))?
        };
        Ok(status.bytes() / item_bytes::<T>())
    }

    /// The same as a collective.
    #[track_caller]
    pub fn read_at_all<B: Buffer<Item = T> + ?Sized>(
        &self,
        index: u64,
        room: &mut B,
    ) -> Result<usize> {
        machine::note_caller();
        let ((room, len, datatype), mut status) =
            (plain::room(room.items_mut())?, RawStatus::default());
        // SAFETY: the items are borrowed until the call returns.
        unsafe {
            call!([len] MPI_File_read_at_all(self.handle, offset(index), room, len, datatype, &mut status))?
        };
        Ok(status.bytes() / item_bytes::<T>())
    }

    /// Writes `data` from an index on.
    #[track_caller]
    pub fn write_at<B: Buffer<Item = T> + ?Sized>(&self, index: u64, data: &B) -> Result {
        machine::note_caller();
        let (data, len, datatype) = plain::data(data.items())?;
        // SAFETY: the items are borrowed until the call returns.
        unsafe {
            call!([len] MPI_File_write_at(self.handle, offset(index), data, len, datatype, null_mut()))
        }
    }

    /// The same as a collective, in which short runs of different ranks are written together.
    #[track_caller]
    pub fn write_at_all<B: Buffer<Item = T> + ?Sized>(&self, index: u64, data: &B) -> Result {
        machine::note_caller();
        let (data, len, datatype) = plain::data(data.items())?;
        // SAFETY: the items are borrowed until the call returns.
        unsafe {
            call!([len] MPI_File_write_at_all(self.handle, offset(index), data, len, datatype, null_mut()))
        }
    }

    /// Writes all ranks' `data` in their order, after what the last such call has written in this view.
    #[track_caller]
    pub fn write_in_turn_all<B: Buffer<Item = T> + ?Sized>(&self, data: &B) -> Result {
        machine::note_caller();
        let (data, len, datatype) = plain::data(data.items())?;
        // SAFETY: the items are borrowed until the call returns.
        unsafe { call!([len] MPI_File_write_ordered(self.handle, data, len, datatype, null_mut())) }
    }

    /// The size of the whole file.
    pub fn bytes(&self) -> Result<u64> {
        let mut bytes = 0;
        // SAFETY: the call writes only the variable.
        unsafe { call!(MPI_File_get_size(self.handle, &mut bytes)) }.map(|()| bytes as u64)
    }

    /// Cuts the file off, or extends it with zeros.
    #[track_caller]
    pub fn set_bytes(&mut self, bytes: u64) -> Result {
        machine::note_caller();
        // SAFETY: the call takes no pointer.
        unsafe { call!(MPI_File_set_size(self.handle, offset(bytes))) }
    }

    /// Waits until this rank's writes are on the disk.
    #[track_caller]
    pub fn sync_all(&self) -> Result {
        machine::note_caller();
        // SAFETY: the call takes no pointer.
        unsafe { call!(MPI_File_sync(self.handle)) }
    }
}

impl<T> fmt::Debug for File<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("File").finish_non_exhaustive()
    }
}
