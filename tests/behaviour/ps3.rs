//! A job of the bundle that `make ps3` has built: `moc run` and the PPU rank are big-endian
//! powerpc64 code under qemu, and the SPEs are reached through the stand-in for spufs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use moc_tests::{STAND_IN, compiled, spu, target};

/// qemu has no Cell. Its 970 is the closest, but gives `dcbz` a size that corrupts glibc's memory.
const QEMU: [&str; 5] = [
    "qemu-ppc64",
    "-cpu",
    "power7",
    "-L",
    "/usr/powerpc64-linux-gnu",
];

pub fn job(source: &Path, ranks: u32, seed: u32) -> Command {
    let bundle = target().join("ps3/moc-ps3");
    let ppu = compiled(
        Command::new(bundle.join("pc/mpicc")).arg("-O1"),
        source,
        "ppu",
    );
    // The host's kernel need not know that the rank is for qemu.
    let wrapper = ppu.with_extension("qemu");
    let script = format!(
        "#!/bin/sh\nexec {} \"${{0%.qemu}}.ppu\" \"$@\"\n",
        QEMU.join(" ")
    );
    fs::write(&wrapper, script).unwrap();
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();

    let mut job = Command::new(QEMU[0]);
    job.args(&QEMU[1..]).arg(bundle.join("bin/moc")).arg("run");
    job.arg(wrapper)
        .args([&seed.to_string(), ":", "-n", &(ranks - 1).to_string()]);
    job.arg(spu(source)).arg(seed.to_string());
    job.env(STAND_IN, format!("ps3,{seed}"))
        .env("LD_LIBRARY_PATH", bundle.join("lib"));
    job
}
