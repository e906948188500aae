//! What `--profile` prints.

use moc_tests::{Layout, Run};

use crate::program;

/// The words of each row of a table, without its head.
fn table<'a>(profile: &'a str, title: &str) -> Vec<Vec<&'a str>> {
    let lines = profile.lines().skip_while(|line| !line.starts_with(title));
    let rows = lines.skip(2).take_while(|line| !line.is_empty());
    rows.map(|row| row.split_whitespace().collect()).collect()
}

#[test]
fn calls_sites_and_traffic_are_counted() {
    for layout in Layout::ALL {
        let outcome = layout.job("--profile", 3, program("traced.c"), "").run();
        assert_eq!(outcome.succeeds(), "");
        let table = |title| table(&outcome.stderr, title);
        let calls = table("time in MPI")
            .into_iter()
            .map(|row| row[row.len() - 1]);
        assert_eq!(Vec::from_iter(calls), ["12", "411", "412"], "{outcome}");
        assert_eq!(
            table("bytes sent point to point"),
            [
                ["0", "-", "1001", "-"],
                ["1", "-", "-", "20902"],
                ["2", "13003", "-", "-"]
            ]
        );
        let isend = table("top calls by bytes")
            .into_iter()
            .find(|row| row[0] == "MPI_Isend");
        assert!(
            isend.is_some_and(|row| row[1] == "200" && row.ends_with(&["19900"])),
            "{outcome}"
        );
        assert_eq!(
            table("top call sites by bytes")[0][..2],
            ["MPI_Irecv", "at"]
        );
        assert_eq!(table("top call sites by time").len(), 8);
        assert_eq!(
            outcome.stderr.contains("\n  dependency "),
            layout != Layout::Native
        );
    }
}

#[test]
fn waiting_is_told_from_copying() {
    let (_, trace) = crate::trace::Trace::of(Layout::Spes, "", 3, &program("traced.c"), "");
    let times = |rank, name| {
        let call = trace.call(rank, name);
        [&call["args"]["waiting"], &call["dur"]].map(|it| it.as_f64().unwrap())
    };
    // The sender computes first, and then 12,000 bytes take about half a microsecond.
    let [waiting, all] = times(0, "MPI_Recv");
    assert!(
        waiting > 50.0 && (0.47..5.0).contains(&(all - waiting)),
        "{waiting} of {all}"
    );
    assert_eq!(times(1, "MPI_Isend")[0], 0.0);
}

#[test]
fn a_large_job_lists_its_busiest_pairs() {
    let outcome = Layout::Native
        .job("--profile", 13, "examples/ring.c", "")
        .run();
    let pairs = table(
        &outcome.stderr,
        "bytes sent point to point, the busiest of 13",
    );
    assert_eq!(
        (pairs.len(), &pairs[12][..]),
        (13, &["12", "0", "18724", "5"][..]),
        "{outcome}"
    );
}
