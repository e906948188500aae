//! The predefined operators, on the host.

use moc_runtime::datatype::Operator;
use moc_runtime::types::element::{Complex, Element, Located};
use moc_runtime::types::long_double::LongDouble;

fn combine<T: Copy>(operator: Operator, element: Element, left: &[T], right: &[T]) -> Vec<T> {
    assert_eq!((size_of::<T>(), left.len()), (element.size(), right.len()));
    let mut values = right.to_vec();
    let result = values.as_mut_ptr().cast::<u8>();
    // SAFETY: both arrays hold that many elements of that size.
    unsafe { operator.combine(element, left.as_ptr().cast(), result, result, left.len()) };
    values
}

#[test]
fn integers_wrap_and_keep_their_sign() {
    let (left, right) = ([-1i8, 127, 0], [1i8, 1, 2]);
    assert_eq!(
        combine(Operator::Sum, Element::I8, &left, &right),
        [0, -128, 2]
    );
    assert_eq!(
        combine(Operator::Min, Element::I8, &left, &right),
        [-1, 1, 0]
    );
    assert_eq!(
        combine(Operator::Min, Element::U8, &left, &right),
        [1, 1, 0]
    );
    assert_eq!(
        combine(Operator::LogicalXor, Element::I8, &left, &right),
        [0, 0, 1]
    );
}

#[test]
fn the_lower_index_breaks_a_tie() {
    let at = |value: f64, index| Located { value, index };
    let (left, right) = ([at(1.0, 7), at(2.0, 1)], [at(1.0, 3), at(5.0, 2)]);
    let result = |operator| combine(operator, Element::DoubleInt, &left, &right);
    assert_eq!(result(Operator::MaxLocation), [at(1.0, 3), at(5.0, 2)]);
    assert_eq!(result(Operator::MinLocation), [at(1.0, 3), at(2.0, 1)]);
}

#[test]
fn long_doubles_multiply_and_compare() {
    let complex = |re: f64, im: f64| Complex::<LongDouble> {
        re: re.into(),
        im: im.into(),
    };
    let (left, right) = ([complex(1.0, 2.0)], [complex(3.0, 4.0)]);
    let product = combine(Operator::Product, Element::ComplexLongDouble, &left, &right)[0];
    assert_eq!((f64::from(product.re), f64::from(product.im)), (-5.0, 10.0));

    let [left, right] = [[1.0, 4.0], [3.0, -2.0]].map(|it| it.map(LongDouble::from));
    let least = combine(Operator::Min, Element::LongDouble, &left, &right);
    assert_eq!((f64::from(least[0]), f64::from(least[1])), (1.0, -2.0));
}
