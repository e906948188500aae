//! LLVM's operations as templates, and operands to try them on.

use fastrand::Rng;

/// Instructions that compute `%r` from `%a`, `%b` and `%c`, whose type is written `T`.
pub struct Template {
    pub result: String,
    pub body: String,
}

/// A scalar type, or a vector of `lanes` of it.
#[derive(Clone, Copy)]
pub struct Type {
    pub lanes: Option<u32>,
    pub scalar: &'static str,
}

const INTEGERS: [&str; 8] = ["i1", "i8", "i16", "i24", "i32", "i47", "i64", "i128"];

/// Doubles whose sums, products and conversions sit on edges. The SPU reads denormals as zero.
const DOUBLES: &[f64] = &[
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.5,
    -0.75,
    1.0 + f64::EPSILON,
    -1.0 - f64::EPSILON,
    0.1,
    127.9,
    -128.5,
    255.5,
    65536.0,
    2147483647.5,
    -2147483648.0,
    4294967295.0,
    4294967296.0,
    -123456789012.5,
    9007199254740994.0,
    9223372036854775808.0,
    -9223372036854775808.0,
    1.5e19,
    1e30,
    -1e100,
    f64::MAX,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

impl Type {
    pub fn name(self) -> String {
        self.of(self.scalar)
    }

    /// The type of this shape with another scalar.
    fn of(self, scalar: &str) -> String {
        self.lanes
            .map_or(scalar.to_owned(), |lanes| format!("<{lanes} x {scalar}>"))
    }

    fn integer_bits(self) -> Option<u32> {
        self.scalar.strip_prefix('i')?.parse().ok()
    }

    fn bits(self) -> u32 {
        self.integer_bits()
            .unwrap_or(if self.scalar == "float" { 32 } else { 64 })
    }

    fn constant(self, mut element: impl FnMut() -> String) -> String {
        let Some(lanes) = self.lanes else {
            return element();
        };
        let elements: Vec<_> = (0..lanes)
            .map(|_| format!("{} {}", self.scalar, element()))
            .collect();
        format!("<{}>", elements.join(", "))
    }

    /// A random constant, often near a limit. Floats are so short that arithmetic on them is exact.
    pub fn sample(self, rng: &mut Rng) -> String {
        self.constant(|| match (self.scalar, self.bits().min(128)) {
            ("double", _) => format!("{:#018X}", DOUBLES[rng.usize(..DOUBLES.len())].to_bits()),
            ("float", _) => format!(
                "{:.2}",
                f64::from(rng.i32(1..400) * [-1, 1][rng.usize(..2)]) / 4.0
            ),
            (_, bits) => {
                let number = match rng.u8(..5) {
                    0 => rng.i128(-2..12),
                    1 => (1i128 << rng.u32(..bits)).wrapping_sub(rng.i128(0..2)),
                    2 => (1i128 << (bits - 1)).wrapping_sub(rng.i128(0..2)),
                    3 => rng.i128(..) >> (128 - bits + rng.u32(..bits)),
                    _ => rng.i128(..),
                };
                (number << (128 - bits) >> (128 - bits)).to_string()
            }
        })
    }

    pub fn templates(self, rng: &mut Rng) -> Vec<Template> {
        let mut list = List {
            ty: self,
            templates: Vec::new(),
        };
        match self.integer_bits() {
            Some(bits) => list.add_integer_operations(bits),
            None => list.add_float_operations(),
        }
        let all_bits = format!("i{}", self.bits() * self.lanes.unwrap_or(1));
        list.add(all_bits.clone(), format!("%r = bitcast T %a to {all_bits}"));
        list.add("T", format!("%x = bitcast T %a to {all_bits}; %y = sub {all_bits} 0, %x; %r = bitcast {all_bits} %y to T"));
        if let Some(lanes) = self.lanes {
            list.add_vector_operations(lanes, rng);
        }
        list.templates
    }
}

struct List {
    ty: Type,
    templates: Vec<Template>,
}

impl List {
    fn add(&mut self, result: impl Into<String>, body: String) {
        let expand = |text: String| text.replace('T', &self.ty.name()).replace("; ", "\n");
        self.templates.push(Template {
            result: expand(result.into()),
            body: expand(body),
        });
    }

    fn add_each(&mut self, result: &str, names: &str, body: impl Fn(&str) -> String) {
        names
            .split(' ')
            .for_each(|name| self.add(result, body(name)));
    }

    fn add_comparisons(&mut self, instruction: &str, predicates: &str) {
        let masks = self.ty.of("i1");
        self.add_each(&masks, predicates, |name| {
            format!("%r = {instruction} {name} T %a, %b")
        });
        self.add(&masks, format!("%r = {instruction} uge T %a, %a"));
        self.add(
            "T",
            format!("%x = {instruction} ult T %a, %b; %r = select {masks} %x, T %b, T %c"),
        );
    }

    fn add_integer_operations(&mut self, bits: u32) {
        let ty = self.ty;
        self.add_each("T", "add sub mul and or xor", |op| {
            format!("%r = {op} T %a, %b")
        });
        self.add_comparisons("icmp", "eq ne ugt uge ult ule sgt sge slt sle");
        self.add_each(
            "T",
            "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat",
            |name| format!("%r = call T @llvm.{name}(T %a, T %b)"),
        );
        self.add_each("T", "abs ctlz cttz", |name| {
            format!("%r = call T @llvm.{name}(T %a, i1 false)")
        });
        let counts = if bits.is_multiple_of(16) {
            "ctpop bitreverse bswap"
        } else {
            "ctpop bitreverse"
        };
        self.add_each("T", counts, |name| {
            format!("%r = call T @llvm.{name}(T %a)")
        });
        for other in INTEGERS
            .map(|scalar| Type { scalar, ..ty })
            .into_iter()
            .filter(|other| other.bits() != bits)
        {
            let ops = if other.bits() < bits {
                "trunc"
            } else {
                "zext sext"
            };
            self.add_each(&other.name(), ops, |op| {
                format!("%r = {op} T %a to {}", other.name())
            });
        }
        if bits == 1 {
            return;
        }
        let width = ty.constant(|| bits.to_string());
        let mask = ty.constant(|| ((1 << bits.ilog2()) - 1).to_string());
        let count = if bits > 128 {
            format!("and T %b, {mask}")
        } else {
            format!("urem T %b, {width}")
        };
        self.add_each("T", "shl lshr ashr", |op| {
            format!("%x = {count}; %r = {op} T %a, %x")
        });
        if bits > 128 {
            return;
        }
        self.add_each("T", "udiv sdiv urem srem", |op| {
            format!("%r = {op} T %a, %b")
        });
        self.add_each("T", "fshl fshr", |name| {
            format!("%r = call T @llvm.{name}(T %a, T %c, T %b)")
        });
        self.add_each("T", "fshl fshr", |name| {
            format!("%r = call T @llvm.{name}(T %a, T %a, T %b)")
        });
        let doubles = ty.of("double");
        self.add_each(&doubles, "uitofp sitofp", |op| {
            format!("%r = {op} T %a to {doubles}")
        });
        if bits <= 24 {
            let floats = ty.of("float");
            self.add_each(&floats, "uitofp sitofp", |op| {
                format!("%r = {op} T %a to {floats}")
            });
        }
        if ty.lanes.is_none() {
            self.add_each("i8", "scmp ucmp", |name| {
                format!("%r = call i8 @llvm.{name}(T %a, T %b)")
            });
            for (index, result) in ["T", "i1"].into_iter().enumerate() {
                self.add_each(result, "sadd uadd ssub usub smul umul", |name| {
                    format!("%x = call {{T, i1}} @llvm.{name}.with.overflow(T %a, T %b); %r = extractvalue {{T, i1}} %x, {index}")
                });
            }
        }
    }

    fn add_float_operations(&mut self) {
        let ty = self.ty;
        self.add_each("T", "fadd fsub fmul", |op| format!("%r = {op} T %a, %b"));
        self.add("T", "%r = fneg T %a".to_owned());
        self.add("T", "%x = fmul T %a, %b; %r = fdiv T %x, %b".to_owned());
        self.add(
            "T",
            "%x = fmul T %a, %a; %r = call T @llvm.sqrt(T %x)".to_owned(),
        );
        self.add("T", "%r = call T @llvm.fma(T %a, T %b, T %c)".to_owned());
        self.add_each("T", "%a %b %c", |negated| {
            let operands = "(T %a, T %b, T %c)".replace(negated, "%x");
            format!("%x = fneg T {negated}; %r = call T @llvm.fma{operands}")
        });
        self.add_comparisons(
            "fcmp",
            "oeq one ogt oge olt ole ord ueq une ugt uge ult ule uno",
        );
        self.add_each("T", "fabs floor ceil trunc round", |name| {
            format!("%r = call T @llvm.{name}(T %a)")
        });
        self.add_each("T", "copysign minimum maximum", |name| {
            format!("%r = call T @llvm.{name}(T %a, T %b)")
        });
        for integers in INTEGERS[1..].iter().map(|scalar| ty.of(scalar)) {
            self.add_each(&integers, "fptoui fptosi", |op| {
                format!("%r = {op} T %a to {integers}")
            });
            self.add_each(&integers, "fptoui fptosi", |op| {
                format!("%r = call {integers} @llvm.{op}.sat(T %a)")
            });
        }
        if ty.scalar == "float" {
            let (words, doubles) = (ty.of("i32"), ty.of("double"));
            self.add(
                "T",
                format!("%x = fptosi T %a to {words}; %r = sitofp {words} %x to T"),
            );
            self.add(&doubles, format!("%r = fpext T %a to {doubles}"));
            self.add(
                "T",
                format!("%x = fpext T %a to {doubles}; %r = fptrunc {doubles} %x to T"),
            );
        }
        if ty.lanes.is_none() {
            self.add_each("i1", "3 516 504 264 96 64 519 60 384", |classes| {
                format!("%r = call i1 @llvm.is.fpclass(T %a, i32 {classes})")
            });
        }
    }

    fn add_vector_operations(&mut self, lanes: u32, rng: &mut Rng) {
        let Type { scalar, .. } = self.ty;
        let words = format!("i{}", self.ty.bits() * lanes);
        let index = format!("%w = bitcast T %b to {words}; %x = urem {words} %w, {lanes}");
        self.add(
            scalar,
            format!("{index}; %r = extractelement T %a, {words} %x"),
        );
        self.add("T", format!("{index}; %y = extractelement T %c, i32 1; %r = insertelement T %a, {scalar} %y, {words} %x"));
        for length in [lanes, lanes, 2 * lanes, 3] {
            let mask = Type {
                lanes: Some(length),
                scalar: "i32",
            };
            let picks = mask.constant(|| rng.u32(..2 * lanes).to_string());
            self.add(
                mask.of(scalar),
                format!("%r = shufflevector T %a, T %b, {} {picks}", mask.name()),
            );
        }
        if let Some(bits) = self.ty.integer_bits() {
            let count = rng.u32(..bits);
            let counts = self.ty.constant(|| count.to_string());
            self.add_each("T", "shl lshr ashr", |op| {
                format!("%r = {op} T %a, {counts}")
            });
            self.add_each(scalar, "add mul and or xor smax umin", |op| {
                format!("%r = call {scalar} @llvm.vector.reduce.{op}(T %a)")
            });
        }
    }
}
