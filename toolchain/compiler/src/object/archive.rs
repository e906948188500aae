//! Archives of objects, in the format of GNU `ar`.

use ::object::archive::{MAGIC, THIN_MAGIC};
use ::object::read::archive::ArchiveFile;

use super::{Object, ReadError};

const MEMBER_HEADER_SIZE: usize = 60;

/// An object, and the name of the file or member that it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    pub name: String,
    pub object: Object,
}

/// A library: objects that are linked only if they define something that is needed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Archive {
    pub members: Vec<Module>,
}

impl Archive {
    /// Whether `data` starts like an archive.
    pub fn is_archive(data: &[u8]) -> bool {
        data.starts_with(&MAGIC) || data.starts_with(&THIN_MAGIC)
    }

    /// The archive in `data`. It needs no index, so any machine's `ar` can have made it.
    pub fn from_bytes(data: &[u8]) -> Result<Archive, ReadError> {
        let file = ArchiveFile::parse(data)?;
        if file.is_thin() {
            return Err(ReadError::ThinArchive);
        }
        let mut members = Vec::new();
        for member in file.members() {
            let member = member?;
            let name = String::from_utf8_lossy(member.name()).into_owned();
            match Object::from_elf(member.data(data)?) {
                Ok(object) => members.push(Module { name, object }),
                Err(error) => {
                    let cause = Box::new(error);
                    return Err(ReadError::Member { name, cause });
                }
            }
        }
        Ok(Archive { members })
    }

    /// The archive as a file, with an index for GNU ld. It holds no dates and no owners, so the
    /// same members always give the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut long_names = String::new();
        let mut bodies = Vec::new();
        let mut exports = Vec::new();
        for Module { name, object } in &self.members {
            let exported = object.symbols().filter(|(_, symbol)| symbol.is_exported());
            exports.extend(exported.map(|(_, symbol)| (&symbol.name, bodies.len())));
            let reference = format!("/{}", long_names.len());
            long_names += &format!("{name}/\n");
            append_member(&mut bodies, &reference, &object.to_elf());
        }

        let index_size = 4 + exports.iter().map(|e| 4 + e.0.len() + 1).sum::<usize>();
        let padded = |size: usize| MEMBER_HEADER_SIZE + size.next_multiple_of(2);
        let first_body = MAGIC.len() + padded(index_size) + padded(long_names.len());
        let mut index = (exports.len() as u32).to_be_bytes().to_vec();
        for (_, offset) in &exports {
            index.extend(((first_body + offset) as u32).to_be_bytes());
        }
        for (name, _) in &exports {
            index.extend(name.bytes().chain([0]));
        }

        let mut file = MAGIC.to_vec();
        append_member(&mut file, "/", &index);
        append_member(&mut file, "//", long_names.as_bytes());
        file.extend(bodies);
        file
    }
}

fn append_member(file: &mut Vec<u8>, name: &str, body: &[u8]) {
    let (date, user, group, mode, size) = (0, 0, 0, 644, body.len());
    file.extend(format!("{name:<16}{date:<12}{user:<6}{group:<6}{mode:<8}{size:<10}`\n").bytes());
    file.extend(body);
    file.resize(file.len().next_multiple_of(2), b'\n');
}
