//! Keeping the two code models apart.
//!
//! An object of the large model has an empty section that says so. Any other code would take a far
//! pointer for a local one, so a program's objects must all agree.

use super::Error;
use crate::codegen::Model;
use crate::object::{Module, Object, Section, SectionKind};

const MARKER: &str = ".moc.large";

/// What clang is told. A strip pays for each of its accesses at the end of a line, and pipelining
/// does the work of unrolling in less space.
pub(super) const LARGE_FLAGS: [&str; 4] = [
    "-D__MOC_LARGE__",
    "-fno-unroll-loops",
    "-mllvm",
    "-force-vector-interleave=1",
];

pub(super) fn mark(object: &mut Object, model: Model) {
    if model == Model::Large {
        object.add_section(Section::new(MARKER, SectionKind::Other, 1));
    }
}

pub(super) fn of(module: &Module) -> Model {
    match module.object.sections().any(|(_, it)| it.name == MARKER) {
        true => Model::Large,
        false => Model::Small,
    }
}

/// The one model of all `modules` that have code, and of the command line if that names one.
pub(super) fn common<'a>(
    asked: Option<Model>,
    modules: impl Iterator<Item = &'a Module>,
) -> Result<Model, Error> {
    let has_code = |module: &&Module| {
        let mut sections = module.object.sections();
        sections.any(|(_, it)| it.kind == SectionKind::Text && it.size() > 0)
    };
    let mut first = asked.map(|model| (model, "the command line"));
    for module in modules.filter(has_code) {
        let this = (of(module), module.name.as_str());
        let (large, small) = match *first.get_or_insert(this) {
            (model, _) if model == this.0 => continue,
            (Model::Large, name) => (name, this.1),
            (Model::Small, name) => (this.1, name),
        };
        return Err(Error::MixedModels {
            large: large.to_owned(),
            small: small.to_owned(),
        });
    }
    Ok(first.map_or(Model::Small, |(model, _)| model))
}
