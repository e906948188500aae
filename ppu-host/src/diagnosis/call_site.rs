//! Where the program made the call that a rank is in.

use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A return address, as a file and a place in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct CallSite {
    file: PathBuf,
    address: usize,
}

fn module_of(address: *const c_void) -> Option<libc::Dl_info> {
    let mut info = MaybeUninit::uninit();
    // SAFETY: `dladdr` takes any address, and fills `info` unless it returns 0.
    unsafe { (libc::dladdr(address, info.as_mut_ptr()) != 0).then(|| info.assume_init()) }
}

impl CallSite {
    /// The innermost frame outside this library.
    pub fn current() -> Option<Self> {
        let mut frames = [std::ptr::null_mut(); 64];
        // SAFETY: the length is the array's.
        let depth = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as i32) };
        let library = module_of(module_of as *const c_void)?.dli_fbase;
        let (frame, module) = (frames.into_iter().take(depth as usize))
            .filter_map(|frame| Some((frame, module_of(frame)?)))
            .find(|(_, module)| module.dli_fbase != library)?;
        // SAFETY: a loaded module has a name, and begins with its ELF header, whose type follows
        // 16 bytes of identification. `getauxval` has no preconditions.
        let (name, kind, entry) = unsafe {
            let kind = module.dli_fbase.byte_add(16).cast::<u16>().read();
            (
                CStr::from_ptr(module.dli_fname),
                kind,
                libc::getauxval(libc::AT_ENTRY),
            )
        };
        // The program's own name is only what it was started as.
        let file = match module_of(entry as *const c_void) {
            Some(program) if program.dli_fbase == module.dli_fbase => {
                std::env::current_exe().ok()?
            }
            _ => name.to_str().ok()?.into(),
        };
        let base = if kind == libc::ET_EXEC {
            0
        } else {
            module.dli_fbase.addr()
        };
        // One byte back is within the call itself.
        Some(Self {
            file,
            address: frame.addr() - base - 1,
        })
    }

    /// As in `at ring.c:12, in main`. It takes debug information for the line, and binutils'
    /// `addr2line`, which comes with every C compiler, for more than the bare address.
    pub fn describe(&self) -> String {
        let output = Command::new("addr2line")
            .args(["--functions", "--demangle", "--basenames", "-e"])
            .arg(&self.file)
            .arg(format!("{:#x}", self.address))
            .env_remove("LD_PRELOAD")
            .stdin(Stdio::null())
            .stderr(Stdio::null())
            .output();
        let text = output.map_or(String::new(), |it| {
            String::from_utf8_lossy(&it.stdout).into()
        });
        let mut lines = text.lines();
        let function = lines.next().filter(|name| *name != "??");
        let line = lines
            .next()
            .and_then(|line| line.split(" (discriminator").next());
        match (
            function,
            line.filter(|line| !line.contains('?') && !line.ends_with(":0")),
        ) {
            (Some(function), Some(line)) => format!("at {line}, in {function}"),
            (Some(function), None) => format!("in {function}"),
            _ => {
                let name = self.file.file_name().map_or(self.file.as_path(), Path::new);
                format!("at {}+{:#x}", name.display(), self.address)
            }
        }
    }
}
