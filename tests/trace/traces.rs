//! What `--trace` writes.

use std::collections::BTreeSet;
use std::fs;

use moc_tests::{Layout, Run, command, compiled, moc, root};
use serde_json::{Value, json};

use crate::program;
use crate::trace::{Trace, number, time};

fn details(call: &Value) -> Value {
    json!(["peer", "tag", "comm", "bytes"].map(|field| &call["args"][field]))
}

#[test]
fn each_call_has_its_slice_and_each_message_its_arrow() {
    for layout in Layout::ALL {
        let (outcome, trace) = Trace::of(layout, "", 3, &program("traced.c"), "");
        assert_eq!((outcome.succeeds(), &*outcome.stderr), ("", ""));
        assert_eq!(trace.named("X", "MPI_Wait").count(), 403);
        assert_eq!(trace.named("X", "MPI_Finalize").count(), 3);
        let (world, name) = ("MPI_COMM_WORLD", &trace.call(0, "MPI_Recv")["args"]["comm"]);
        assert!(name.as_str().unwrap().starts_with("</script><img"));
        for (rank, call, expected) in [
            (1, "MPI_Send", json!([2, 11, world, 1002])),
            (1, "MPI_Irecv", json!([-1, -2, world, 9000])),
            (1, "MPI_Wait", json!([0, 10, world, 1001])),
            (2, "MPI_Ssend", json!([2, 7, name, 12000])),
            (0, "MPI_Recv", json!([0, 7, name, 12000])),
            (2, "MPI_Allreduce", json!([null, null, world, 80])),
        ] {
            assert_eq!(
                details(trace.call(rank, call)),
                expected,
                "{layout:?} {call}"
            );
        }

        let mut found = BTreeSet::new();
        for (send, receive) in trace.arrows() {
            let (from, to) = (trace.around(send), trace.around(receive));
            let bytes = number(&from["args"]["bytes"]);
            assert_eq!(to["args"]["bytes"], bytes, "{layout:?} {from} {to}");
            assert!(to["name"] == "MPI_Wait" || to["name"] == "MPI_Recv", "{to}");
            found.insert((number(&from["pid"]), number(&to["pid"]), bytes));
        }
        let others = [(0, 1, 1001), (1, 2, 1002), (2, 0, 1003), (2, 0, 12000)];
        let expected = (0..200).map(|bytes| (1, 2, bytes)).chain(others).collect();
        assert_eq!(found, expected, "{layout:?}");
    }
}

/// Both ends of an arrow give the size that their own rank has seen.
#[test]
fn every_way_of_sending_and_receiving_has_arrows() {
    for layout in Layout::ALL {
        for name in ["random_traffic", "requests", "matching", "completion"] {
            let source = format!("tests/behaviour/{name}.c");
            let (outcome, trace) = Trace::of(layout, "", 3, &source, "0");
            outcome.succeeds();
            let arrows = trace.arrows();
            assert_eq!(arrows.len() as u64, trace.messages(), "{outcome}");
            assert!(!arrows.is_empty());
            for (send, receive) in arrows {
                assert_eq!(send["args"]["bytes"], receive["args"]["bytes"], "{outcome}");
            }
        }
    }
}

#[test]
fn a_cancelled_send_has_no_arrow_and_moves_no_other() {
    for layout in Layout::ALL {
        let (outcome, trace) = Trace::of(layout, "", 2, &program("cancelled.c"), "");
        let mut arrows = trace.arrows();
        arrows.retain(|(send, _)| send["args"]["tag"] == 1);
        let sizes = |(send, receive): (&Value, &Value)| {
            let [sent, received] = [send, receive].map(|it| &trace.around(it)["args"]["bytes"]);
            assert_eq!(sent, received, "{outcome}");
            format!("{sent}\n")
        };
        assert_eq!(
            String::from_iter(arrows.into_iter().map(sizes)),
            outcome.succeeds()
        );
        assert!(
            (100..200).contains(&outcome.stdout.lines().count()),
            "{outcome}"
        );
    }
}

#[test]
fn sites_are_lines_where_there_is_debug_information() {
    let source = root().join(program("traced.c"));
    let executable = compiled(command("mpicc").arg("-g"), &source, "debug");
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut job = moc("run -n 3 --trace");
    job.arg(file.path()).arg(executable).run().succeeds();
    let (trace, text) = (
        Trace::read(file.path()),
        fs::read_to_string(&source).unwrap(),
    );
    let site = |mark| {
        let line = text.lines().position(|line| line.contains(mark)).unwrap();
        format!("{}:{}", source.display(), line + 1)
    };
    let mut arrows = trace.arrows();
    arrows.retain(|(send, _)| send["args"]["call"] == "MPI_Send");
    assert_eq!(arrows.len(), 3);
    for (send, receive) in arrows {
        assert_eq!(send["args"]["site"], site("/* SEND */"));
        assert_eq!(receive["args"]["site"], site("/* POST */"));
    }
    let waits = trace.named("X", "MPI_Wait");
    let sites: BTreeSet<_> = waits.map(|it| it["args"]["site"].as_str()).collect();
    assert_eq!(sites.len(), 2);
}

#[test]
fn each_thread_has_a_track() {
    let (outcome, trace) = Trace::of(Layout::Native, "", 2, "tests/programs/threads.c", "");
    outcome.succeeds();
    let tracks: BTreeSet<_> = trace.events("X").map(|it| number(&it["tid"])).collect();
    assert_eq!((tracks.len(), trace.arrows().len()), (2 * 7, 4 * 50));
}

#[test]
fn a_cell_s_trace_agrees_with_its_statistics_and_changes_none() {
    let directory = tempfile::tempdir().unwrap();
    let [plain, traced] = ["plain", "traced"].map(|name| directory.path().join(name));
    for layout in [Layout::Spes, Layout::Mixed] {
        let options = |file: &std::path::Path| format!("--seed 3 --stats {}", file.display());
        let without = layout.job(&options(&plain), 4, "examples/ring.c", "").run();
        let (with, trace) = Trace::of(layout, &options(&traced), 4, "examples/ring.c", "");
        assert_eq!(with.succeeds(), without.succeeds());
        let stats = fs::read_to_string(&plain).unwrap();
        assert_eq!(stats, fs::read_to_string(&traced).unwrap());
        let (_, again) = Trace::of(layout, "--seed 3", 4, "examples/ring.c", "");
        assert!(trace.0 == again.0);

        let stats: Value = serde_json::from_str(&stats).unwrap();
        for spe in stats["spes"].as_array().unwrap() {
            let is_its = |event: &&Value| event["pid"] == spe["rank"];
            let commands = trace
                .events("X")
                .filter(is_its)
                .filter(|it| it["cat"] == "dma");
            let counted = ["get", "put", "signal"].map(|kind| number(&spe["dma"][kind]["bytes"]));
            assert_eq!(
                commands.map(|it| number(&it["args"]["bytes"])).sum::<u64>(),
                counted.iter().sum::<u64>()
            );
            let cycles = trace.named("M", "moc_cycles").find(is_its).unwrap();
            assert_eq!(cycles["args"], spe["buckets"]);
            for (counter, unit) in [("MFC queue", "commands"), ("unmatched", "messages")] {
                let points = trace.named("C", counter).filter(is_its);
                let values: Vec<_> = points.map(|it| number(&it["args"][unit])).collect();
                assert!(values.contains(&1) && values.ends_with(&[0]), "{values:?}");
            }
        }
        let bus: Vec<_> = trace.named("C", "bus").collect();
        let bytes = |[this, next]: &[&Value; 2]| {
            this["args"]["GB/s"].as_f64().unwrap() * (time(&next["ts"]) - time(&this["ts"])) as f64
        };
        let share =
            bus.array_windows().map(bytes).sum::<f64>() / number(&stats["bus"]["bytes"]) as f64;
        assert!((0.99..1.01).contains(&share), "{share}");
    }
}

#[test]
fn a_trace_replaces_only_a_trace() {
    let directory = tempfile::tempdir().unwrap();
    let [source, trace] = ["ring.c", "trace"].map(|name| directory.path().join(name));
    let job = |file: &std::path::Path| {
        let options = format!("--trace {}", file.display());
        Layout::Native
            .job(&options, 1, "examples/hello.c", "")
            .run()
    };
    fs::write(&source, "int main;").unwrap();
    job(&source).fails(1, &["would overwrite", "ring.c"]);
    assert_eq!(fs::read_to_string(&source).unwrap(), "int main;");
    for _ in 0..2 {
        job(&trace).succeeds();
    }
}

#[test]
fn what_cannot_be_traced_is_refused() {
    let job = |options| Layout::Native.job(options, 2, "examples/hello.c", "").run();
    job("--trace /no/such/t.json").fails(1, &["cannot write /no/such/t.json"]);
    job("--trace /dev/full").fails(1, &["cannot write the trace", "No space"]);
    let mut real = Layout::Spes.job("--trace /dev/null", 2, "examples/hello.c", "");
    (real.env("__MOC_FAKE_SPUFS", "ps3").run()).fails(1, &["--trace"]);
}
