//! Builds the SPU kernel. `make kernel` runs it.

use std::path::Path;
use std::process::ExitCode;

use moc_compiler::driver::rust::RustBuild;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let build = RustBuild {
        manifest: &root.join("spu-kernel/Cargo.toml"),
        target_dir: &root.join("target/kernel"),
        opt_level: "s",
    };
    match build.emit_ir() {
        Ok(path) => println!("{}", path.display()),
        Err(error) => {
            eprintln!("build-kernel: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
