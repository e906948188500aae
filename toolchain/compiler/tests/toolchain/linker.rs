//! What the linker keeps, which definition it chooses, and what it says when it cannot.

use moc_compiler::object::{Archive, Executable, Module};

use crate::{link_objects, module, words_of};

/// A global function in a section of its own.
fn function(name: &str, body: &str) -> String {
    format!(".section .text.{name}\n.global {name}\n{name}: {body}\n.size {name}, . - {name}\n")
}

fn start(body: &str) -> Module {
    module("start.o", &function("_start", body))
}

fn archive(members: Vec<Module>) -> Archive {
    Archive::from_bytes(&Archive { members }.to_bytes()).unwrap()
}

fn size_of(program: &Executable, name: &str) -> u32 {
    program.contents[program.contents.find_symbol(name).unwrap()].size
}

fn failure(objects: Vec<Module>) -> String {
    link_objects(objects, Vec::new()).unwrap_err().to_string()
}

#[test]
fn what_is_unused_is_dropped_with_its_references() {
    let library = module(
        "a.o",
        &(function("used", "nop") + &function("unused", "br nowhere")),
    );
    let program = link_objects(vec![start("br used"), library], Vec::new()).unwrap();
    assert!(program.address_of("used").is_some() && program.address_of("unused").is_none());
}

#[test]
fn archives_satisfy_each_other_in_any_order() {
    let first = archive(vec![module(
        "a member with a long name.o",
        &function("g", "nop"),
    )]);
    let second = archive(vec![module("f.o", &function("f", "br g"))]);
    let program = link_objects(vec![start("br f")], vec![first, second]).unwrap();
    assert!(program.address_of("g").is_some());
}

#[test]
fn a_weak_definition_yields_and_a_weak_reference_is_null() {
    let weak = function("send", "nop") + ".weak send\n" + &function("other", "nop");
    let objects = vec![
        start("br send ; br other ; .long maybe ; .weak maybe"),
        module("mine.o", &function("send", "nop ; nop")),
    ];
    let program = link_objects(objects, vec![archive(vec![module("w.o", &weak)])]).unwrap();
    assert_eq!(size_of(&program, "send"), 8);
    assert_eq!(words_of(&program.contents, ".text")[2], 0);
}

#[test]
fn common_symbols_merge_to_the_largest() {
    let objects = vec![
        start("ila $3, x ; .comm x, 4"),
        module("b.o", ".comm x, 48, 128"),
    ];
    let program = link_objects(objects, Vec::new()).unwrap();
    assert_eq!(
        (
            size_of(&program, "x"),
            program.address_of("x").unwrap() % 128
        ),
        (48, 0)
    );
}

#[test]
fn constructors_are_ordered_by_priority() {
    let tables = "
        .section .init_array ; .long 3
        .section .init_array.00200 ; .long 2
        .section .init_array.101 ; .long 1";
    let program = link_objects(vec![start("nop"), module("c.o", tables)], Vec::new()).unwrap();
    assert_eq!(words_of(&program.contents, ".init_array")[..3], [1, 2, 3]);
}

#[test]
fn a_program_too_large_is_told_by_how_much() {
    let program = |size| vec![start(&format!("ila $3, big ; .lcomm big, {size}"))];
    let most = 256 * 1024 - 4096 - 128 - 16;
    assert!(link_objects(program(most), Vec::new()).is_ok());
    let message = failure(program(most + 160));
    assert!(
        message.starts_with("the program is 160 bytes too large"),
        "{message}"
    );
    assert!(
        message.contains(&format!("`big` {}", most + 160)),
        "{message}"
    );
}

#[test]
fn failures_name_the_symbol_and_the_file() {
    assert_eq!(
        failure(vec![start("br f")]),
        "undefined symbol `f`, used by _start in start.o"
    );
    assert_eq!(
        failure(vec![start("br main")]),
        "the program has no `main` function"
    );
    assert_eq!(
        failure(vec![
            start("nop"),
            module("b.o", &function("_start", "nop"))
        ]),
        "`_start` is defined twice: in start.o and in b.o"
    );
    let far = failure(vec![
        start("ai $3, $3, x"),
        module("x.o", ".global x ; x = 512"),
    ]);
    assert!(
        far.starts_with("cannot reach `x`, used by _start in start.o: 512"),
        "{far}"
    );
}
