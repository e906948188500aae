//! C and C++ to LLVM IR.
//!
//! Clang has no SPU target. 32-bit PowerPC has the same data layout and the `vector` keyword, so
//! clang compiles for that, with the SPU's predefined macros in the place of PowerPC's.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::{env, fs, thread};

use super::entry::SPE_MAIN;
use super::{Error, Language, Source, cxx, dialect, sdk};

const DEFAULT_PROGRAM: &str = "clang-19";

const EMIT_IR: [&str; 2] = ["-S", "-emit-llvm"];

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
    "-D__EA32__",
    "-D__spu_vector__=__vector_size__(16)",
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
        let mut output = self.run(source, &EMIT_IR)?;
        if rejects_main(&output) {
            output = self.run(
                source,
                &[EMIT_IR[0], EMIT_IR[1], &format!("-Dmain={SPE_MAIN}")],
            )?;
        }
        // A pipe cannot be read again.
        let reread = || source.path.is_file().then(|| fs::read(source.path).ok())?;
        let text = source.piped.clone().or_else(reread);
        if !output.status.success()
            || [&text.unwrap_or_default(), &output.stderr]
                .into_iter()
                .any(|it| dialect::may_be_in(it))
        {
            output = self.run_respelt(source)?.unwrap_or(output);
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

    /// Compiles a source with spu-gcc's [`dialect`] respelt, if it has any of that.
    fn run_respelt(&self, source: &Source) -> Result<Option<Output>, Error> {
        let preprocessed = self.run(source, &["-E"])?;
        let Some(original) = String::from_utf8(preprocessed.stdout)
            .ok()
            .filter(|_| preprocessed.status.success())
        else {
            return Ok(None);
        };
        let compile = |text: &str, flags: &[&str]| {
            let language = if source.language == Language::Cxx {
                "c++-cpp-output"
            } else {
                "cpp-output"
            };
            let mut command = self.command_for(source.language, source.is_for_spu_gcc);
            command.args(flags).args(["-o", "-", "-x", language, "-"]);
            capture(&mut command, Some(text.as_bytes()))
        };
        let (mut text, mut is_main_refused) = (dialect::respell_declarations(&original), false);
        loop {
            let checked = compile(
                &text,
                &[&dialect::DIAGNOSTIC_FLAGS[..], &["-fsyntax-only"]].concat(),
            )?;
            is_main_refused |= rejects_main(&checked);
            let respelt =
                dialect::respell_elements(&text, &String::from_utf8_lossy(&checked.stderr));
            if std::mem::replace(&mut text, respelt) == text {
                break;
            }
        }
        match (text == original, is_main_refused) {
            (true, _) => Ok(None),
            (_, true) => compile(&dialect::rename(&text, "main", SPE_MAIN), &EMIT_IR).map(Some),
            (_, false) => compile(&text, &EMIT_IR).map(Some),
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
        self.command_for(Language::C, false)
    }

    fn command_for(&self, language: Language, is_for_spu_gcc: bool) -> Command {
        let mut command = Command::new(program());
        command.args(TARGET_FLAGS);
        if is_for_spu_gcc {
            command.args(sdk::default_flags(language));
        }
        if language == Language::Cxx {
            command.args(cxx::flags(self.include_dirs));
        } else {
            // As in spu-gcc, only C has it. To libc++ it is an ordinary name.
            command.arg("-D__ea=__attribute__((__address_space__(1)))");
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
        let mut command = self.command_for(source.language, source.is_for_spu_gcc);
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
        capture(&mut command, source.piped.as_deref())
    }
}

/// The clang that the user has chosen, or the usual one.
pub fn program() -> OsString {
    let chosen = env::var_os("MOC_CLANG").filter(|name| !name.is_empty());
    chosen.unwrap_or_else(|| DEFAULT_PROGRAM.into())
}

fn rejects_main(output: &Output) -> bool {
    !output.status.success()
        && String::from_utf8_lossy(&output.stderr).contains("parameter of 'main'")
}

fn capture(command: &mut Command, input: Option<&[u8]>) -> Result<Output, Error> {
    communicate(command, input).map_err(|cause| Error::NoClang {
        program: program().display().to_string(),
        cause,
    })
}

fn communicate(command: &mut Command, input: Option<&[u8]>) -> io::Result<Output> {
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
