//! Reading the files that users edit, and keeping an output from replacing an input.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path};

use anyhow::{Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Opens a text file as UTF-8, whichever byte order mark an editor has given it.
pub fn open_text(path: &Path) -> io::Result<impl Read + use<>> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(decoder
        .utf8_passthru(true)
        .strip_bom(true)
        .build(File::open(path)?))
}

/// Whether writing to one path would replace what the other holds, by whatever links.
pub fn is_same(one: &Path, other: &Path) -> bool {
    match (fs::metadata(one), fs::metadata(other)) {
        (Ok(one), Ok(other)) => {
            one.is_file() && (one.dev(), one.ino()) == (other.dev(), other.ino())
        }
        (Err(_), Err(_)) => path::absolute(one).ok() == path::absolute(other).ok(),
        _ => false,
    }
}

/// Fails if `output`, which `option` names, is one of the `inputs`.
pub fn protect_inputs(option: &str, output: &Path, inputs: &[impl AsRef<Path>]) -> Result<()> {
    if output.exists() && inputs.iter().any(|input| is_same(output, input.as_ref())) {
        bail!(
            "{option} would overwrite {}, which is an input; name another file",
            output.display()
        );
    }
    Ok(())
}
