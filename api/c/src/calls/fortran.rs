//! What C can ask about Fortran, and the conversions to its handles and statuses.
//!
//! The datatypes are gfortran's from the start, so it is always too late to set others.

use core::ffi::c_int;

use moc_calls::{Problem, abi};
use moc_runtime::mpi::{At, Error, Handle, Info, Outcome};

use crate::library::Anytime;

/// The types of a stated size, of which some are optional.
const SIZED: [&str; 4] = ["MPI_LOGICAL", "MPI_INTEGER", "MPI_REAL", "MPI_COMPLEX"];

impl Anytime {
    pub fn abi_get_fortran_info(&self) -> Outcome<Info> {
        let mut info = Info::default();
        info.set(b"mpi_logical_size", b"4");
        info.set(b"mpi_integer_size", b"4");
        info.set(b"mpi_real_size", b"4");
        info.set(b"mpi_double_precision_size", b"8");
        for &(name, handle) in abi::DATATYPE.predefined {
            let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
            if stem != name && SIZED.contains(&stem) || handle == abi::MPI_DOUBLE_COMPLEX {
                let key = name.to_ascii_lowercase() + "_supported";
                let is_absent = abi::ABSENT_DATATYPES.contains(&handle);
                info.set(key.as_bytes(), if is_absent { b"false" } else { b"true" });
            }
        }
        Ok(info)
    }

    pub fn abi_set_fortran_info(&self, _info: Handle) -> Outcome {
        Err(Error::of(Problem::FortranIsSet))
    }

    /// # Safety
    /// Each pointer is null, or has room for so many bytes.
    pub unsafe fn abi_get_fortran_booleans(
        &self,
        size: At<c_int>,
        yes: At<*mut u8>,
        no: At<*mut u8>,
    ) -> Outcome<bool> {
        if !matches!(size.0, 1 | 2 | 4 | 8 | 16) {
            return Err(size.reject(Problem::BadValue));
        }
        let (bytes, yes, no) = (size.0 as usize, yes.not_null()?, no.not_null()?);
        let lowest = if cfg!(target_endian = "big") {
            bytes - 1
        } else {
            0
        };
        // SAFETY: as the caller promises.
        unsafe {
            no.write_bytes(0, bytes);
            yes.write_bytes(0, bytes);
            yes.add(lowest).write(1);
        }
        Ok(true)
    }

    pub fn abi_set_fortran_booleans(&self, _size: c_int, _yes: *mut u8, _no: *mut u8) -> Outcome {
        Err(Error::of(Problem::FortranIsSet))
    }
}

/// `mpi.h` has these as macros and inline functions, so that a program needs only the standard ABI.
/// They are symbols too, for what does without that header.
#[cfg(not(spu))]
mod conversions {
    use super::{Handle, c_int};

    macro_rules! export {
        ($name:expr, $function:item) => {
            const _: () = {
                #[unsafe(export_name = concat!("MPI_", $name))]
                $function
            };
            const _: () = {
                #[unsafe(export_name = concat!("PMPI_", $name))]
                $function
            };
        };
    }

    macro_rules! handles {
        ($($kind:literal),*) => {$(
            export!(concat!($kind, "_c2f"), extern "C" fn c2f(it: Handle) -> c_int { it.0 as c_int });
            export!(concat!($kind, "_f2c"), extern "C" fn f2c(it: c_int) -> Handle { Handle(it as usize) });
        )*};
    }

    /// A status is the same in C and in each form of Fortran.
    type Status = [c_int; moc_calls::abi::MPI_F_STATUS_SIZE as usize];

    macro_rules! statuses {
        ($($way:literal),*) => {$(
            export!(concat!("Status_", $way), unsafe extern "C" fn copy(from: *const Status, to: *mut Status) -> c_int {
                // SAFETY: the standard binds the caller to pass two statuses.
                unsafe { to.copy_from(from, 1) };
                0
            });
        )*};
    }

    handles!(
        "Comm",
        "Errhandler",
        "File",
        "Group",
        "Info",
        "Message",
        "Op",
        "Request",
        "Session",
        "Type",
        "Win"
    );
    statuses!("c2f", "f2c", "c2f08", "f082c", "f2f08", "f082f");
}
