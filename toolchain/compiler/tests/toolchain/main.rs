//! The assembler, the object files and the linker.

mod assembler;
mod fuzz;
mod gnu;
mod linker;

use moc_compiler::assemble::assemble;
use moc_compiler::link::{self, LinkError};
use moc_compiler::object::{Archive, Executable, Module, Object};

/// Every form of instruction, expression and directive, in a program that links by itself.
const SYNTAX: &str = include_str!("syntax.s");

fn module(name: &str, text: &str) -> Module {
    let object = assemble(text).unwrap_or_else(|error| panic!("{name}: {error}"));
    Module {
        name: name.to_owned(),
        object,
    }
}

fn link_objects(objects: Vec<Module>, archives: Vec<Archive>) -> Result<Executable, LinkError> {
    link::link(objects, archives, &link::Options::default())
}

fn link_alone(object: Object) -> Result<Executable, LinkError> {
    link_objects(
        vec![Module {
            name: "alone.o".to_owned(),
            object,
        }],
        Vec::new(),
    )
}

fn bytes_of<'a>(object: &'a Object, name: &str) -> &'a [u8] {
    let section = object.sections().find(|(_, section)| section.name == name);
    &section
        .unwrap_or_else(|| panic!("there is no section {name}"))
        .1
        .bytes
}

fn words_of(object: &Object, name: &str) -> Vec<u32> {
    let (words, _) = bytes_of(object, name).as_chunks();
    words.iter().copied().map(u32::from_be_bytes).collect()
}
