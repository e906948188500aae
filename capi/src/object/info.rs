//! Info objects.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::RefCell;

use moc_calls::abi;

use crate::handle::{Handle, Kind, Table};

/// Keys and their values, in the order in which the keys were first set.
pub type Info = Rc<RefCell<Vec<(Vec<u8>, Vec<u8>)>>>;

pub static INFOS: Table<Info> = Table::new(Kind::Info);

/// `MPI_INFO_ENV` is empty.
pub fn find(handle: Handle) -> Option<Info> {
    if handle == Handle(abi::MPI_INFO_ENV) {
        Some(Info::default())
    } else {
        INFOS.get(handle)
    }
}

pub fn value(info: &Info, key: &[u8]) -> Option<Vec<u8>> {
    info.borrow()
        .iter()
        .find(|entry| entry.0 == key)
        .map(|entry| entry.1.clone())
}
