//! Tables of text, whose first column is aligned to the left and the others to the right.

use std::fmt;

use crate::event::Nanoseconds;

pub struct Table {
    title: String,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(title: String, heads: &[impl ToString]) -> Self {
        let rows = vec![heads.iter().map(ToString::to_string).collect()];
        Self { title, rows }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        // A name from the program is not to move the terminal's cursor.
        let plain = |cell: String| cell.replace(char::is_control, "?");
        self.rows.push(cells.into_iter().map(plain).collect());
    }
}

/// One without rows is left out.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.rows.len() == 1 {
            return Ok(());
        }
        let mut widths = vec![0; self.rows[0].len()];
        for (column, cell) in self.rows.iter().flat_map(|row| row.iter().enumerate()) {
            widths[column] = widths[column].max(cell.chars().count());
        }
        writeln!(f, "\n{}", self.title)?;
        for row in &self.rows {
            write!(f, "  {:<1$}", row[0], widths[0])?;
            for (cell, width) in row.iter().zip(&widths).skip(1) {
                write!(f, "  {cell:>width$}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

pub fn time(time: Nanoseconds) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "us")];
    match units.iter().find(|(unit, _)| time as f64 >= *unit) {
        Some((unit, name)) => format!("{:.2} {name}", time as f64 / unit),
        None => format!("{time} ns"),
    }
}

pub fn share(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}
