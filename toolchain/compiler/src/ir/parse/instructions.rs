//! Instructions. Those that can also be constant expressions are read by the same code.

use smallvec::smallvec;

use super::{Parser, Token, constants, types, unexpected};
use crate::ir::legal::SymbolId;
use crate::ir::llvm::{
    Argument, Attributes, BinaryOp, Block, CastOp, DECLARE_SCOPES, Flags, Instruction, Label,
    Local, Op, Operand, Phi, Typed,
};
use crate::ir::{Error, Result, Type};

impl<'a> Parser<'a> {
    /// Instructions up to and including a terminator.
    pub(super) fn block(&mut self, function: SymbolId) -> Result<Block> {
        let mut block = Block::default();
        loop {
            let mut result = None;
            match self.peek() {
                Token::Hash(_) => {
                    self.next();
                    self.skip_line();
                    continue;
                }
                Token::Local(name) => {
                    self.next();
                    self.expect_mark('=')?;
                    result = Some(self.locals.id(name));
                }
                _ => {}
            }
            let keyword = self.word("an instruction")?;
            if let ("phi", Some(result)) = (keyword, result) {
                block.phis.push(self.phi(result)?);
                continue;
            }
            let mut instruction = self.instruction(keyword, function)?;
            instruction.result = result;
            self.trailing_attributes(&mut instruction.attributes)?;
            let is_last = instruction.op.successors().is_some();
            block.instructions.push(instruction);
            if is_last {
                return Ok(block);
            }
        }
    }

    fn phi(&mut self, result: Local) -> Result<Phi> {
        self.attributes_before_type(&mut Attributes::default())?;
        let ty = self.ty()?;
        let mut incoming = Vec::new();
        while self.accept_mark('[') {
            let value = self.operand_of(ty.clone())?.value;
            self.expect_mark(',')?;
            let name = self.label_name()?;
            incoming.push((self.labels.id(name), value));
            self.expect_mark(']')?;
            self.accept_mark(',');
        }
        self.skip_line();
        incoming.sort_by_key(|(label, _)| *label);
        Ok(Phi {
            result,
            ty,
            incoming,
        })
    }

    fn instruction(&mut self, keyword: &str, function: SymbolId) -> Result<Instruction> {
        let line = self.line_of_previous();
        let mut attributes = Attributes::default();
        let (ty, op) = match keyword {
            "tail" | "musttail" | "notail" | "call" => {
                attributes
                    .flags
                    .set(Flags::TAIL, matches!(keyword, "tail" | "musttail"));
                self.call(&mut attributes)?
            }
            "alloca" | "load" | "store" | "cmpxchg" | "atomicrmw" => {
                self.memory_operation(keyword, &mut attributes)?
            }
            "fence" => (Type::Void, Op::Fence),
            "ret" | "br" | "switch" | "indirectbr" | "unreachable" => {
                (Type::Void, self.terminator(keyword, function)?)
            }
            "invoke" | "landingpad" | "resume" => {
                return Err(Error::unsupported(format_args!(
                    "exception handling (`{keyword}`)"
                )));
            }
            "callbr" => return Err(Error::unsupported("`asm goto`")),
            "va_arg" => {
                return Err(Error::unsupported(
                    "`__builtin_va_arg` (use `va_arg` of <stdarg.h>)",
                ));
            }
            _ => return self.expression(keyword, false),
        };
        Ok(Instruction {
            result: None,
            ty,
            op,
            attributes,
            line,
        })
    }

    /// A computation without side effects. As a constant it has parentheses and repeats its types.
    pub(super) fn expression(&mut self, keyword: &str, constant: bool) -> Result<Instruction> {
        let line = self.line_of_previous();
        let mut attributes = Attributes::default();
        let predicate = match keyword {
            "icmp" | "fcmp" => Some(self.predicate(&mut attributes, keyword == "fcmp")?),
            _ => None,
        };
        if constant {
            while let Token::Word(flag) = self.peek() {
                self.next();
                if flag == "inrange" {
                    self.skip_balanced()?;
                }
            }
            self.expect_mark('(')?;
        } else {
            self.attributes_before_type(&mut attributes)?;
        }
        let pair = |parser: &mut Self| -> Result<(Typed, Typed)> {
            let first = parser.typed()?;
            parser.expect_mark(',')?;
            let ty = if constant {
                parser.ty()?
            } else {
                first.ty.clone()
            };
            Ok((first, parser.operand_of(ty)?))
        };
        let (ty, op) = if let Some(predicate) = predicate {
            let (a, b) = pair(self)?;
            (a.ty.with_scalar(Type::BOOL), Op::Compare(predicate, a, b))
        } else if let Some(op) = BinaryOp::from_keyword(keyword) {
            let (a, b) = pair(self)?;
            (a.ty.clone(), Op::Binary(op, a, b))
        } else if let Some(op) = CastOp::from_keyword(keyword) {
            let value = self.typed()?;
            self.expect(Token::Word("to"))?;
            (self.ty()?, Op::Cast(op, value))
        } else {
            self.other_expression(keyword)?
        };
        if constant {
            self.expect_mark(')')?;
        }
        Ok(Instruction {
            result: None,
            ty,
            op,
            attributes,
            line,
        })
    }

    fn other_expression(&mut self, keyword: &str) -> Result<(Type, Op)> {
        Ok(match keyword {
            "fneg" | "freeze" => {
                let value = self.typed()?;
                let make = if keyword == "fneg" {
                    Op::Negate
                } else {
                    Op::Freeze
                };
                (value.ty.clone(), make(value))
            }
            "select" => {
                let operands = self.three()?;
                (operands[1].ty.clone(), Op::Select(operands))
            }
            "getelementptr" => {
                let pointee = self.ty()?;
                let base = self.next_operand()?;
                let mut indices = Vec::new();
                while self.accept_operand_comma() {
                    self.accept(Token::Word("inrange"));
                    indices.push(self.typed()?);
                }
                let vector = indices
                    .iter()
                    .find(|index| matches!(index.ty, Type::Vector(..)));
                let ty = vector.unwrap_or(&base).ty.with_scalar(Type::WORD);
                (ty, Op::ElementAddress(pointee, base, indices))
            }
            "extractvalue" => {
                let aggregate = self.typed()?;
                let (path, member) = self.member_path(&aggregate.ty)?;
                (member, Op::ExtractValue(aggregate, path))
            }
            "insertvalue" => {
                let (aggregate, value) = (self.typed()?, self.next_operand()?);
                let (path, _) = self.member_path(&aggregate.ty)?;
                (
                    aggregate.ty.clone(),
                    Op::InsertValue(aggregate, value, path),
                )
            }
            "extractelement" => {
                let (vector, index) = (self.typed()?, self.next_operand()?);
                (
                    vector.ty.scalar().clone(),
                    Op::ExtractElement(vector, index),
                )
            }
            "insertelement" => {
                let operands = self.three()?;
                (operands[0].ty.clone(), Op::InsertElement(operands))
            }
            "shufflevector" => {
                let operands = self.three()?;
                let Type::Vector(count, _) = operands[2].ty else {
                    return Err(Error::new("the mask of a shuffle is no vector"));
                };
                (
                    types::vector(count, operands[0].ty.scalar().clone())?,
                    Op::Shuffle(operands),
                )
            }
            _ => return Err(Error::new(format!("unknown instruction `{keyword:.60}`"))),
        })
    }

    fn memory_operation(
        &mut self,
        keyword: &str,
        attributes: &mut Attributes,
    ) -> Result<(Type, Op)> {
        if keyword == "atomicrmw" {
            self.accept(Token::Word("volatile"));
            let operation = self.word("an operation")?.into();
            let (address, value) = (self.typed()?, self.next_operand()?);
            return Ok((value.ty.clone(), Op::Modify(operation, address, value)));
        }
        self.attributes_before_type(attributes)?;
        Ok(match keyword {
            "alloca" => {
                let ty = self.ty()?;
                let mut count = Typed {
                    ty: Type::WORD,
                    value: Operand::Bits(smallvec![1]),
                };
                if self.accept_operand_comma() {
                    count = self.typed()?;
                }
                (Type::WORD, Op::Allocate(ty, count))
            }
            "load" => (self.ty()?, Op::Load(self.next_operand()?)),
            "store" => (Type::Void, Op::Store(self.typed()?, self.next_operand()?)),
            _ => {
                let operands = self.three()?;
                let ty = Type::structure(vec![operands[1].ty.clone(), Type::BOOL], false);
                (ty, Op::CompareExchange(operands))
            }
        })
    }

    fn call(&mut self, attributes: &mut Attributes) -> Result<(Type, Op)> {
        self.attributes_before_type(attributes)?;
        let ty = self.ty()?;
        if self.peek() == Token::Mark('(') {
            self.skip_balanced()?;
        }
        if self.accept(Token::Word("asm")) {
            while matches!(self.peek(), Token::Word(_)) {
                self.attribute(attributes)?;
            }
            let text = self.text()?.into();
            self.expect_mark(',')?;
            return Ok((
                ty,
                Op::Assembly(text, self.text()?.into(), self.arguments()?),
            ));
        }
        if let Token::Global(name) = self.peek()
            && let Some(operation) = name.strip_prefix("llvm.experimental.constrained.")
        {
            self.next();
            return Ok((ty, self.constrained_operation(operation)?));
        }
        if self.peek() == Token::Global(DECLARE_SCOPES) {
            attributes.scopes = self.scope_list(self.peek_at(3));
        }
        let callee = self.operand_of(Type::WORD)?.value;
        Ok((ty, Op::Call(callee, self.arguments()?)))
    }

    /// The arguments of a call, without those that are metadata.
    pub(super) fn arguments(&mut self) -> Result<Vec<Argument>> {
        self.expect_mark('(')?;
        let arguments = self.list(')', |parser| {
            if parser.accept(Token::Word("metadata")) {
                while !matches!(parser.peek(), Token::Mark(',' | ')')) {
                    parser.skip_balanced()?;
                }
                return Ok(None);
            }
            let ty = parser.ty()?;
            let mut attributes = Attributes::default();
            parser.attributes_before_value(&mut attributes)?;
            Ok(Some(Argument {
                operand: parser.operand_of(ty)?,
                attributes,
            }))
        })?;
        Ok(arguments.into_iter().flatten().collect())
    }

    fn terminator(&mut self, keyword: &str, function: SymbolId) -> Result<Op> {
        Ok(match keyword {
            "ret" if self.accept(Token::Word("void")) => Op::Return(None),
            "ret" => Op::Return(Some(self.typed()?)),
            "br" if self.peek() == Token::Word("label") => Op::Jump(self.label()?),
            "br" => Op::Branch(self.typed()?, self.next_label()?, self.next_label()?),
            "switch" => {
                let (value, default) = (self.typed()?, self.next_label()?);
                self.expect_mark('[')?;
                let mut cases = Vec::new();
                while !self.accept_mark(']') {
                    self.ty()?;
                    let case = constants::literal(self.word("a number")?, &value.ty)?;
                    cases.push((case, self.next_label()?));
                }
                Op::Switch(value, default, cases)
            }
            "indirectbr" => {
                let address = self.typed()?;
                self.expect_mark(',')?;
                self.expect_mark('[')?;
                let cases = self.list(']', |parser| {
                    parser.expect(Token::Word("label"))?;
                    let name = parser.label_name()?;
                    Ok((
                        smallvec![parser.block_address(function, name)],
                        parser.labels.id(name),
                    ))
                })?;
                match cases.first() {
                    Some(&(_, any)) => Op::Switch(address, any, cases),
                    None => Op::Unreachable,
                }
            }
            _ => Op::Unreachable,
        })
    }

    fn label_name(&mut self) -> Result<&'a str> {
        match self.next() {
            Token::Local(name) => Ok(name),
            found => Err(unexpected("a label", found)),
        }
    }

    fn label(&mut self) -> Result<Label> {
        self.expect(Token::Word("label"))?;
        let name = self.label_name()?;
        Ok(self.labels.id(name))
    }

    fn next_label(&mut self) -> Result<Label> {
        self.expect_mark(',')?;
        self.label()
    }

    fn next_operand(&mut self) -> Result<Typed> {
        self.expect_mark(',')?;
        self.typed()
    }

    fn three(&mut self) -> Result<Box<[Typed; 3]>> {
        Ok(Box::new([
            self.typed()?,
            self.next_operand()?,
            self.next_operand()?,
        ]))
    }

    /// Takes a comma if another operand follows it, and no attribute.
    fn accept_operand_comma(&mut self) -> bool {
        !matches!(
            self.peek_at(1),
            Token::Metadata(_) | Token::Word("align" | "addrspace")
        ) && self.accept_mark(',')
    }

    /// The indices that select a member of an aggregate, and the type of that member.
    fn member_path(&mut self, mut ty: &Type) -> Result<(Vec<u32>, Type)> {
        let mut path = Vec::new();
        while self.accept_operand_comma() {
            let index = self.number()?;
            let member = ty.member(index).filter(|_| ty.is_aggregate());
            ty = member
                .ok_or_else(|| Error::new(format!("{ty} has no member {index}")))?
                .1;
            path.push(index);
        }
        Ok((path, ty.clone()))
    }
}
