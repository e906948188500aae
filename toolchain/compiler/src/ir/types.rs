//! LLVM's types and their layout in the SPU's memory: big-endian, 32-bit pointers, every scalar
//! aligned to its size up to 8 bytes, and every vector to its size.

use std::fmt;
use std::rc::Rc;

/// The type of an LLVM value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// No value; also labels, tokens and metadata.
    Void,
    /// An integer of this many bits. A pointer is [`Type::WORD`].
    Int(u32),
    /// Single precision.
    Float,
    /// Double precision.
    Double,
    /// A floating-point format that the SPU lacks, with its size in bytes.
    Foreign(&'static str, u32),
    /// This many scalars, packed without padding.
    Vector(u32, Rc<Type>),
    /// This many elements.
    Array(u32, Rc<Type>),
    /// Fields.
    Struct(Rc<StructType>),
}

/// The fields of a structure, laid out.
#[derive(Debug, PartialEq, Eq)]
pub struct StructType {
    size: u32,
    align: u32,
    /// Each field's offset and type.
    pub fields: Vec<(u32, Type)>,
}

impl Type {
    /// `i1`.
    pub const BOOL: Self = Self::Int(1);
    /// `i32` and `ptr`.
    pub const WORD: Self = Self::Int(32);

    /// Lays out a structure.
    pub fn structure(members: Vec<Type>, packed: bool) -> Self {
        let round_up = |size: u32, align| size.checked_next_multiple_of(align).unwrap_or(u32::MAX);
        let (mut size, mut align) = (0, 1);
        let mut fields = Vec::with_capacity(members.len());
        for member in members {
            let member_align = if packed { 1 } else { member.align() };
            let offset = round_up(size, member_align);
            size = offset.saturating_add(member.size());
            align = align.max(member_align);
            fields.push((offset, member));
        }
        Self::Struct(Rc::new(StructType {
            size: round_up(size, align),
            align,
            fields,
        }))
    }

    /// The width of a scalar or vector; 0 for other types.
    pub fn bits(&self) -> u32 {
        match self {
            Self::Int(bits) => *bits,
            Self::Float => 32,
            Self::Double => 64,
            Self::Foreign(_, size) => size * 8,
            Self::Vector(count, element) => count * element.bits(),
            Self::Void | Self::Array(..) | Self::Struct(_) => 0,
        }
    }

    /// The distance between array elements of this type. It saturates.
    pub fn size(&self) -> u32 {
        match self {
            Self::Array(count, element) => count.saturating_mul(element.size()),
            Self::Struct(layout) => layout.size,
            _ => self.bits().div_ceil(8).next_multiple_of(self.align()),
        }
    }

    /// The alignment in bytes.
    pub fn align(&self) -> u32 {
        let natural = self.bits().div_ceil(8).next_power_of_two();
        match self {
            Self::Int(_) => natural.min(8),
            Self::Array(_, element) => element.align(),
            Self::Struct(layout) => layout.align,
            _ => natural,
        }
    }

    /// The element of a vector, or any other type itself.
    pub fn scalar(&self) -> &Type {
        match self {
            Self::Vector(_, element) => element,
            _ => self,
        }
    }

    /// `scalar`, or a vector of it if this is a vector.
    pub fn with_scalar(&self, scalar: Type) -> Type {
        match self {
            Self::Vector(count, _) => Self::Vector(*count, Rc::new(scalar)),
            _ => scalar,
        }
    }

    /// Whether this is an array or a structure.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Struct(_))
    }

    /// The offset and type of an element or field, if there is one at this index.
    pub fn member(&self, index: u32) -> Option<(u32, &Type)> {
        match self {
            Self::Array(count, element) | Self::Vector(count, element) => {
                (index < *count).then(|| (index.saturating_mul(element.size()), &**element))
            }
            Self::Struct(layout) => layout.fields.get(index as usize).map(|(at, ty)| (*at, ty)),
            _ => None,
        }
    }

    /// The offsets and types of all elements or fields.
    pub fn members(&self) -> impl Iterator<Item = (u32, &Type)> {
        (0..).map_while(|index| self.member(index))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Foreign(name, _) => f.write_str(name),
            Self::Vector(count, element) => write!(f, "<{count} x {element}>"),
            Self::Array(count, element) => write!(f, "[{count} x {element}]"),
            Self::Struct(layout) => write!(f, "a structure of {} bytes", layout.size),
        }
    }
}
