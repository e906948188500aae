//! Reading and writing statuses.

use core::ffi::c_int;

use moc_runtime::datatype::Datatype;
use moc_runtime::mpi::{self, At, Outcome, Wide};

use crate::library::Running;
use crate::status::Status;

macro_rules! fields {
    ($($field:ident: $get:ident, $set:ident;)*) => {$(
        pub fn $get(&self, status: &Status) -> Outcome<c_int> {
            Ok(status.$field.get())
        }

        pub fn $set(&self, status: &Status, value: c_int) -> Outcome {
            status.$field.set(value);
            Ok(())
        }
    )*};
}

impl Running {
    fields! {
        source: status_get_source, status_set_source;
        tag: status_get_tag, status_set_tag;
        error: status_get_error, status_set_error;
    }

    pub fn get_count(&self, status: &Status, datatype: Datatype) -> Outcome<i64> {
        Ok(status.get().count(&datatype, self.engine.format()))
    }

    pub fn get_elements(&self, status: &Status, datatype: Datatype) -> Outcome<i64> {
        Ok(status.get().elements(&datatype, self.engine.format()))
    }

    pub fn status_set_elements(&self, status: &Status, datatype: Datatype, count: Wide) -> Outcome {
        let bytes = datatype.bytes_of(count.value() as u64);
        status.set(&mpi::Status {
            bytes,
            element: 0,
            ..status.get()
        });
        Ok(())
    }

    pub fn status_set_elements_x(
        &self,
        status: &Status,
        datatype: Datatype,
        count: At<i64>,
    ) -> Outcome {
        self.status_set_elements(status, datatype, crate::check::count(count)?)
    }

    pub fn test_cancelled(&self, status: &Status) -> Outcome<bool> {
        Ok(status.get().is_cancelled)
    }

    pub fn status_set_cancelled(&self, status: &Status, flag: c_int) -> Outcome {
        status.set(&mpi::Status {
            is_cancelled: flag != 0,
            ..status.get()
        });
        Ok(())
    }
}
