//! Info objects.

use alloc::rc::Rc;
use alloc::vec;
use core::cell::RefCell;
use core::ffi::c_int;

use moc_calls::{Problem, abi};

use super::answer;
use crate::argument::{At, Out, Text};
use crate::check;
use crate::error::{Error, Outcome};
use crate::handle::Handle;
use crate::object::info::{self, INFOS, Info};

pub fn info_create(new: Out<Handle>) -> Outcome {
    answer(new, INFOS.insert(Info::default()))
}

pub fn info_create_env(_argc: c_int, _argv: *mut u8, new: Out<Handle>) -> Outcome {
    answer(new, INFOS.insert(info::environment()))
}

pub fn abi_get_info(new: Out<Handle>) -> Outcome {
    let sizes = [
        ("mpi_aint_size", size_of::<isize>()),
        ("mpi_count_size", 8),
        ("mpi_offset_size", 8),
    ];
    let entries = sizes.map(|(key, size)| (key.into(), vec![b'0' + size as u8]));
    answer(new, INFOS.insert(Rc::new(RefCell::new(entries.into()))))
}

pub fn info_dup(info: Info, new: Out<Handle>) -> Outcome {
    answer(new, INFOS.insert(Rc::new(RefCell::clone(&info))))
}

pub fn info_free(handle: At<Out<Handle>>) -> Outcome {
    INFOS
        .remove(handle.0.get())
        .ok_or_else(|| handle.part(handle.0.get()).reject(Problem::BadInfo))?;
    answer(handle.0, Handle(abi::MPI_INFO_NULL))
}

pub fn info_set(info: Info, key: &[u8], value: At<&[u8]>) -> Outcome {
    value
        .part(value.0.len() as isize)
        .below(abi::MPI_MAX_INFO_VAL as usize, Problem::BadInfoValue)?;
    let mut entries = info.borrow_mut();
    match entries.iter_mut().find(|entry| entry.0 == key) {
        Some(entry) => entry.1 = value.0.to_vec(),
        None => entries.push((key.to_vec(), value.0.to_vec())),
    }
    Ok(())
}

pub fn info_delete(info: Info, key: &[u8]) -> Outcome {
    info::value(&info, key).ok_or_else(|| Error::of(Problem::NoSuchKey))?;
    info.borrow_mut().retain(|entry| entry.0 != key);
    Ok(())
}

/// Says whether the key is there, and if so looks at its value.
fn look_up(
    info: &Info,
    key: &[u8],
    flag: Out<c_int>,
    look: impl FnOnce(&[u8]) -> Outcome,
) -> Outcome {
    let value = info::value(info, key);
    flag.set(value.is_some().into());
    value.map_or(Ok(()), |value| look(&value))
}

pub fn info_get(
    info: Info,
    key: &[u8],
    length: At<c_int>,
    text: Text,
    flag: Out<c_int>,
) -> Outcome {
    length.natural()?;
    look_up(&info, key, flag, |value| {
        text.store(value, length.0.saturating_add(1));
        Ok(())
    })
}

pub fn info_get_string(
    info: Info,
    key: &[u8],
    capacity: At<Out<c_int>>,
    room: At<*mut u8>,
    flag: Out<c_int>,
) -> Outcome {
    look_up(&info, key, flag, |value| {
        if capacity.part(capacity.0.get()).natural()? > 0 {
            // SAFETY: the program has said how much room there is.
            unsafe { check::text(room)? }.store(value, capacity.0.get());
        }
        answer(capacity.0, value.len() as c_int + 1)
    })
}

pub fn info_get_valuelen(info: Info, key: &[u8], length: Out<c_int>, flag: Out<c_int>) -> Outcome {
    look_up(&info, key, flag, |value| {
        answer(length, value.len() as c_int)
    })
}

pub fn info_get_nkeys(info: Info, count: Out<c_int>) -> Outcome {
    answer(count, info.borrow().len() as c_int)
}

pub fn info_get_nthkey(info: Info, index: At<c_int>, text: Text) -> Outcome {
    let entries = info.borrow();
    text.store(
        &entries[index.below(entries.len(), Problem::OutOfRange)?].0,
        abi::MPI_MAX_INFO_KEY,
    );
    Ok(())
}
