//! An object as text for the assembler, which makes the same sections of it again.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use moc_isa::Instruction;

use super::{
    Binding, Object, Place, Relocation, RelocationKind, Section, SectionId, SectionKind, SymbolId,
    SymbolKind,
};

/// Shows an object in assembly language.
pub struct Listing<'a>(pub &'a Object);

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut labels = BTreeMap::<_, Vec<_>>::new();
        for (id, symbol) in self.0.symbols() {
            let name = self.name(id);
            match symbol.binding {
                Binding::Global if symbol.is_exported() => writeln!(f, "\t.globl\t{name}")?,
                Binding::Weak => writeln!(f, "\t.weak\t{name}")?,
                _ => {}
            }
            match symbol.place {
                Place::Section { section, offset } => {
                    labels.entry((section, offset)).or_default().push(id);
                }
                Place::Absolute(address) => writeln!(f, "\t.set\t{name},{address}")?,
                Place::Undefined | Place::Common { .. } => {}
            }
        }
        (self.0.sections()).try_for_each(|(id, section)| self.section(f, id, section, &labels))
    }
}

impl Listing<'_> {
    fn name(&self, id: SymbolId) -> String {
        match &self.0[id] {
            symbol if symbol.kind == SymbolKind::Section => format!(".LS{}", id.index()),
            symbol => symbol.name.clone(),
        }
    }

    fn section(
        &self,
        f: &mut Formatter,
        id: SectionId,
        section: &Section,
        labels: &BTreeMap<(SectionId, u32), Vec<SymbolId>>,
    ) -> fmt::Result {
        let attributes = match section.kind {
            SectionKind::Text => "\"ax\",@progbits",
            SectionKind::ReadOnly => "\"a\",@progbits",
            SectionKind::Data => "\"aw\",@progbits",
            SectionKind::Zeroed => "\"aw\",@nobits",
            SectionKind::Note => "\"\",@note",
            SectionKind::Other => "\"\",@progbits",
        };
        writeln!(f, "\n\t.section {},{attributes}", section.name)?;
        writeln!(f, "\t.balign\t{}", section.align)?;
        let relocations: BTreeMap<_, _> =
            (section.relocations.iter().map(|it| (it.offset, it))).collect();
        let mut at = 0;
        loop {
            for &symbol in labels.get(&(id, at)).into_iter().flatten() {
                self.label(f, symbol)?;
            }
            if at == section.size() {
                return Ok(());
            }
            let label = labels.range((id, at + 1)..(id, u32::MAX)).next();
            let relocation = relocations.range(at + 1..).next();
            let ends = [label.map(|it| it.0.1), relocation.map(|it| *it.0)];
            let end = ends.into_iter().flatten().fold(section.size(), u32::min);
            let bytes = &section.bytes[at as usize..end as usize];
            at += self.item(f, section.kind, bytes, relocations.get(&at).copied())? as u32;
        }
    }

    fn label(&self, f: &mut Formatter, id: SymbolId) -> fmt::Result {
        let (name, symbol) = (self.name(id), &self.0[id]);
        let kind = match symbol.kind {
            SymbolKind::Function => "function",
            SymbolKind::Variable => "object",
            SymbolKind::Unknown | SymbolKind::Section => return writeln!(f, "{name}:"),
        };
        writeln!(
            f,
            "\t.type\t{name},@{kind}\n\t.size\t{name},{}\n{name}:",
            symbol.size
        )
    }

    /// Writes a line for the first of `bytes`, and returns for how many it stands.
    fn item(
        &self,
        f: &mut Formatter,
        kind: SectionKind,
        bytes: &[u8],
        relocation: Option<&Relocation>,
    ) -> Result<usize, fmt::Error> {
        let target = relocation
            .filter(|it| it.kind != RelocationKind::None)
            .map(|it| {
                let addend = (it.addend != 0).then(|| format!("{:+}", it.addend));
                let half = match it.kind {
                    RelocationKind::Addr16Hi => "@h",
                    RelocationKind::Addr16Lo => "@l",
                    _ => "",
                };
                format!(
                    "{}{}{half}",
                    self.name(it.symbol),
                    addend.unwrap_or_default()
                )
            });
        let word = bytes.first_chunk().filter(|_| kind == SectionKind::Text);
        let instruction = word.and_then(|&word| Instruction::decode(u32::from_be_bytes(word)));
        match (
            instruction.map(|it| it.to_string().replacen(' ', "\t", 1)),
            target,
        ) {
            // The address is the last operand of every instruction that the compiler gives one.
            (Some(text), Some(target)) => {
                let start = text.rfind([',', '\t']).map_or(0, |at| at + 1);
                writeln!(f, "\t{}{target}", &text[..start])?
            }
            (Some(text), None) => writeln!(f, "\t{text}")?,
            (None, Some(target)) => writeln!(f, "\t.long\t{target}")?,
            (None, None) if bytes[0] == 0 => {
                let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
                return writeln!(f, "\t.space\t{zeros}").map(|()| zeros);
            }
            (None, None) => {
                let row: Vec<_> = bytes.iter().take(16).map(u8::to_string).collect();
                return writeln!(f, "\t.byte\t{}", row.join(",")).map(|()| row.len());
            }
        }
        Ok(4)
    }
}
