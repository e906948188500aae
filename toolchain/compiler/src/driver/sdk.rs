//! The SPU's side of the libraries of IBM's SDK, and what spu-gcc's own had. The archive is checked
//! in, and made by `make sdk-library` from `toolchain/sdk`.

use std::ffi::OsString;

use super::clang::Clang;
use super::kernel::{self, Tree};
use super::{Error, Language, Source, model};
use crate::codegen::{Model, Options};
use crate::object::Archive;

/// The archive's name, in `spu-kernel/`.
pub const FILE_NAME: &str = "libmoc-spu-sdk.a";

const INCLUDE_DIRS: [&str; 2] = ["toolchain/sdk/include", "toolchain/sdk/spu/include"];
const MEMBER_DIRS: [&str; 2] = ["toolchain/sdk/lib", "toolchain/sdk/spu/lib"];

/// What spu-gcc and spu-g++ assume of a source, unless they are told otherwise.
pub(super) fn default_flags(language: Language) -> &'static [&'static str] {
    match language {
        Language::Cxx => &[
            "-std=gnu++14",
            "-fno-strict-aliasing",
            "-fno-strict-return",
            "-Wno-narrowing",
            "-Wno-reserved-user-defined-literal",
            "-Wno-address-of-temporary",
            "-Wno-unknown-warning-option",
        ],
        _ => &[
            "-fgnu89-inline",
            "-fcommon",
            "-fno-strict-aliasing",
            "-Wno-unknown-warning-option",
        ],
    }
}

/// A hash of the library's own sources. A newer compiler leaves the archive as good as it was.
pub fn fingerprint(tree: &Tree) -> Result<[u8; 16], Error> {
    tree.hash(&tree.files(INCLUDE_DIRS.into_iter().chain(MEMBER_DIRS))?)
}

/// Builds the library for both models.
pub fn build_library(tree: &Tree) -> Result<Archive, Error> {
    let mut include_dirs = tree.include_dirs();
    include_dirs.extend(INCLUDE_DIRS.map(|dir| tree.0.join(dir)));
    let mut members = Vec::new();
    for model in [Model::Small, Model::Large] {
        let large = model::LARGE_FLAGS
            .into_iter()
            .filter(|_| model == Model::Large);
        let flags = [
            "-O2",
            "-Wall",
            "-Wextra",
            "-fno-builtin",
            "-fno-strict-aliasing",
        ]
        .into_iter()
        .chain(large);
        let clang = Clang {
            include_dirs: &include_dirs,
            flags: &Vec::from_iter(flags.map(OsString::from)),
        };
        for path in tree.files(MEMBER_DIRS)? {
            let Some(language) = Language::of(&path) else {
                continue;
            };
            let source = Source {
                options: Options {
                    model,
                    keeps_variables: true,
                    ..Options::default()
                },
                ..Source::open(&path, language)?
            };
            let mut object = source.compile(&clang)?;
            kernel::weaken(&mut object);
            members.push(kernel::member(&path, model, object));
        }
    }
    members.push(kernel::fingerprint_member(fingerprint(tree)?));
    Ok(Archive { members })
}
