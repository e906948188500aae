//! `write-bindings DIR` writes what `mk/bindings.mk` compiles and links.

use std::path::PathBuf;
use std::{env, fs, io};

use moc_bindings_generator::exports::Exports;
use moc_bindings_generator::{Abi, modules};

fn main() -> io::Result<()> {
    let directory = PathBuf::from(env::args_os().nth(1).expect("usage: write-bindings DIR"));
    fs::create_dir_all(&directory)?;
    let write = |name: &str, text: &str| fs::write(directory.join(name), text);
    for abi in Abi::ALL {
        let (name, exports) = (abi.name(), Exports::of(abi));
        write(&format!("{name}.ld"), &exports.linker_script())?;
        write(&format!("{name}.c"), &exports.definitions)?;
        write(&format!("{name}.names"), &abi.libraries().join(" "))?;
    }
    write("mpif.h", &modules::mpif_h())?;
    write("mpi.f90", &modules::source())
}
