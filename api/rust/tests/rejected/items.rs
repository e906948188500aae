#![forbid(unsafe_code)]

use moc::{Any, Comm, Plain, Result, Sum};

#[derive(Clone, Copy, Plain)]
struct Fine(u8, [f64; 2]);

#[derive(Clone, Copy, Plain)] //~ `bool: Plain`
struct Flag(bool);

#[derive(Clone, Copy, Plain)] //~ Plain
struct Pointer(&'static u8);

#[derive(Clone, Copy, Plain)] //~ Plain
struct Niche(std::num::NonZeroU8);

#[derive(Clone, Copy, Plain)]
enum Choice { //~ only a struct
    Yes,
}

#[derive(Clone, Copy, Plain)]
union Either { //~ only a struct
    byte: u8,
    word: u32,
}

#[derive(Clone, Copy, Plain)]
struct Wrapper<T>(T);

fn a_generic_struct_of_bools(world: &Comm) -> Result {
    world.broadcast(&mut Wrapper(true), 0) //~ E0277
}

fn characters(world: &Comm) -> Result {
    world.broadcast(&mut ['a'], 0) //~ E0277
}

fn a_text(world: &Comm, text: &mut str) -> Result {
    world.broadcast(text, 0) //~ E0277
}

fn the_sum_of_structs(world: &Comm, item: &mut Fine) -> Result {
    world.all_reduce(item, Sum) //~ E0277
}

fn an_operator_for_other_items(world: &Comm) -> Result {
    world.all_reduce(&mut 1_u8, |a: u64, b: u64| a + b) //~ E0631
}

fn gather_into_other_items(world: &Comm) -> Result {
    world.all_gather(&1_u64, &mut [0_u8]) //~ E0271
}

fn send_to_any(world: &Comm) -> Result {
    world.send(&1, Any, 0) //~ E0277
}
