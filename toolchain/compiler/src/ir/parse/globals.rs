//! The top level of a module: variables, aliases and functions.

use super::{Names, Parser, Token, lexer, unexpected};
use crate::ir::legal::{Binding, SymbolId};
use crate::ir::llvm::{
    Argument, Attributes, Block, Flags, Function, Global, GlobalKind, Label, Operand, Typed,
};
use crate::ir::{Error, Id, Result, Table};

impl Parser<'_> {
    pub(super) fn declarations(&mut self) -> Result<()> {
        loop {
            match self.next() {
                Token::End => break,
                Token::Global(name) => {
                    let id = self.global_id(name);
                    self.variable(id)
                        .map_err(|error| error.within("variable", name))?;
                }
                Token::Word("declare") => self.function(false)?,
                Token::Word("define") => self.function(true)?,
                Token::Word("module") => {
                    self.expect(Token::Word("asm"))?;
                    let line = self.text()?;
                    self.module.assembly.extend([&line, "\n"]);
                }
                Token::Word("target") if self.is_native => self.skip_line(),
                Token::Word("target") if self.accept(Token::Word("datalayout")) => {
                    self.expect_mark('=')?;
                    check_layout(&self.text()?)?;
                }
                Token::Word("target" | "source_filename" | "attributes" | "uselistorder")
                | Token::Local(_)
                | Token::Metadata(_)
                | Token::Mark('^') => self.skip_line(),
                Token::Word(comdat) if comdat.starts_with('$') => self.skip_line(),
                found => return Err(unexpected("a declaration", found)),
            }
        }
        let is_unknown = |global: &&Global| matches!(global.kind, GlobalKind::Unknown);
        match self.module.globals.values().find(is_unknown) {
            Some(Global { name, line, .. }) => {
                Err(Error::new(format!("`@{name}` is never declared")).at_line(*line))
            }
            None => Ok(()),
        }
    }

    pub(super) fn global_id(&mut self, name: &str) -> SymbolId {
        let name = lexer::unescape_text(name);
        // A leading byte of 1 asks for the name without the target's prefix, and ELF has none.
        let name = name.strip_prefix('\u{1}').unwrap_or(&name);
        if let Some(&id) = self.global_ids.get(name) {
            return id;
        }
        let id = self.module.globals.push(Global {
            name: name.to_owned(),
            line: self.line_of_previous(),
            uses: 0,
            binding: Binding::Global,
            attributes: Attributes::default(),
            // An intrinsic needs no declaration.
            kind: if name.starts_with("llvm.") {
                GlobalKind::Function(None)
            } else {
                GlobalKind::Unknown
            },
        });
        self.global_ids.insert(name.to_owned(), id);
        id
    }

    fn declare(
        &mut self,
        id: SymbolId,
        line: u32,
        attributes: Attributes,
        kind: GlobalKind,
    ) -> Result<()> {
        let defines = |kind: &GlobalKind| match kind {
            GlobalKind::Unknown => false,
            GlobalKind::Function(body) => body.is_some(),
            GlobalKind::Variable { initializer, .. } => initializer.is_some(),
            GlobalKind::Alias(_) => true,
        };
        let global = &mut self.module.globals[id];
        // With `__asm__("name")`, one symbol can be both declared and defined.
        match (defines(&global.kind), defines(&kind)) {
            (true, true) => return Err(Error::new(format!("`@{}` is defined twice", global.name))),
            (true, false) => return Ok(()),
            (false, _) => {}
        }
        global.binding = if attributes.flags.contains(Flags::LOCAL) {
            Binding::Local
        } else if attributes.flags.contains(Flags::WEAK) {
            Binding::Weak
        } else {
            Binding::Global
        };
        (global.line, global.attributes, global.kind) = (line, attributes, kind);
        Ok(())
    }

    fn variable(&mut self, id: SymbolId) -> Result<()> {
        let line = self.line();
        let mut attributes = Attributes::default();
        self.expect_mark('=')?;
        let is_kind = |word: &str| matches!(word, "global" | "constant" | "alias" | "ifunc");
        self.attributes_until(&mut attributes, is_kind)?;
        let kind = match self.word("`global` or `constant`")? {
            "ifunc" => return Err(Error::unsupported("an indirect function")),
            "alias" => {
                self.ty()?;
                if self.peek() == Token::Mark('(') {
                    self.skip_balanced()?;
                }
                self.expect_mark(',')?;
                // LLVM leaves out the type before a constant expression.
                self.accept(Token::Word("ptr"));
                GlobalKind::Alias(self.operand_of(crate::ir::Type::WORD)?)
            }
            keyword => {
                let ty = self.ty()?;
                let mut initializer = None;
                if !attributes.flags.contains(Flags::EXTERNAL) {
                    initializer = Some(self.operand_of(ty.clone())?.value);
                }
                initializer.take_if(|_| attributes.flags.contains(Flags::COPY));
                GlobalKind::Variable {
                    ty,
                    writable: keyword == "global",
                    initializer,
                }
            }
        };
        self.trailing_attributes(&mut attributes)?;
        self.declare(id, line, attributes, kind)
    }

    fn function(&mut self, has_body: bool) -> Result<()> {
        let line = self.line();
        while matches!(self.peek(), Token::Metadata(_)) {
            self.next();
        }
        let mut result_attributes = Attributes::default();
        self.attributes_before_type(&mut result_attributes)?;
        let result = self.ty()?;
        let name = match self.next() {
            Token::Global(name) => name,
            found => return Err(unexpected("the name of a function", found)),
        };
        let id = self.global_id(name);
        let mut attributes = Attributes {
            flags: result_attributes.flags,
            ..Attributes::default()
        };
        let mut read_rest = |parser: &mut Self| {
            (parser.locals, parser.labels) = (Names::default(), Names::default());
            let (params, unnamed) = parser.parameters()?;
            parser.trailing_attributes(&mut attributes)?;
            let blocks = if has_body {
                Some(parser.blocks(id, unnamed)?)
            } else {
                None
            };
            Ok((params, blocks))
        };
        let (params, blocks) =
            read_rest(self).map_err(|error: Error| error.within("function", name))?;
        let body = blocks
            .filter(|_| !attributes.flags.contains(Flags::COPY))
            .map(|blocks| {
                let local_count = self.locals.0.len();
                Function {
                    params,
                    result,
                    result_attributes,
                    local_count,
                    blocks,
                }
            });
        self.declare(id, line, attributes, GlobalKind::Function(body))
    }

    /// The parameters, and how many of them have numbers for names.
    fn parameters(&mut self) -> Result<(Vec<Argument>, u32)> {
        let mut unnamed = 0;
        self.expect_mark('(')?;
        let params = self.list(')', |parser| {
            if parser.accept(Token::Word("...")) {
                return Ok(None);
            }
            let ty = parser.ty()?;
            let mut attributes = Attributes::default();
            parser.attributes_before_value(&mut attributes)?;
            let number = unnamed.to_string();
            let mut name = number.as_str();
            if let Token::Local(given) = parser.peek() {
                parser.next();
                name = given;
            }
            unnamed += u32::from(name == number);
            let value = Operand::Local(parser.locals.id(name));
            Ok(Some(Argument {
                operand: Typed { ty, value },
                attributes,
            }))
        })?;
        Ok((params.into_iter().flatten().collect(), unnamed))
    }

    /// The body of a function, after its opening brace. An entry without a label has a number.
    fn blocks(&mut self, function: SymbolId, entry_number: u32) -> Result<Table<Label, Block>> {
        let mut blocks: Vec<Option<Block>> = Vec::new();
        loop {
            let label = match self.peek() {
                Token::Label(name) => {
                    self.next();
                    self.labels.id(name)
                }
                _ if blocks.is_empty() => self.labels.id(&entry_number.to_string()),
                _ if self.accept_mark('}') => break,
                _ => return Err(unexpected("a label or '}'", self.next())),
            };
            let block = self.block(function)?;
            blocks.resize_with(self.labels.0.len(), || None);
            if blocks[label.index()].replace(block).is_some() {
                return Err(Error::new("two blocks have the same label"));
            }
        }
        let missing = self
            .labels
            .0
            .iter()
            .filter(|(_, label)| blocks[label.index()].is_none());
        match missing.min() {
            Some((name, _)) => Err(Error::new(format!("no block has the label `{name}`"))),
            None => Ok(blocks.into_iter().flatten().collect()),
        }
    }
}

fn check_layout(layout: &str) -> Result<()> {
    let has = |prefix| layout.split('-').any(|field| field.starts_with(prefix));
    if has("E") && has("p:32:") {
        return Ok(());
    }
    Err(Error::new(format!(
        "the data layout \"{layout}\" is not big-endian with 32-bit pointers; \
         make the IR for the target powerpc-unknown-elf"
    )))
}
