//! Info objects.

use alloc::rc::Rc;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::RefCell;

use moc_calls::abi;

use crate::engine;
use crate::handle::{Handle, Kind, Table};

/// Keys and their values, in the order in which the keys were first set.
pub type Info = Rc<RefCell<Vec<(Vec<u8>, Vec<u8>)>>>;

pub static INFOS: Table<Info> = Table::new(Kind::Info);

/// What `MPI_INFO_ENV` holds. A value that is too long for an info object is cut.
pub fn environment() -> Info {
    let mut text = vec![0; engine::describe_start(&mut [])];
    engine::describe_start(&mut text);
    let mut host = [0; abi::MPI_MAX_PROCESSOR_NAME as usize];
    let length = engine::host_name(&mut host);
    let mut words = text.split(|&byte| byte == 0).chain([&host[..length]]);
    let mut entries = Vec::new();
    while let (Some(key), Some(value)) = (words.next(), words.next()) {
        // The text's last zero is followed by an empty word.
        let key = if key.is_empty() { b"host" } else { key };
        let value = &value[..value.len().min(abi::MPI_MAX_INFO_VAL as usize - 1)];
        entries.push((key.to_vec(), value.to_vec()));
    }
    Rc::new(RefCell::new(entries))
}

pub fn find(handle: Handle) -> Option<Info> {
    if handle == Handle(abi::MPI_INFO_ENV) {
        Some(environment())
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
