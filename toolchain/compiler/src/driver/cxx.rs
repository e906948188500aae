//! C++, whose standard library is LLVM's libc++.
//!
//! Its headers are those that the system has for clang. Its compiled part is an archive that is
//! checked in, and made by `make cxx-library` from the same version's source.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::clang::{self, Clang};
use super::kernel::Tree;
use super::{Error, Language, Source, model};
use crate::codegen::{Model, Options};
use crate::object::{Archive, Module, Place};

/// The archive's name, in `spu-kernel/`.
pub const FILE_NAME: &str = "libmoc-spu-c++.a";

/// They come before the program's own. Nothing is ever caught, and an SPE has one thread.
const FLAGS: [&str; 3] = [
    "-fignore-exceptions",
    "-fno-threadsafe-statics",
    "-nostdinc++",
];

/// The sources that are built, without `.cpp`, by their directory in LLVM's tree.
const SOURCES: [(&str, &str); 2] = [
    (
        "libcxx/src",
        "algorithm any bind call_once charconv chrono error_category exception functional hash ios \
         ios.instantiations iostream locale memory memory_resource new_handler new_helpers optional \
         random random_shuffle regex stdexcept string strstream system_error valarray variant vector \
         verbose_abort ryu/d2fixed ryu/d2s ryu/f2s",
    ),
    (
        "libcxxabi/src",
        "private_typeinfo stdlib_exception stdlib_new_delete stdlib_stdexcept stdlib_typeinfo \
         cxa_aux_runtime cxa_virtual abort_message",
    ),
];

const LIBRARY_FLAGS: &str = "-Os -std=c++23 -w -DNDEBUG -D_LIBCPP_BUILDING_LIBRARY \
    -D_LIBCXXABI_BUILDING_LIBRARY -D_LIBCXXABI_HAS_NO_THREADS -DLIBCXX_BUILDING_LIBCXXABI";

/// The flags with which clang reads C++. libc++'s headers must come before those of C, and after
/// the few that configure them, which are in `c++` below a directory of system headers.
pub(super) fn flags(include_dirs: &[PathBuf]) -> Vec<OsString> {
    let own = include_dirs.iter().map(|dir| dir.join("c++"));
    let dirs = own
        .chain(header_dir())
        .flat_map(|dir| ["-isystem".into(), dir.into()]);
    FLAGS.map(OsString::from).into_iter().chain(dirs).collect()
}

/// Where libc++'s headers are, if they are installed beside clang.
pub fn header_dir() -> Option<PathBuf> {
    let name = clang::program();
    let path = env::var_os("PATH").unwrap_or_default();
    let places = env::split_paths(&path).chain([PathBuf::new()]);
    let program = places.map(|dir| dir.join(&name)).find(|it| it.is_file())?;
    let dir = program
        .canonicalize()
        .ok()?
        .parent()?
        .parent()?
        .join("include/c++/v1");
    dir.join("__config").is_file().then_some(dir)
}

/// Whether an object uses anything that the library could define.
pub(super) fn is_used_by(module: &Module) -> bool {
    module.object.symbols().any(|(_, symbol)| {
        let is_cxx = ["_Z", "__cxa_", "__dynamic_cast"].map(|it| symbol.name.starts_with(it));
        symbol.place == Place::Undefined && is_cxx.contains(&true)
    })
}

/// Builds the library for both models, from LLVM's source tree and `spu-kernel/c++`.
pub fn build_library(tree: &Tree, llvm: &Path) -> Result<Archive, Error> {
    let upstream = SOURCES.iter().flat_map(|(dir, names)| {
        (names.split_whitespace()).map(move |name| llvm.join(format!("{dir}/{name}.cpp")))
    });
    let paths: Vec<_> = tree
        .files(["spu-kernel/c++"])?
        .into_iter()
        .chain(upstream)
        .collect();
    let mut flags: Vec<OsString> = LIBRARY_FLAGS.split_whitespace().map(Into::into).collect();
    for dir in ["libcxx/src", "libcxxabi/src", "libcxxabi/include"] {
        flags.extend(["-I".into(), llvm.join(dir).into()]);
    }
    flags.push(format!("-ffile-prefix-map={}=llvm", llvm.display()).into());
    let clang = Clang {
        include_dirs: &tree.include_dirs(),
        flags: &flags,
    };
    let (mut small, mut large) = (Vec::new(), Vec::new());
    for path in paths {
        // At `-Os` the models differ only after clang.
        let ir = clang.emit_ir(&Source::open(&path, Language::Cxx)?)?;
        for (model, members) in [(Model::Small, &mut small), (Model::Large, &mut large)] {
            let mut object = super::compile_ir(&path, &ir, Options::for_cxx(model))?;
            model::mark(&mut object, model);
            super::kernel::weaken(&mut object);
            members.push(super::kernel::member(&path, model, object));
        }
    }
    small.extend(large);
    Ok(Archive { members: small })
}
