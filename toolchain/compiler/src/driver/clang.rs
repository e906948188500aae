//! C and C++ to LLVM IR.
//!
//! Clang has no SPU target. 32-bit PowerPC has the same data layout and the `vector` keyword, so
//! clang compiles for that, with the SPU's predefined macros in the place of PowerPC's.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::{env, thread};

use super::entry::SPE_MAIN;
use super::{Error, Language, Source, cxx};

const DEFAULT_PROGRAM: &str = "clang-19";

const TARGET_FLAGS: &[&str] = &[
    "--target=powerpc-unknown-elf",
    "-mcpu=pwr7",
    "-maltivec",
    "-mvsx",
    "-mlong-double-64",
    // Every struct is then returned through a pointer, which the legaliser can recognise.
    "-maix-struct-return",
    "-Wno-deprecate-lax-vec-conv-all",
    "-Wno-deprecated-altivec-src-compat",
    // Vectorised loops suit the SPU, but a POWER7's twelve copies of each would only fill its store.
    "-mllvm",
    "-force-target-max-vector-interleave=4",
    "-mllvm",
    "-force-target-max-scalar-interleave=1",
    "-fno-pic",
    "-fno-stack-protector",
    "-nostdlibinc",
    "-Qunused-arguments",
    "-Wno-atomic-alignment",
    // The compilers of the Cell's day only warned of these.
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=return-mismatch",
    "-Wno-error=incompatible-function-pointer-types",
    "-D__SPU__",
    "-D__STDC_NO_THREADS__",
    // Clang would expand `va_arg` by PowerPC's convention. The legaliser expands this call.
    "-D__builtin_va_arg(ap,T)=(*__extension__({extern void *__moc_va_arg(void*,unsigned);\
     (__typeof__(T)*)__moc_va_arg(ap,sizeof(T));}))",
];

/// Programs choose PowerPC's assembly language and intrinsics by these.
const POWERPC_MACROS: &str = "__powerpc__ __POWERPC__ __PPC__ __ppc__ __ALTIVEC__ __VEC__ __VSX__ \
    _ARCH_PPC _ARCH_PPCGR _ARCH_PPCSQ _ARCH_PWR4 _ARCH_PWR5 _ARCH_PWR5X _ARCH_PWR6 _ARCH_PWR7";

/// How to run clang.
#[derive(Clone, Copy)]
pub struct Clang<'a> {
    /// The directories of the system headers, which come before clang's own.
    pub include_dirs: &'a [PathBuf],
    /// Further flags, such as `-O2`.
    pub flags: &'a [OsString],
}

impl Clang<'_> {
    /// The IR of a C source. Diagnostics go to standard error.
    pub fn emit_ir(&self, source: &Source) -> Result<String, Error> {
        let mut output = self.run(source, &["-S", "-emit-llvm"])?;
        let rejects_main =
            |text: &[u8]| String::from_utf8_lossy(text).contains("parameter of 'main'");
        if !output.status.success() && rejects_main(&output.stderr) {
            output = self.run(source, &["-S", "-emit-llvm", &format!("-Dmain={SPE_MAIN}")])?;
        }
        let ir = conclude(source, output)?;
        // Before LLVM 15, a pointer's type named its target.
        let version = ir
            .rsplit_once("clang version ")
            .and_then(|(_, rest)| rest.split_once('.'));
        match version.map(|(major, _)| major.parse::<u32>()) {
            Some(Ok(..15)) => Err(Error::OldClang(program().display().to_string())),
            _ => Ok(ir),
        }
    }

    /// The text of a source after the preprocessor.
    pub fn preprocess(&self, source: &Source) -> Result<String, Error> {
        conclude(source, self.run(source, &["-E"])?)
    }

    /// The directories that `-I` names.
    pub(super) fn user_include_dirs(&self) -> Vec<PathBuf> {
        let dirs = self
            .flags
            .iter()
            .filter_map(|flag| flag.to_str()?.strip_prefix("-I"));
        dirs.map(PathBuf::from).collect()
    }

    /// Clang for the SPE, with no input and no action yet.
    pub fn command(&self) -> Command {
        self.command_for(Language::C)
    }

    fn command_for(&self, language: Language) -> Command {
        let mut command = Command::new(program());
        command.args(TARGET_FLAGS);
        if language == Language::Cxx {
            command.args(cxx::flags(self.include_dirs));
        }
        command.args(
            POWERPC_MACROS
                .split_whitespace()
                .map(|name| format!("-U{name}")),
        );
        command.args(io::stderr().is_terminal().then_some("-fcolor-diagnostics"));
        command.args(self.flags);
        for dir in self.include_dirs {
            command.arg("-isystem").arg(dir);
        }
        command
    }

    fn run(&self, source: &Source, action: &[&str]) -> Result<Output, Error> {
        let mut command = self.command_for(source.language);
        let language = match source.language {
            Language::C => "c",
            Language::Cxx => "c++",
            Language::Assembly | Language::AssemblyWithCpp => "assembler-with-cpp",
            Language::Ir => "ir",
        };
        command
            .args(action)
            .args(["-o", "-", "-x", language])
            .arg(source.path);
        capture(&mut command, source.piped.as_deref()).map_err(|cause| Error::NoClang {
            program: program().display().to_string(),
            cause,
        })
    }
}

/// The clang that the user has chosen, or the usual one.
pub fn program() -> OsString {
    let chosen = env::var_os("MOC_CLANG").filter(|name| !name.is_empty());
    chosen.unwrap_or_else(|| DEFAULT_PROGRAM.into())
}

fn capture(command: &mut Command, input: Option<&[u8]>) -> io::Result<Output> {
    let Some(input) = input else {
        return command.stdin(Stdio::inherit()).output();
    };
    let piped = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = piped.spawn()?;
    let pipe = child.stdin.take();
    thread::scope(|scope| {
        // If clang stops reading, its status tells why.
        scope.spawn(|| pipe.map(|mut pipe| pipe.write_all(input)));
        child.wait_with_output()
    })
}

fn conclude(source: &Source, output: Output) -> Result<String, Error> {
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    } else if source.language == Language::Cxx
        && cxx::header_dir().is_none()
        && String::from_utf8_lossy(&output.stderr).contains("file not found")
    {
        Err(Error::NoCxxHeaders(source.path.to_owned()))
    } else {
        Err(Error::Rejected {
            path: source.path.to_owned(),
            status: output.status,
        })
    }
}
