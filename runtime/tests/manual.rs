//! The manual's table of tunables is the code's.

use moc_runtime::tunables::{Tunable, Tunables};

fn table(is_agreed: bool) -> String {
    let row = |it: &Tunable| {
        let name = it.name.to_uppercase();
        format!("| `MOC_{name}` | {} | {} |\n", it.default, it.meaning)
    };
    let rows = Tunables::TABLE.iter();
    let rows: String = (rows.filter(|it| it.is_agreed == is_agreed).map(row)).collect();
    format!("|---|--:|---|\n{rows}\n")
}

#[test]
fn the_manual_lists_each_tunable() {
    let page = format!("{}\n", include_str!("../../docs/tunables.md"));
    for table in [table(true), table(false)] {
        assert!(page.contains(&table), "the page should have:\n{table}");
    }
}
