//! Reading and writing statuses.

use core::ffi::c_int;

use moc_calls::abi;
use moc_runtime::datatype::Datatype;

use super::answer;
use crate::argument::{At, Integers, Out, Wide};
use crate::error::Outcome;
use crate::status::Status;

const UNDEFINED: i64 = abi::MPI_UNDEFINED as i64;

pub fn get_count(status: &Status, datatype: Datatype, count: Integers) -> Outcome {
    let bytes = status.bytes();
    let (items, rest) = match &datatype {
        // An SPE has no instruction that divides.
        Datatype::Basic(element) => (
            bytes >> element.size().trailing_zeros(),
            bytes & (element.size() as u64 - 1),
        ),
        derived => match derived.derived_measures().map_or(0, |it| it.bytes) {
            0 => (0, 0),
            size => (
                (bytes as usize / size) as u64,
                (bytes as usize % size) as u64,
            ),
        },
    };
    count.set(if rest == 0 { items as i64 } else { UNDEFINED });
    Ok(())
}

fn elements(status: &Status, datatype: &Datatype) -> i64 {
    datatype
        .values_in(status.bytes())
        .map_or(UNDEFINED, |values| values as i64)
}

pub fn get_elements(status: &Status, datatype: Datatype, count: Integers) -> Outcome {
    count.set(elements(status, &datatype));
    Ok(())
}

pub fn get_elements_x(status: &Status, datatype: Datatype, count: Out<i64>) -> Outcome {
    answer(count, elements(status, &datatype))
}

pub fn status_set_elements(status: &Status, datatype: Datatype, count: Wide) -> Outcome {
    status.set_bytes(datatype.bytes_of(count.value as u64));
    Ok(())
}

pub fn status_set_elements_x(status: &Status, datatype: Datatype, count: At<i64>) -> Outcome {
    status_set_elements(status, datatype, crate::check::count(count)?)
}

pub fn test_cancelled(status: &Status, flag: Out<c_int>) -> Outcome {
    answer(flag, status.is_cancelled.get())
}

pub fn status_set_cancelled(status: &'static Status, flag: c_int) -> Outcome {
    answer(&status.is_cancelled, (flag != 0).into())
}

pub fn status_get_source(status: &Status, source: Out<c_int>) -> Outcome {
    answer(source, status.source.get())
}

pub fn status_get_tag(status: &Status, tag: Out<c_int>) -> Outcome {
    answer(tag, status.tag.get())
}

pub fn status_get_error(status: &Status, error: Out<c_int>) -> Outcome {
    answer(error, status.error.get())
}

pub fn status_set_source(status: &'static Status, source: c_int) -> Outcome {
    answer(&status.source, source)
}

pub fn status_set_tag(status: &'static Status, tag: c_int) -> Outcome {
    answer(&status.tag, tag)
}

pub fn status_set_error(status: &'static Status, error: c_int) -> Outcome {
    answer(&status.error, error)
}
