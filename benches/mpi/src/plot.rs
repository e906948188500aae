//! A figure against message size, as SVG: both axes logarithmic, and a line for each MPI.

use std::fmt;

use crate::cases::in_words;

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 380.0;
const MARGIN: f64 = 56.0;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [&str; 3] = ["#0072b2", "#d55e00", "#009e73"];

/// The sizes that are labelled are powers of two, this many doublings apart.
const DOUBLINGS_A_LABEL: usize = 4;

pub struct Plot<'a> {
    pub title: &'a str,
    /// Each MPI's name, and its figure at each size. There is at least one figure.
    pub lines: Vec<(&'a str, Vec<(u32, f64)>)>,
}

/// The whole numbers around some logarithms.
fn span(logarithms: impl Iterator<Item = f64> + Clone) -> (i32, i32) {
    let low = logarithms.clone().fold(f64::MAX, f64::min).floor() as i32;
    (
        low,
        (logarithms.fold(f64::MIN, f64::max).ceil() as i32).max(low + 1),
    )
}

impl fmt::Display for Plot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let points = self.lines.iter().flat_map(|(_, points)| points);
        let (first, last) = span(points.clone().map(|&(bytes, _)| f64::from(bytes).log2()));
        let (low, high) = span(points.map(|(_, figure)| figure.log10()));
        let (right, bottom) = (WIDTH - MARGIN, HEIGHT - MARGIN);
        let share =
            |value: f64, from: i32, to: i32| (value - f64::from(from)) / f64::from(to - from);
        let x =
            |bytes: u32| MARGIN + (right - MARGIN) * share(f64::from(bytes).log2(), first, last);
        let y = |figure: f64| bottom - (bottom - MARGIN) * share(figure.log10(), low, high);
        let text = |x: f64, y: f64, style: &str, text: &str| {
            format!("<text x='{x:.1}' y='{y:.1}' {style}>{text}</text>")
        };

        write!(
            f,
            "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{HEIGHT}'"
        )?;
        writeln!(f, " font-family='sans-serif' font-size='12'>")?;
        writeln!(f, "<rect width='100%' height='100%' fill='white'/>")?;
        writeln!(
            f,
            "{}",
            text(MARGIN, MARGIN / 2.0, "font-size='15'", self.title)
        )?;
        for bytes in (first..=last)
            .step_by(DOUBLINGS_A_LABEL)
            .map(|power| 1 << power)
        {
            writeln!(
                f,
                "<path d='M{:.1} {MARGIN}V{bottom}' stroke='#ddd'/>",
                x(bytes)
            )?;
            writeln!(
                f,
                "{}",
                text(
                    x(bytes),
                    bottom + 20.0,
                    "text-anchor='middle'",
                    &in_words(bytes)
                )
            )?;
        }
        for figure in (low..=high).map(|power| 10f64.powi(power)) {
            writeln!(
                f,
                "<path d='M{MARGIN} {:.1}H{right}' stroke='#ddd'/>",
                y(figure)
            )?;
            writeln!(
                f,
                "{}",
                text(
                    MARGIN - 8.0,
                    y(figure) + 4.0,
                    "text-anchor='end'",
                    &figure.to_string()
                )
            )?;
        }
        let mut legend = MARGIN;
        for ((name, points), colour) in self.lines.iter().zip(COLOURS) {
            write!(
                f,
                "<polyline fill='none' stroke='{colour}' stroke-width='2' points='"
            )?;
            for &(bytes, figure) in points {
                write!(f, " {:.1},{:.1}", x(bytes), y(figure))?;
            }
            legend += 18.0;
            writeln!(
                f,
                "'/>{}",
                text(MARGIN + 12.0, legend, &format!("fill='{colour}'"), name)
            )?;
        }
        writeln!(f, "</svg>")
    }
}
