//! QEMU, set up to look like a console.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use moc_ppu_host::machine::{Cycles, MachineSpec};

use super::ppu::{Abi, LIBRARIES};
use super::tree::{self, Tree};
use crate::scratch::Scratch;

pub struct Emulator {
    /// It lacks only the program.
    pub command: Command,
    /// The files that the program sees in place of the host's.
    pub root: Scratch,
}

/// Programs read the time base's frequency here.
fn cpuinfo(machine: &MachineSpec) -> String {
    let hertz = (1.0 / machine.seconds(Cycles(1))).round();
    let (megahertz, timebase) = (
        hertz / 1e6,
        hertz as u64 / u64::from(machine.timebase_divider),
    );
    let threads = (0..2).map(|number| {
        format!(
            "processor\t: {number}\ncpu\t\t: Cell Broadband Engine, altivec supported\n\
             clock\t\t: {megahertz:.6}MHz\n\n"
        )
    });
    String::from_iter(threads) + &format!("timebase\t: {timebase}\nplatform\t: Cell\n")
}

impl Emulator {
    /// For an executable whose bytes are `image`.
    pub fn new(abi: Abi, image: &[u8], machine: &MachineSpec) -> Result<Self> {
        let tree = Tree::open()?;
        for name in LIBRARIES {
            let file = format!("lib{name}.so");
            if name == "spe2" || image.windows(file.len()).any(|it| it == file.as_bytes()) {
                tree.library(abi, name)?;
            }
        }
        let root = Scratch::new()?;
        for name in ["lib", "lib64"] {
            let libraries = Path::new("/usr").join(abi.triple()).join(name);
            symlink(libraries, root.path().join(name))?;
        }
        fs::create_dir(root.path().join("proc"))?;
        fs::write(root.path().join("proc/cpuinfo"), cpuinfo(machine))?;

        // With qemu's 970, `dcbz` clears fewer bytes than the C library is told.
        let (program, processor) = match abi {
            Abi::Ppc32 => ("qemu-ppc", "7400"),
            Abi::Ppc64 => ("qemu-ppc64", "power7"),
        };
        let mut libraries = tree::prepended(&tree.library_dir(abi), "LD_LIBRARY_PATH")?;
        libraries.push(":");
        libraries.push(tree.library_dir(abi).join("shared"));
        let mut command = Command::new(program);
        command
            .args([
                "-E",
                "LD_PRELOAD=libmoc-emulator.so",
                "-cpu",
                processor,
                "-L",
            ])
            .arg(root.path())
            .env("LD_LIBRARY_PATH", libraries)
            .env_remove("LD_PRELOAD");
        Ok(Self { command, root })
    }
}
