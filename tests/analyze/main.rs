//! `moc calls` and `moc analyze`.
//!
//! The C files here carry what is expected of them. Calls marked `// channel NAME` are in one
//! channel exactly if they have the same name. `// warning KIND` marks each line that is warned of.
//! A call inside a wrapper counts for the line that calls the wrapper.

mod runs;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use moc_tests::{Run, moc, root};
use serde_json::{Value, json};

/// The files of each program here that runs, on three ranks or more.
const RUNNABLE: [&str; 4] = [
    "tests/analyze/tags.c",
    "tests/analyze/handles.c",
    "tests/analyze/hidden.c",
    "tests/analyze/wrappers.c tests/analyze/parts/post.c",
];

fn json_of(words: &str) -> Value {
    serde_json::from_str(moc(words).arg("--json").run().succeeds()).unwrap()
}

fn analyze(files: &str) -> Value {
    json_of(&format!("analyze {files}"))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn sources_in(directory: &str) -> Vec<String> {
    let names = fs::read_dir(root().join(directory))
        .unwrap()
        .map(|it| it.unwrap().file_name());
    let paths = names.map(|name| format!("{directory}/{}", name.display()));
    paths.filter(|it| it.ends_with(".c")).collect()
}

/// The word after each `// marker`, by line.
fn marks(file: &str, marker: &str) -> BTreeMap<u64, String> {
    let text = fs::read_to_string(root().join(file)).unwrap();
    let mark = |(number, line): (_, &str)| {
        Some((number, line.split_once(&format!("// {marker} "))?.1.into()))
    };
    (1..).zip(text.lines()).filter_map(mark).collect()
}

fn outermost_line(call: &Value) -> u64 {
    items(&call["via"]).last().unwrap_or(call)["line"]
        .as_u64()
        .unwrap()
}

#[test]
fn channels_and_warnings_are_as_marked() {
    for files in RUNNABLE.into_iter().chain([
        "tests/analyze/faults.c",
        "tests/analyze/two_targets.c",
        "tests/analyze/openmp.c",
    ]) {
        let (report, file) = (analyze(files), files.split(' ').next().unwrap());
        assert_eq!(report["missing"], json!([]), "{file}");
        let warning = |it: &Value| (outermost_line(it), it["kind"].as_str().unwrap().into());
        let warnings: BTreeMap<_, String> = items(&report["warnings"]).map(warning).collect();
        assert_eq!(warnings, marks(file, "warning"), "{file}");

        let mut expected = BTreeMap::<_, BTreeSet<_>>::new();
        for (line, name) in marks(file, "channel") {
            expected.entry(name).or_default().insert(line);
        }
        let lines = |channel: &Value| {
            let sides = ["sends", "receives", "probes"].into_iter();
            sides
                .flat_map(|side| items(&channel[side]))
                .map(outermost_line)
                .collect()
        };
        let found: BTreeSet<BTreeSet<_>> = items(&report["channels"]).map(lines).collect();
        if !expected.is_empty() {
            assert_eq!(found, expected.into_values().collect(), "{file}");
        }
    }
}

#[test]
fn the_examples_raise_no_warning() {
    for file in sources_in("examples") {
        let report = analyze(&file);
        for list in ["warnings", "notes", "missing"] {
            assert_eq!(report[list], json!([]), "{file}");
        }
    }
}

#[test]
fn a_call_site_has_its_place_constants_and_kind_of_datatype() {
    let report = analyze("tests/analyze/handles.c");
    let site = |call: &str, nth| {
        items(&report["sites"])
            .filter(|it| it["call"] == call)
            .nth(nth)
            .unwrap()
    };
    let values =
        |site: &Value| Value::from_iter(items(&site["arguments"]).map(|it| it["values"].clone()));
    let both = site("MPI_Sendrecv", 0);
    assert_eq!(both["file"], "tests/analyze/handles.c");
    assert_eq!(
        (&both["line"], &both["function"]),
        (&json!(49), &json!("main"))
    );
    assert_eq!(
        values(both),
        json!([
            null,
            [1],
            ["MPI_INT"],
            [0],
            [1],
            null,
            [1],
            ["MPI_INT"],
            [0],
            [1],
            ["MPI_COMM_SELF"],
            ["MPI_STATUS_IGNORE"]
        ])
    );
    assert_eq!(both["arguments"][5]["expression"], "n + 1");
    assert_eq!(both["differentiable"], false);
    let derived = site("MPI_Send", 1);
    assert_eq!(derived["differentiable"], true);
    assert_eq!(
        values(derived)[2],
        json!(["MPI_Type_vector of MPI_DOUBLE at tests/analyze/handles.c:16"])
    );
    assert_eq!(
        site("MPI_Startall", 0)["channels"],
        site("MPI_Send_init", 0)["channels"]
    );
    assert_eq!(
        site("MPI_Wait", 0)["channels"],
        site("MPI_Irecv", 0)["channels"]
    );
}

#[test]
fn a_call_in_a_macro_s_argument_keeps_its_text() {
    let report = analyze("tests/analyze/macros.c");
    let texts = items(&report["sites"]).map(|it| it["arguments"][0]["expression"].clone());
    assert_eq!(
        Value::from_iter(texts),
        json!(["&argc", "&n[1]", "&n[2]", null, null, null, null, null])
    );
}

#[test]
fn half_a_program_gets_notes_and_no_warning() {
    let report = analyze("tests/analyze/wrappers.c");
    assert_eq!(report["missing"], json!(["fetch", "open_box", "post"]));
    assert_eq!(report["warnings"], json!([]));
    let report = analyze("tests/analyze/faults.c -D main=start");
    assert_eq!(
        (&report["missing"], &report["warnings"]),
        (&json!(["main"]), &json!([]))
    );
    assert_ne!(report["notes"], json!([]));
}

#[test]
fn warnings_fail_only_a_strict_analysis() {
    let lenient = moc("analyze tests/analyze/faults.c").run();
    assert!(lenient.succeeds().contains(
        "tests/analyze/faults.c:6:5: warning: no receive can match \
         MPI_Send(dest=1, tag=2, comm=MPI_COMM_WORLD)\n    called from tests/analyze/faults.c:22:9\n"
    ));
    assert_eq!(
        moc("analyze --strict tests/analyze/faults.c").run().status,
        1
    );
    moc("analyze --strict -std=c11 -O2 -g -Wall examples/ring.c -lm")
        .run()
        .succeeds();
}

#[test]
fn bad_input_is_named() {
    moc("analyze absent.c")
        .run()
        .fails(1, &["absent.c", "No such file"]);
    moc("analyze README.md")
        .run()
        .fails(1, &["README.md is no C source"]);
    moc("calls MPI_Sned")
        .run()
        .fails(1, &["no call `MPI_Sned`"]);
    let broken = moc("analyze examples/ring.c -D pass_on=+").run();
    assert!(
        broken.status == 1 && broken.stderr.contains("examples/ring.c:36"),
        "{broken}"
    );
}

#[test]
fn calls_are_classified() {
    let catalogue = json_of("calls");
    let summary = |name: &str| {
        let call = items(&catalogue["calls"])
            .find(|it| it["name"] == name)
            .unwrap();
        let facts = call
            .as_object()
            .unwrap()
            .iter()
            .filter(|it| it.1 == true && it.0 != "supported");
        let argument = |it: &Value| {
            let letters = [("read", "r"), ("written", "w")]
                .map(|(key, letter)| if it[key] == true { letter } else { "" });
            format!("{}:{}", it["role"].as_str().unwrap(), letters.concat())
        };
        let mut words: Vec<_> = facts.map(|it| it.0.clone()).collect();
        words.sort();
        words.extend(items(&call["arguments"]).map(argument));
        words.join(" ")
    };
    for (name, expected) in [
        (
            "MOC_ISsend",
            "non_blocking point_to_point sends buffer:r count:r datatype:r destination:r tag:r communicator:r request:w",
        ),
        (
            "MPI_Mrecv",
            "point_to_point receives buffer:w count:r datatype:r message:rw status:w",
        ),
        (
            "MPI_Iprobe",
            "non_blocking probes source:r tag:r communicator:r other:w status:w",
        ),
        (
            "MPI_Bcast",
            "collective buffer:rw count:r datatype:r root:r communicator:r",
        ),
        (
            "MPI_Iallreduce_c",
            "collective non_blocking reduction buffer:r buffer:w count:r datatype:r operator:r communicator:r request:w",
        ),
        (
            "MPI_Barrier_init",
            "collective non_blocking persistent communicator:r other:r request:w",
        ),
        (
            "MPI_Reduce_local",
            "reduction buffer:r buffer:rw count:r datatype:r operator:r",
        ),
        (
            "MPI_Cart_sub",
            "makes_communicator communicator:r other:r communicator:w",
        ),
        ("MPI_Comm_get_parent", "communicator:w"),
        ("MPI_Comm_free", "frees_communicator communicator:rw"),
        ("MPI_Wait", "request:rw status:w"),
        (
            "MPI_File_read",
            "other:r buffer:w count:r datatype:r status:w",
        ),
    ] {
        assert_eq!(summary(name), expected, "{name}");
    }
}
