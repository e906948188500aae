//! Complex multiplication and division, with the infinities of the C standard's annex G.

#[derive(Clone, Copy)]
#[repr(C)]
struct Complex<T>(T, T);

impl Complex<f64> {
    fn is_nan(self) -> bool {
        self.0.is_nan() && self.1.is_nan()
    }

    fn is_infinite(self) -> bool {
        self.0.is_infinite() || self.1.is_infinite()
    }

    fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self(change(self.0), change(self.1))
    }

    /// A finite number that points the same way, even if a part is not a number.
    fn direction(self) -> Self {
        let is_infinite = self.is_infinite();
        self.map(|part| match part {
            _ if part.is_infinite() => 1.0_f64.copysign(part),
            _ if is_infinite || part.is_nan() => 0.0_f64.copysign(part),
            _ => part,
        })
    }

    fn times(self, Self(c, d): Self) -> Self {
        Self(self.0 * c - self.1 * d, self.0 * d + self.1 * c)
    }

    fn narrow(self) -> Complex<f32> {
        Complex(self.0 as f32, self.1 as f32)
    }
}

#[unsafe(no_mangle)]
extern "C" fn __muldc3(a: f64, b: f64, c: f64, d: f64) -> Complex<f64> {
    let (x, y) = (Complex(a, b), Complex(c, d));
    let product = x.times(y);
    if product.is_nan() && (x.is_infinite() || y.is_infinite()) {
        return x
            .direction()
            .times(y.direction())
            .map(|part| part * f64::INFINITY);
    }
    product
}

#[unsafe(no_mangle)]
extern "C" fn __divdc3(a: f64, b: f64, c: f64, d: f64) -> Complex<f64> {
    let (x, y) = (Complex(a, b), Complex(c, d));
    let largest = libm::fmax(c.abs(), d.abs());
    if largest == 0.0 {
        return x.map(|part| part * f64::INFINITY.copysign(c));
    }
    let conjugate = Complex(c, -d);
    if y.is_infinite() && a.is_finite() && b.is_finite() {
        return x.times(conjugate.direction()).map(|part| part * 0.0);
    }
    // Scaling the divisor by a power of two keeps its squared length in range.
    let exponent = if largest.is_finite() {
        libm::ilogb(largest)
    } else {
        0
    };
    let scaled = conjugate.map(|part| libm::scalbn(part, -exponent));
    let length = scaled.0 * scaled.0 + scaled.1 * scaled.1;
    __muldc3(a, b, scaled.0, scaled.1).map(|part| libm::scalbn(part / length, -exponent))
}

#[unsafe(no_mangle)]
extern "C" fn __mulsc3(a: f32, b: f32, c: f32, d: f32) -> Complex<f32> {
    __muldc3(a.into(), b.into(), c.into(), d.into()).narrow()
}

#[unsafe(no_mangle)]
extern "C" fn __divsc3(a: f32, b: f32, c: f32, d: f32) -> Complex<f32> {
    __divdc3(a.into(), b.into(), c.into(), d.into()).narrow()
}
