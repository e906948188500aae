//! `moc report`: one page that shows a trace, and needs nothing else.
//!
//! The page gets its data as JSON, and its script puts names only into text nodes and on a canvas.

mod model;
mod read;

use std::io::{self, Read};

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPTS: [&str; 3] = [
    include_str!("common.js"),
    include_str!("timeline.js"),
    include_str!("tables.js"),
];

/// The page for a trace.
pub fn page(title: &str, trace: impl Read) -> io::Result<String> {
    let model = read::read(title, trace)?;
    // In JSON this is the same string, and in HTML it cannot end the element.
    let data = serde_json::to_string(&model)?.replace('<', "\\u003c");
    let page = PAGE.replace("{style}", STYLE);
    let page = page.replace("{script}", &SCRIPTS.join("\n"));
    Ok(page.replacen("{data}", &data, 1))
}
