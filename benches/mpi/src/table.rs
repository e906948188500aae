//! Figures, and the Markdown tables that show them.

/// The first figure over the least of the others, if there are others and none is missing.
pub fn ratio(figures: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let figures: Vec<f64> = figures.collect::<Option<_>>()?;
    let (ours, peers) = figures.split_first()?;
    Some(ours / peers.iter().copied().reduce(f64::min)?)
}

pub fn median(mut figures: Vec<f64>) -> Option<f64> {
    figures.sort_by(f64::total_cmp);
    let middle = figures.len().checked_sub(1)?;
    Some(figures[middle / 2].midpoint(figures[middle.div_ceil(2)]))
}

/// At least three significant digits.
pub fn rounded(figure: f64) -> String {
    let decimals = (2.0 - figure.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{figure:.decimals$}")
}

const NAME_WIDTH: usize = 52;
const CELL_WIDTH: usize = 10;

pub fn heading(title: &str, columns: Vec<&str>) {
    let rule = format!("{:->CELL_WIDTH$}", ":");
    println!();
    row(title, columns.iter().map(|&column| column.to_owned()));
    row(&"-".repeat(NAME_WIDTH), vec![rule; columns.len()]);
}

pub fn row(name: &str, cells: impl IntoIterator<Item = String>) {
    let cells: String = cells
        .into_iter()
        .map(|cell| format!(" {cell:>CELL_WIDTH$} |"))
        .collect();
    println!("| {name:NAME_WIDTH$} |{cells}");
}
