//! Holds the model to the hardware's figures, and `docs/accuracy.md` to the model.
//!
//! With `MOC_BLESS=1`, as under `make accuracy`, the page is written instead.

use std::fmt::Write;

use moc_sim::{MachineSpec, Provenance};

use crate::experiments::*;
use crate::rig::machine;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/accuracy.md");
const TEMPLATE: &str = include_str!("accuracy.md");

/// Whether a parameter was set from a figure.
#[derive(Clone, Copy)]
enum Role {
    Calibrated(&'static str),
    Predicted,
}
use Role::*;

/// A table of figures, and the rows that are off by more than they may be.
struct Table {
    text: String,
    misses: Vec<String>,
}

impl Table {
    fn new(origin: &str) -> Table {
        let text = format!(
            "| Figure | {origin} | Simulated | Error | Used for calibration |\n|---|--:|--:|--:|---|\n"
        );
        Table {
            text,
            misses: Vec::new(),
        }
    }

    /// `tolerance` is in percent.
    fn row(&mut self, what: &str, theirs: f64, ours: f64, tolerance: f64, role: Role) {
        let error = ((ours / theirs - 1.0) * 1000.0).round() / 10.0 + 0.0;
        let role = match role {
            Calibrated(parameter) => format!("yes: `{parameter}`"),
            Predicted => "no".into(),
        };
        let row = format!(
            "| {what} | {theirs} | {} | {error:+.1}% | {role} |\n",
            (ours * 100.0).round() / 100.0
        );
        self.text += &row;
        if error.abs() > tolerance {
            self.misses.push(row);
        }
    }
}

fn pipeline() -> Table {
    let mut table = Table::new("Published");
    let cycles = issue_cycles(machine("cell"), &IBM_LISTING);
    let agreeing = cycles
        .iter()
        .zip(IBM_CYCLES)
        .filter(|&(&ours, theirs)| ours == theirs)
        .count();
    table.row(
        "IBM's listing: instructions that issue in its cycle",
        17.0,
        agreeing as f64,
        0.0,
        Predicted,
    );
    table.row(
        "PS3, loop without a hint, cycles",
        30.0,
        branch_loop(""),
        3.3,
        Calibrated("branch_miss"),
    );
    table.row(
        "PS3, loop with a late hint, cycles",
        17.0,
        branch_loop("hbrr 2f, 1b"),
        5.9,
        Calibrated("hint_latency"),
    );
    let single = peak_rate(|target| format!("fma ${target}, $4, $5, $6"), 8.0);
    table.row(
        "Peak single precision, 8 SPEs, Gflop/s",
        204.8,
        single,
        1.0,
        Predicted,
    );
    let double = peak_rate(|target| format!("dfma ${target}, $4, $5"), 4.0);
    table.row(
        "Peak double precision, 8 SPEs, Gflop/s",
        14.64,
        double,
        1.0,
        Predicted,
    );
    table
}

fn measured_dma() -> Table {
    let mut table = Table::new("PS3");
    let gets = |streams: &[_]| bandwidth("ps3", "GET", 16384, 8, streams);
    for (readers, theirs) in (1..).zip([23.58, 23.78, 23.86, 23.76, 23.71]) {
        let streams: Vec<_> = (1..=readers).map(|spe| (spe, Far::Spe(0))).collect();
        let role = Calibrated(if readers == 1 {
            "data_latency"
        } else {
            "port_rate"
        });
        table.row(
            &format!("Get from one local store by {readers} of the SPEs, GB/s"),
            theirs,
            gets(&streams),
            5.0,
            role,
        );
    }
    let pairs = (0..6).flat_map(|spe| {
        (0..6)
            .filter(move |&other| other != spe)
            .map(move |other| (spe, Far::Spe(other)))
    });
    let rates: Vec<_> = pairs.map(|pair| gets(&[pair])).collect();
    table.row(
        "Slowest of the 30 pairs alone, GB/s",
        22.97,
        rates.iter().copied().fold(f64::MAX, f64::min),
        5.0,
        Predicted,
    );
    table.row(
        "Mean of the 30 pairs, GB/s",
        23.42,
        rates.iter().sum::<f64>() / 30.0,
        5.0,
        Predicted,
    );
    let partners = [0, 1, 2, 3, 4, 5].map(|spe| (spe, Far::Spe(spe ^ 1)));
    table.row(
        "Three pairs, both ways, GB/s",
        114.73,
        gets(&partners),
        5.0,
        Calibrated("duplex_rate"),
    );

    let memory = |command, size, depth| {
        bandwidth(
            "ps3",
            command,
            size,
            depth,
            &[0, 1, 2, 3, 4, 5].map(|spe| (spe, Far::Memory)),
        )
    };
    table.row(
        "Get from memory, 6 SPEs, GB/s",
        22.83,
        memory("GET", 16384, 8),
        5.0,
        Calibrated("memory_read_rate"),
    );
    table.row(
        "Put to memory, 6 SPEs, GB/s",
        22.13,
        memory("PUT", 16384, 8),
        5.0,
        Calibrated("memory_write_rate"),
    );
    table.row(
        "The same get, 2 commands in flight",
        22.83,
        memory("GET", 16384, 2),
        5.0,
        Predicted,
    );
    for size in [256, 1024, 4096] {
        table.row(
            &format!("The same get, {size} bytes a command"),
            22.0,
            memory("GET", size, 8),
            5.0,
            Predicted,
        );
    }
    table.row(
        "Atomic hand-over between 2 SPEs, ns",
        150.0,
        atomic_hand_over(),
        5.0,
        Calibrated("atomic_hit_latency"),
    );
    table
}

fn unconfirmed() -> Table {
    let mut table = Table::new("Unconfirmed");
    table.row(
        "Small get from a local store, ns",
        91.0,
        small_dma("GET", Far::Spe(2)),
        1.0,
        Calibrated("issue_latency"),
    );
    let blocking = |far| bandwidth("cell", "GET", 16384, 1, &[(0, far)]);
    table.row(
        "One 16 KiB get at a time, from a local store, GB/s",
        22.5,
        blocking(Far::Spe(2)),
        f64::MAX,
        Predicted,
    );
    table.row(
        "The same from memory, GB/s",
        15.0,
        blocking(Far::Memory),
        5.0,
        Calibrated("memory_latency"),
    );
    let exchange = |partners: [usize; 8]| {
        let streams: Vec<_> = partners.into_iter().map(Far::Spe).enumerate().collect();
        bandwidth("cell", "GET", 16384, 8, &streams)
    };
    table.row(
        "Four pairs of neighbours, both ways, GB/s",
        186.0,
        exchange([2, 3, 0, 1, 6, 7, 4, 5]),
        f64::MAX,
        Predicted,
    );
    table.row(
        "Four pairs, each across the chip, GB/s",
        78.0,
        exchange([7, 6, 5, 4, 3, 2, 1, 0]),
        f64::MAX,
        Predicted,
    );
    table
}

fn thresholds() -> Table {
    let (mut table, spec) = (
        Table::new("Original MOC"),
        MachineSpec::open("cell").unwrap(),
    );
    let (get, put) = (spec.memcpy_get_limit.into(), spec.memcpy_put_limit.into());
    table.row(
        "Largest get at which memcpy wins, bytes",
        get,
        crossover(true).into(),
        0.0,
        Calibrated("mapped_read_rate"),
    );
    table.row(
        "Largest put at which memcpy wins, bytes",
        put,
        crossover(false).into(),
        0.0,
        Calibrated("mapped_write_rate"),
    );
    table
}

/// The parameters of `cell`, and those in which the other machines differ.
fn parameters() -> String {
    let mut text = String::from("| Machine | Parameter | Value | Rests on |\n|---|---|--:|---|\n");
    let cell = MachineSpec::open("cell").unwrap();
    for name in ["cell", "ps3", "powerxcell"] {
        let spec = MachineSpec::open(name).unwrap();
        for ((key, value), (_, usual)) in spec.parameters().zip(cell.parameters()) {
            let basis = match &spec.provenance[key] {
                Provenance::Source(source) => source.clone(),
                Provenance::Estimate(estimate) => format!("**Estimate:** {estimate}"),
            };
            if name == "cell" || value != usual {
                writeln!(text, "| {name} | `{key}` | {value} | {basis} |").unwrap();
            }
        }
    }
    text
}

#[test]
fn the_model_is_as_accurate_as_its_page_says() {
    let tables = [
        ("pipeline", pipeline()),
        ("dma", measured_dma()),
        ("unconfirmed", unconfirmed()),
        ("thresholds", thresholds()),
    ];
    let mut page = TEMPLATE.replace("{parameters}\n", &parameters());
    for (name, table) in &tables {
        page = page.replace(&format!("{{{name}}}\n"), &table.text);
    }
    if std::env::var_os("MOC_BLESS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    let misses: String = tables
        .into_iter()
        .flat_map(|(_, table)| table.misses)
        .collect();
    assert!(misses.is_empty(), "too far from the hardware:\n{misses}");
    assert!(
        std::fs::read_to_string(PAGE).unwrap() == page,
        "docs/accuracy.md is stale: run `make accuracy`"
    );
}
