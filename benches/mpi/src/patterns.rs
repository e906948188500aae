//! The cases of `programs/patterns.c`: MOC's time over the best peer's, on 2, 4 and 8 ranks.
//!
//! Each MPI's job is launched once and sleeps between its turns, so the times that a ratio compares
//! are taken within a few hundredths of a second.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::mpi::{Mpi, is_oversubscribed, output};
use crate::plot::Ranking;
use crate::table::{heading, median, ratio, rounded, row};

/// How many of the worst cases the summary names.
const WORST: usize = 5;

/// A job whose ranks wait for the number of a case.
struct Job {
    launcher: Child,
    ranks: Vec<BufReader<UnixStream>>,
}

impl Job {
    fn launch(mpi: &mut Mpi, ranks: u32) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let socket = folder.path().join("socket");
        let listener = UnixListener::bind(&socket)?;
        listener.set_nonblocking(true)?;
        let mut command = mpi.launcher(ranks, true);
        command.args(["-n", &ranks.to_string()]);
        command.arg(mpi.build("patterns", "", &[])?).arg(&socket);
        let mut job = Self {
            launcher: command.stdin(Stdio::null()).spawn()?,
            ranks: Vec::new(),
        };
        while job.ranks.len() < ranks as usize {
            match (listener.accept(), job.launcher.try_wait()?) {
                (Ok((rank, _)), _) => job.ranks.push(BufReader::new(rank)),
                (Err(_), Some(status)) => bail!("{command:?}: {status}"),
                (Err(_), None) => std::thread::sleep(Duration::from_millis(10)),
            }
        }
        Ok(job)
    }

    fn microseconds(&mut self, case: usize) -> Result<f64> {
        for rank in &mut self.ranks {
            rank.get_mut().write_all(format!("{case}\n").as_bytes())?;
        }
        let mut line = String::new();
        for rank in &mut self.ranks {
            line.clear();
            rank.read_line(&mut line)?;
        }
        Ok(line.trim().parse()?)
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.ranks.clear();
        _ = self.launcher.wait();
    }
}

struct Outcome<'a> {
    group: &'a str,
    name: &'a str,
    ratio: f64,
}

/// Prints every chosen case, then a summary for each number of ranks, and draws `ratios.svg`.
pub fn compare(
    mpis: &mut [Mpi],
    sizes: &[u32],
    rounds: u32,
    plots: &Path,
    is_chosen: impl Fn(&str) -> bool,
) -> Result<()> {
    let list = output(&mut Command::new(mpis[0].build("patterns", "", &[])?))?;
    let cases: Vec<_> = (list.lines().enumerate())
        .filter(|(_, line)| is_chosen(line))
        .filter_map(|(number, line)| Some((number, line.split_once('\t')?)))
        .collect();
    let mut all = Vec::new();
    for &ranks in sizes {
        let takes_part = |it: &&mut Mpi| it.yields || !is_oversubscribed(ranks);
        let (mut jobs, mut columns) = (Vec::new(), Vec::new());
        for mpi in mpis.iter_mut().filter(takes_part) {
            jobs.push(Job::launch(mpi, ranks)?);
            columns.push(mpi.name.as_str());
        }
        columns.push("MOC / best");
        heading(&format!("{ranks} ranks, medians, µs"), columns);
        let mut outcomes = Vec::new();
        for &(number, (group, name)) in &cases {
            let ratio =
                measure(&mut jobs, number, name, rounds).with_context(|| name.to_owned())?;
            outcomes.extend(ratio.map(|ratio| Outcome { group, name, ratio }));
        }
        outcomes.sort_by(|a, b| b.ratio.total_cmp(&a.ratio));
        all.push((format!("{ranks} ranks"), outcomes));
    }
    all.retain(|(_, outcomes)| !outcomes.is_empty());
    all.iter().for_each(|(title, it)| summarise(title, it));
    let ratios = |outcomes: &[Outcome]| outcomes.iter().map(|it| it.ratio).collect();
    let lines = all.iter().map(|(name, it)| (&**name, ratios(it))).collect();
    let title = "MOC's time over the best peer's";
    fs::create_dir_all(plots)?;
    Ok(fs::write(
        plots.join("ratios.svg"),
        Ranking { title, lines }.to_string(),
    )?)
}

/// Prints a case's row. Its ratio is MOC's median over that of the best peer, if there is one.
fn measure(jobs: &mut [Job], number: usize, name: &str, rounds: u32) -> Result<Option<f64>> {
    let mut samples = vec![Vec::new(); jobs.len()];
    for _ in 0..rounds {
        for (index, (job, samples)) in jobs.iter_mut().zip(&mut samples).enumerate() {
            match job.microseconds(number) {
                // A peer that has crashed has said so, and its column stays empty.
                Err(_) if index > 0 => {}
                figure => samples.push(figure?),
            }
        }
    }
    let medians: Vec<_> = samples.into_iter().map(median).collect();
    let ratio = ratio(medians.iter().copied().filter(Option::is_some));
    let cells = medians.into_iter().chain([ratio]);
    row(name, cells.map(|it| it.map(rounded).unwrap_or_default()));
    Ok(ratio)
}

/// The outcomes come worst first.
fn summarise(title: &str, outcomes: &[Outcome]) {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for it in outcomes {
        groups.entry(it.group).or_default().push(it.ratio);
    }
    let all = outcomes.iter().map(|it| it.ratio).collect();
    heading(title, vec!["Cases", "Geo. mean", "Above 0.9", "Worst"]);
    for (group, ratios) in groups.into_iter().chain([("All", all)]) {
        let mean = ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64;
        let above = ratios.iter().filter(|&&it| it > 0.9).count();
        let counts = [ratios.len(), above].map(|it| it.to_string());
        let [cases, above] = counts;
        row(
            group,
            [cases, rounded(mean.exp()), above, rounded(ratios[0])],
        );
    }
    for it in outcomes.iter().take(WORST) {
        row(it.name, ["", "", "", &rounded(it.ratio)].map(str::to_owned));
    }
}
