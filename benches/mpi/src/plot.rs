//! Line charts as SVG, whose vertical axis is logarithmic.

use std::fmt;

use crate::cases::in_words;

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 380.0;
const MARGIN: f64 = 56.0;

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [&str; 6] = [
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9",
];

/// The sizes that are labelled are powers of two, this many doublings apart.
const DOUBLINGS_A_LABEL: usize = 4;

/// A figure against message size. Each line has a name, and at least one point.
pub struct Plot<'a> {
    pub title: &'a str,
    pub lines: Vec<(&'a str, Vec<(u32, f64)>)>,
}

/// Lines of ratios, each drawn worst first.
pub struct Ranking<'a> {
    pub title: &'a str,
    pub lines: Vec<(&'a str, Vec<f64>)>,
}

/// The first and the last mark of each axis are its ends.
struct Chart<'a> {
    title: &'a str,
    across: Vec<(f64, String)>,
    up: Vec<f64>,
    lines: Vec<(&'a str, Vec<(f64, f64)>)>,
}

/// The whole numbers around some logarithms.
fn span(logarithms: impl Iterator<Item = f64> + Clone) -> std::ops::RangeInclusive<i32> {
    let low = logarithms.clone().fold(f64::INFINITY, f64::min).floor() as i32;
    let high = logarithms.fold(f64::NEG_INFINITY, f64::max).ceil() as i32;
    low..=high.max(low.saturating_add(1))
}

impl fmt::Display for Plot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = |&(bytes, figure): &(u32, f64)| (f64::from(bytes).log2(), figure);
        let lines: Vec<(_, Vec<_>)> = (self.lines.iter())
            .map(|(name, points)| (*name, points.iter().map(place).collect()))
            .collect();
        let points = lines.iter().flat_map(|(_, points)| points);
        let label = |(index, power): (usize, i32)| match index % DOUBLINGS_A_LABEL {
            0 => (power.into(), in_words(1 << power)),
            _ => (power.into(), String::new()),
        };
        let across = span(points.clone().map(|it| it.0)).enumerate().map(label);
        let up = span(points.map(|it| it.1.log10())).map(|power| 10f64.powi(power));
        let (title, across, up) = (self.title, across.collect(), up.collect());
        Chart {
            title,
            across,
            up,
            lines,
        }
        .fmt(f)
    }
}

impl fmt::Display for Ranking<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |ratios: &[f64]| {
            let share = |index: usize| index as f64 / (ratios.len() - 1).max(1) as f64;
            let mut ratios = ratios.to_vec();
            ratios.sort_by(|a, b| b.total_cmp(a));
            (0..).map(share).zip(ratios).collect()
        };
        let ratios = self.lines.iter().flat_map(|it| &it.1).chain(&[1.0]);
        Chart {
            title: &format!("{}: all cases, worst first", self.title),
            across: (0..=4)
                .map(|it| (f64::from(it) / 4.0, format!("{}%", 25 * it)))
                .collect(),
            up: span(ratios.map(|it| it.log2()))
                .map(|power| 2f64.powi(power))
                .collect(),
            lines: self
                .lines
                .iter()
                .map(|(name, it)| (*name, line(it)))
                .collect(),
        }
        .fmt(f)
    }
}

impl fmt::Display for Chart<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (right, bottom) = (WIDTH - MARGIN, HEIGHT - MARGIN);
        let (first, last) = (self.across[0].0, self.across[self.across.len() - 1].0);
        let (low, high) = (self.up[0], self.up[self.up.len() - 1]);
        let x = |place: f64| MARGIN + (right - MARGIN) * (place - first) / (last - first);
        let y = |figure: f64| bottom - (bottom - MARGIN) * (figure / low).log(high / low);
        let text = |x: f64, y: f64, style: &str, text: &str| {
            format!("<text x='{x:.1}' y='{y:.1}' {style}>{text}</text>")
        };

        let size = format!("width='{WIDTH}' height='{HEIGHT}'");
        let font = "font-family='sans-serif' font-size='12'";
        writeln!(f, "<svg xmlns='http://www.w3.org/2000/svg' {size} {font}>")?;
        writeln!(f, "<rect width='100%' height='100%' fill='white'/>")?;
        let title = text(MARGIN, MARGIN / 2.0, "font-size='15'", self.title);
        writeln!(f, "{title}")?;
        for (place, label) in self.across.iter().filter(|it| !it.1.is_empty()) {
            let x = x(*place);
            let label = text(x, bottom + 20.0, "text-anchor='middle'", label);
            writeln!(
                f,
                "<path d='M{x:.1} {MARGIN}V{bottom}' stroke='#ddd'/>{label}"
            )?;
        }
        for figure in &self.up {
            let y = y(*figure);
            let label = text(
                MARGIN - 8.0,
                y + 4.0,
                "text-anchor='end'",
                &figure.to_string(),
            );
            writeln!(
                f,
                "<path d='M{MARGIN} {y:.1}H{right}' stroke='#ddd'/>{label}"
            )?;
        }
        let mut legend = MARGIN;
        for ((name, points), colour) in self.lines.iter().zip(COLOURS) {
            write!(
                f,
                "<polyline fill='none' stroke='{colour}' stroke-width='2' points='"
            )?;
            for &(place, figure) in points {
                write!(f, " {:.1},{:.1}", x(place), y(figure))?;
            }
            legend += 18.0;
            let name = text(MARGIN + 40.0, legend, &format!("fill='{colour}'"), name);
            writeln!(f, "'/>{name}")?;
        }
        writeln!(f, "</svg>")
    }
}
