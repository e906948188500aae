//! `--bind-to` and `--map-by`, on the machine at hand. The unit tests have a larger one.

use std::collections::BTreeSet;

use moc_tests::{Run, moc};

/// The lists of CPUs that the ranks may run on.
fn allowed(options: &str) -> Vec<String> {
    let mut job = moc(&format!("run {options} sed -n"));
    let outcome = job
        .args([r"s/^Cpus_allowed_list:\s*//p", "/proc/self/status"])
        .run();
    outcome.sorted_lines().into_iter().map(Into::into).collect()
}

#[test]
fn bound_ranks_have_a_cpu_each() {
    let whole = &allowed("")[0];
    let size = |range: &str| match range.split_once('-') {
        Some((first, last)) => last.parse::<usize>().unwrap() + 1 - first.parse::<usize>().unwrap(),
        None => 1,
    };
    let cpus: usize = whole.split(',').map(size).sum();
    for options in [
        &format!("--bind-to hwthread -n {cpus}"),
        "--map-by ppr:1:hwthread",
    ] {
        let lists = allowed(options);
        let numbers: BTreeSet<u32> = lists.iter().map(|it| it.parse().unwrap()).collect();
        assert_eq!((lists.len(), numbers.len()), (cpus, cpus), "{options}");
    }
    assert_eq!(
        allowed("--map-by core --bind-to none -n 2"),
        [&whole[..]; 2]
    );
}

#[test]
fn ppr_gives_the_number_of_ranks() {
    assert_eq!(allowed("--map-by ppr:3:node").len(), 3);
    assert_eq!(allowed("--map-by ppr:3:node -n 2").len(), 2);
    assert_eq!(allowed("--map-by ppr:3:node -n 1 true :").len(), 2);
    moc("run --map-by ppr:3:node -n 4 true")
        .run()
        .fails(1, &["slots for 3"]);
}
