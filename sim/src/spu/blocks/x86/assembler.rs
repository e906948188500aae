//! The x86-64 instructions that translations use, and their encodings, from Intel's manual.

/// A general register. Instructions use its low 32 bits, and addresses all 64.
#[derive(Clone, Copy)]
pub enum Gpr {
    Rax = 0,
    Rcx = 1,
    Rdx = 2,
    Rsi = 6,
    Rdi = 7,
}

/// A vector register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Xmm(pub u8);

/// The operand that can be a register or a place in memory.
#[derive(Clone, Copy)]
pub enum Rm {
    Register(u8),
    /// A base, an offset and perhaps an index.
    Memory(Gpr, usize, Option<Gpr>),
}

impl From<Xmm> for Rm {
    fn from(register: Xmm) -> Rm {
        Rm::Register(register.0)
    }
}

impl From<Gpr> for Rm {
    fn from(register: Gpr) -> Rm {
        Rm::Register(register as u8)
    }
}

/// An instruction with a VEX prefix.
#[derive(Clone, Copy)]
pub struct Vex {
    /// 0 for no prefix, 1 for `66`, and 2 for `F3`.
    prefix: u8,
    /// 1 for `0F`, 2 for `0F 38`, and 3 for `0F 3A`.
    map: u8,
    opcode: u8,
    is_wide: bool,
    immediate: Option<u8>,
}

impl Vex {
    /// The same on 256 bits.
    pub fn wide(self) -> Vex {
        Vex {
            is_wide: true,
            ..self
        }
    }

    pub fn with(self, immediate: u8) -> Vex {
        Vex {
            immediate: Some(immediate),
            ..self
        }
    }

    /// The second and third bytes of its prefix.
    fn fields(self, target: Xmm, first: Xmm, second: Rm) -> [u8; 2] {
        let is_high = matches!(second, Rm::Register(8..));
        let extensions = !(target.0 >> 3 << 7 | u8::from(is_high) << 5) & 0xe0;
        let rest = (!first.0 & 15) << 3 | u8::from(self.is_wide) << 2 | self.prefix;
        [extensions | self.map, rest]
    }
}

macro_rules! vex {
    ($($name:ident $prefix:literal $map:literal $opcode:literal;)*) => {$(
        pub const $name: Vex =
            Vex { prefix: $prefix, map: $map, opcode: $opcode, is_wide: false, immediate: None };
    )*};
}

vex! {
    VMOVDQU_LOAD 2 1 0x6f;  VMOVDQU_STORE 2 1 0x7f;  VPEXTRD 1 3 0x16;
    VPAND 1 1 0xdb;         VPANDN 1 1 0xdf;         VPOR 1 1 0xeb;      VPXOR 1 1 0xef;
    VPADDB 1 1 0xfc;        VPADDW 1 1 0xfd;         VPADDD 1 1 0xfe;    VPADDQ 1 1 0xd4;
    VPSUBB 1 1 0xf8;        VPSUBW 1 1 0xf9;         VPSUBD 1 1 0xfa;    VPMULLD 1 2 0x40;
    VPCMPEQB 1 1 0x74;      VPCMPEQW 1 1 0x75;       VPCMPEQD 1 1 0x76;  VPCMPEQQ 1 2 0x29;
    VPCMPGTB 1 1 0x64;      VPCMPGTW 1 1 0x65;       VPCMPGTD 1 1 0x66;  VPMAXUD 1 2 0x3f;
    VPSLLVD 1 2 0x47;       VPSRLVD 1 2 0x45;        VPSRAVD 1 2 0x46;   VPTEST 1 2 0x17;
    VPSHUFB 1 2 0x00;       VPSHUFD 1 1 0x70;        VPBLENDVB 1 3 0x4c;
    VCVTPS2PD 0 1 0x5a;     VCVTPD2PS 1 1 0x5a;      VSUBPS 0 1 0x5c;    VADDPS 0 1 0x58;
    VADDPD 1 1 0x58;        VSUBPD 1 1 0x5c;         VMULPD 1 1 0x59;    VCMPPD 1 1 0xc2;
    VPSUBUSW 1 1 0xd9;      VFMADD231PS 1 2 0xb8;
}

/// A predicate of `VCMPPD`, which does not hold for a NaN.
pub const GREATER: u8 = 0x1e;

/// An integer instruction with an immediate: its opcode, the opcode's extension, and the
/// immediate's bytes.
#[derive(Clone, Copy)]
pub struct Alu(u8, u8, usize);

pub const ADD: Alu = Alu(0x81, 0, 4);
pub const AND: Alu = Alu(0x81, 4, 4);
pub const CMP: Alu = Alu(0x81, 7, 4);
pub const CMP_BYTE: Alu = Alu(0x80, 7, 1);
pub const MOV: Alu = Alu(0xc7, 0, 4);
pub const SHL: Alu = Alu(0xc1, 4, 1);
pub const SHR: Alu = Alu(0xc1, 5, 1);
pub const TEST: Alu = Alu(0xf7, 0, 4);

/// The opcode of an integer instruction with two operands, of which the first is a register.
#[derive(Clone, Copy)]
pub struct Binary(u8);

pub const ADD_FROM: Binary = Binary(0x03);
pub const CMP_WITH: Binary = Binary(0x3b);
pub const MOV_FROM: Binary = Binary(0x8b);

/// When a jump is taken.
#[derive(Clone, Copy)]
pub enum When {
    Zero = 4,
    NotZero = 5,
    Less = 12,
}

/// A place in the code.
#[derive(Clone, Copy)]
pub struct Label(usize);

/// Code that is rarely run is kept apart, and follows the rest.
#[derive(Clone, Copy, Default)]
pub enum Section {
    #[default]
    Hot,
    Cold,
}

#[derive(Default)]
pub struct Assembler {
    /// Where instructions go.
    pub section: Section,
    code: [Vec<u8>; 2],
    labels: Vec<(Section, usize)>,
    /// The end of each jump, and its target.
    jumps: Vec<(Label, Label)>,
}

impl Assembler {
    fn bytes(&mut self, bytes: &[u8]) {
        self.code[self.section as usize].extend_from_slice(bytes);
    }

    /// The ModR/M byte and what belongs to it.
    fn operands(&mut self, register: u8, other: Rm) {
        let register = (register & 7) << 3;
        match other {
            Rm::Register(other) => self.bytes(&[0xc0 | register | other & 7]),
            Rm::Memory(base, offset, index) => {
                match index {
                    None => self.bytes(&[0x80 | register | base as u8]),
                    Some(index) => self.bytes(&[0x84 | register, (index as u8) << 3 | base as u8]),
                }
                self.bytes(&(offset as u32).to_le_bytes());
            }
        }
    }

    /// `target = first op second`
    pub fn vex(&mut self, op: Vex, target: Xmm, first: Xmm, second: impl Into<Rm>) {
        let second = second.into();
        let [registers, rest] = op.fields(target, first, second);
        self.bytes(&[0xc4, registers, rest, op.opcode]);
        self.operands(target.0, second);
        self.bytes(op.immediate.as_slice());
    }

    /// The same with an EVEX prefix that makes it round toward zero. Only instructions on 512 bits
    /// can have one. Their upper lanes are zero wherever an instruction on 128 bits has written.
    pub fn truncating(&mut self, op: Vex, target: Xmm, first: Xmm, second: Xmm) {
        const LOW_TARGET: u8 = 0x10;
        const FIXED_BIT: u8 = 0x04;
        const TOWARD_ZERO_UNMASKED: u8 = 0x78;
        let [registers, rest] = op.fields(target, first, second.into());
        self.bytes(&[0x62, registers | LOW_TARGET, rest | FIXED_BIT]);
        self.bytes(&[TOWARD_ZERO_UNMASKED, op.opcode]);
        self.operands(target.0, second.into());
    }

    /// An instruction with two operands. The third is encoded as register 0.
    pub fn vex2(&mut self, op: Vex, register: Xmm, other: impl Into<Rm>) {
        self.vex(op, register, Xmm(0), other);
    }

    pub fn alu(&mut self, Alu(opcode, extension, size): Alu, operand: impl Into<Rm>, value: u32) {
        self.bytes(&[opcode]);
        self.operands(extension, operand.into());
        self.bytes(&value.to_le_bytes()[..size]);
    }

    pub fn binary(&mut self, Binary(opcode): Binary, register: Gpr, other: impl Into<Rm>) {
        self.bytes(&[opcode]);
        self.operands(register as u8, other.into());
    }

    /// Sets all 64 bits of a register.
    pub fn move_wide(&mut self, register: Gpr, value: usize) {
        self.bytes(&[0x48, 0xb8 | register as u8]);
        self.bytes(&value.to_le_bytes());
    }

    pub fn push(&mut self, register: Gpr) {
        self.bytes(&[0x50 | register as u8]);
    }

    pub fn pop(&mut self, register: Gpr) {
        self.bytes(&[0x58 | register as u8]);
    }

    /// `vzeroupper`, without which the SSE code of the rest of the program would be slow.
    fn leave_avx(&mut self) {
        self.bytes(&[0xc5, 0xf8, 0x77]);
    }

    /// Calls through `rax`.
    pub fn call(&mut self, function: usize) {
        self.leave_avx();
        self.move_wide(Gpr::Rax, function);
        self.bytes(&[0xff, 0xd0]);
    }

    pub fn ret(&mut self) {
        self.leave_avx();
        self.bytes(&[0xc3]);
    }

    /// The place of the next instruction.
    pub fn here(&mut self) -> Label {
        (self.labels).push((self.section, self.code[self.section as usize].len()));
        Label(self.labels.len() - 1)
    }

    /// Moves a label to the place of the next instruction.
    pub fn bind(&mut self, label: Label) {
        let here = self.here();
        self.labels[label.0] = self.labels[here.0];
    }

    pub fn jump(&mut self, when: Option<When>, target: Label) {
        match when {
            None => self.bytes(&[0xe9, 0, 0, 0, 0]),
            Some(when) => self.bytes(&[0x0f, 0x80 | when as u8, 0, 0, 0, 0]),
        }
        let end = self.here();
        self.jumps.push((end, target));
    }

    pub fn finish(self) -> Vec<u8> {
        let (starts, mut code) = ([0, self.code[0].len()], self.code.concat());
        let place = |label: Label| {
            let (section, offset) = self.labels[label.0];
            starts[section as usize] + offset
        };
        for &(end, target) in &self.jumps {
            let distance = place(target) as i32 - place(end) as i32;
            code[place(end) - 4..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        code
    }
}
