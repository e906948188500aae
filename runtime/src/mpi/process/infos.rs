//! Info objects.

use alloc::vec;
use alloc::vec::Vec;
use core::cell::Cell;

use moc_calls::{Problem, abi};

use super::Process;
use crate::mpi::base::argument::{At, Text, shorten};
use crate::mpi::base::error::{Error, Outcome};
use crate::mpi::base::handle::Handle;
use crate::mpi::base::machine::Machine;
use crate::mpi::object::info::Info;

/// `MPI_INFO_ENV` holds no hints, and an SPE need not link it.
fn has_no_hints(handle: Handle) -> bool {
    matches!(handle.0, abi::MPI_INFO_NULL | abi::MPI_INFO_ENV)
}

impl<M: Machine> Process<M> {
    /// Hands an info object to the program.
    pub fn add_info(&self, info: Info) -> Handle {
        self.shared().infos.insert(info)
    }

    /// Checks an argument whose hints are all ignored.
    pub fn ignore_hints(&self, handle: At<Handle>) -> Outcome {
        match has_no_hints(handle.0) || self.shared().infos.get(handle.0).is_some() {
            true => Ok(()),
            false => Err(handle.reject(Problem::BadInfo)),
        }
    }

    /// A copy of an argument's hints.
    pub fn hints(&self, handle: At<Handle>) -> Outcome<Info> {
        self.ignore_hints(handle)?;
        Ok(self
            .shared()
            .infos
            .get(handle.0)
            .cloned()
            .unwrap_or_default())
    }

    fn with_info<R>(
        &self,
        handle: At<Handle>,
        work: impl FnOnce(&mut Info) -> Outcome<R>,
    ) -> Outcome<R> {
        let (mut environment, mut shared);
        work(if handle.0.0 == abi::MPI_INFO_ENV {
            environment = self.environment()?;
            &mut environment
        } else {
            shared = self.shared();
            shared
                .infos
                .get_mut(handle.0)
                .ok_or_else(|| handle.reject(Problem::BadInfo))?
        })
    }

    /// What `MPI_INFO_ENV` holds. A value that is too long for an info object is cut.
    #[inline(never)]
    pub fn environment(&self) -> Outcome<Info> {
        let (mut text, mut info) = (vec![0; M::describe_start(&mut [])], Info::default());
        M::describe_start(&mut text);
        let mut words = text.split(|&byte| byte == 0);
        while let (Some(key), Some(value)) = (words.next(), words.next()) {
            info.set(key, shorten(value, abi::MPI_MAX_INFO_VAL));
        }
        info.set(b"host", &self.get_processor_name()?);
        Ok(info)
    }

    pub fn info_create(&self) -> Outcome<Info> {
        Ok(Info::default())
    }

    pub fn abi_get_info(&self) -> Outcome<Info> {
        let mut info = Info::default();
        info.set(b"mpi_aint_size", &[b'0' + size_of::<isize>() as u8]);
        info.set(b"mpi_count_size", b"8");
        info.set(b"mpi_offset_size", b"8");
        Ok(info)
    }

    pub fn info_dup(&self, handle: At<Handle>) -> Outcome<Info> {
        self.with_info(handle, |info| Ok(info.clone()))
    }

    pub fn info_free(&self, handle: At<&Cell<Handle>>) -> Outcome {
        self.shared()
            .infos
            .remove(handle.0.get())
            .ok_or_else(|| handle.get().reject(Problem::BadInfo))?;
        handle.0.set(Handle(abi::MPI_INFO_NULL));
        Ok(())
    }

    pub fn info_set(&self, handle: At<Handle>, key: &[u8], value: At<&[u8]>) -> Outcome {
        value
            .part(value.0.len() as isize)
            .below(abi::MPI_MAX_INFO_VAL as usize, Problem::BadInfoValue)?;
        self.with_info(handle, |info| {
            info.set(key, value.0);
            Ok(())
        })
    }

    pub fn info_delete(&self, handle: At<Handle>, key: &[u8]) -> Outcome {
        self.with_info(handle, |info| {
            info.get(key).ok_or_else(|| Error::of(Problem::NoSuchKey))?;
            info.0.retain(|entry| entry.0 != key);
            Ok(())
        })
    }

    pub fn info_value(&self, handle: At<Handle>, key: &[u8]) -> Outcome<Option<Vec<u8>>> {
        self.with_info(handle, |info| Ok(info.get(key).map(<[u8]>::to_vec)))
    }

    pub fn info_get(
        &self,
        handle: At<Handle>,
        key: &[u8],
        length: At<i32>,
    ) -> Outcome<(Option<Text>, bool)> {
        let (mut value, length) = (self.info_value(handle, key)?, length.natural()?);
        let is_found = value.as_mut().map(|it| it.truncate(length)).is_some();
        Ok((value.map(Text::Owned), is_found))
    }

    pub fn info_get_valuelen(
        &self,
        handle: At<Handle>,
        key: &[u8],
    ) -> Outcome<(Option<usize>, bool)> {
        let length = self.info_value(handle, key)?.map(|it| it.len());
        Ok((length, length.is_some()))
    }

    pub fn info_get_nkeys(&self, handle: At<Handle>) -> Outcome<usize> {
        self.with_info(handle, |info| Ok(info.0.len()))
    }

    pub fn info_get_nthkey(&self, handle: At<Handle>, index: At<i32>) -> Outcome<Text> {
        self.with_info(handle, |info| {
            Ok(info.0[index.below(info.0.len(), Problem::OutOfRange)?]
                .0
                .clone()
                .into())
        })
    }
}
