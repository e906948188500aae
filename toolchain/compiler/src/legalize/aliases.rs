//! Carries `restrict` and LLVM's alias scopes to legal IR, as classes of accesses.
//!
//! A class is a set of `restrict` parameters, or a set of scopes of one domain. A function has bits
//! for 64 classes; an access whose class has none is simply not known to be apart from anything.

use std::collections::HashMap;

use super::provenance::{Provenance, Restricts, Root};
use crate::codegen::Flow;
use crate::ir::legal::{self, Aliasing, BlockId, Classes};
use crate::ir::llvm::{Attributes, Function, Label, Module, Node, Op, Operand, Scope};

#[derive(PartialEq)]
enum Class<'a> {
    Restricts(Restricts),
    Scopes(&'a [Scope]),
}

/// What is known about the accesses of one function.
pub struct Aliases<'a> {
    source: &'a Module,
    provenance: Provenance,
    /// In the order of their bits.
    classes: Vec<Class<'a>>,
    /// The classes that each list of scopes excludes, as far as that has been asked.
    excluded: HashMap<Option<Node>, Classes>,
    /// The blocks that declare scopes, each with the classes that begin anew there.
    declarations: Vec<(BlockId, Classes)>,
}

impl<'a> Aliases<'a> {
    pub fn none(source: &'a Module) -> Self {
        Self {
            source,
            provenance: Provenance::default(),
            classes: Vec::new(),
            excluded: HashMap::new(),
            declarations: Vec::new(),
        }
    }

    /// `order` has the reachable blocks, in reverse postorder.
    pub fn find(source: &'a Module, function: &Function, order: &[Label]) -> Self {
        let mut this = Self::none(source);
        this.provenance = Provenance::find(function, order);
        for instruction in order
            .iter()
            .flat_map(|&label| &function.blocks[label].instructions)
        {
            if let Op::Load(pointer) | Op::Store(_, pointer) = &instruction.op {
                for class in this.classes_of(&pointer.value, &instruction.attributes) {
                    if this.classes.len() < u64::BITS as usize && !this.classes.contains(&class) {
                        this.classes.push(class);
                    }
                }
            }
        }
        this
    }

    /// The one variable or parameter on which `pointer` is based, and the classes of an access to it.
    pub fn of(
        &mut self,
        pointer: &Operand,
        attributes: &Attributes,
    ) -> (Option<Operand>, Aliasing) {
        let bases = self.provenance.of(pointer);
        let object = match bases.root {
            _ if bases.restricts != 0 => None,
            Root::Global(symbol) => Some(Operand::Global(symbol)),
            Root::Local(local) => Some(Operand::Local(local)),
            _ => None,
        };
        let own = self.classes_of(pointer, attributes);
        let behind = self.provenance.restricts_behind(bases);
        let other_restricts =
            self.select(|class| matches!(class, Class::Restricts(set) if set & behind == 0));
        let aliasing = Aliasing {
            within: self.select(|class| own.contains(class)),
            outside: other_restricts | self.excluded_by(attributes.excluded_scopes),
            ..Aliasing::UNKNOWN
        };
        (object, aliasing)
    }

    /// Takes note of a declaration of scopes in `block`.
    pub fn declare(&mut self, block: BlockId, attributes: &Attributes) {
        let declared = self.list(attributes.scopes);
        let is_declared = |scope| attributes.scopes.is_none() || declared.contains(scope);
        let classes =
            self.select(|class| matches!(class, Class::Scopes(set) if set.iter().any(is_declared)));
        self.declarations
            .extend((!classes.is_empty()).then_some((block, classes)));
    }

    /// The classes that begin anew in each iteration of some innermost loop of the lowered function.
    pub fn renewed(&self, function: &legal::Function) -> Classes {
        if self.declarations.is_empty() {
            return Classes::empty();
        }
        let flow = Flow::of_legal(function);
        let mut has_inner_loop = function.blocks.filled(false);
        for outer in flow.order.iter().filter_map(|&id| flow.loops(id).nth(1)) {
            has_inner_loop[outer] = true;
        }
        let is_innermost = |block| flow.header[block].is_some_and(|header| !has_inner_loop[header]);
        let renewed = self
            .declarations
            .iter()
            .filter(|&&(block, _)| is_innermost(block));
        renewed.map(|&(_, classes)| classes).collect()
    }

    fn classes_of(&self, pointer: &Operand, attributes: &Attributes) -> Vec<Class<'a>> {
        let bases = self.provenance.of(pointer);
        let is_restrict = bases.restricts != 0 && bases.root == Root::None;
        let domains = self
            .list(attributes.scopes)
            .chunk_by(|a, b| a.domain == b.domain);
        let restricts = is_restrict.then_some(Class::Restricts(bases.restricts));
        restricts
            .into_iter()
            .chain(domains.map(Class::Scopes))
            .collect()
    }

    fn excluded_by(&mut self, list: Option<Node>) -> Classes {
        if let Some(&classes) = self.excluded.get(&list) {
            return classes;
        }
        let scopes = self.list(list);
        let is_listed = |scope| scopes.binary_search(scope).is_ok();
        let classes =
            self.select(|class| matches!(class, Class::Scopes(set) if set.iter().all(is_listed)));
        *self.excluded.entry(list).or_insert(classes)
    }

    fn list(&self, list: Option<Node>) -> &'a [Scope] {
        list.map_or(&[], |list| &self.source.scope_lists[&list])
    }

    fn select(&self, is_wanted: impl Fn(&Class<'a>) -> bool) -> Classes {
        let wanted = (self.classes.iter().zip(0..)).filter(|(class, _)| is_wanted(class));
        wanted
            .map(|(_, bit)| Classes::from_bits_retain(1 << bit))
            .collect()
    }
}
