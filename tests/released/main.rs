//! The files beside this one are what version 0.1.0 wrote for `examples/ring.c`, and never change.
//! Every release reads the traces and the machine file whole, and writes each field of the others.

use std::collections::BTreeSet;
use std::fs;

use moc_tests::{Layout, Run, moc, root, spu};
use serde_json::{Value, json};

fn released(name: &str) -> String {
    fs::read_to_string(root().join("tests/released").join(name)).unwrap()
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// The data of the page that `moc report` makes of a trace.
fn report(trace: &[u8]) -> Value {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("trace.json");
    fs::write(&file, trace).unwrap();
    moc("report").arg(&file).run().succeeds();
    let page = fs::read_to_string(file.with_extension("html")).unwrap();
    let (_, data) = page.split_once(r#"type="application/json">"#).unwrap();
    parse(data.split_once("</script>").unwrap().0)
}

#[test]
fn every_event_of_a_trace_reaches_its_report() {
    for name in ["native-trace.json", "cell-trace.json"] {
        let text = released(name);
        let (trace, page) = (parse(&text), report(text.as_bytes()));
        let events = |key: &str, value: &str| {
            items(&trace["traceEvents"])
                .iter()
                .filter(|it| it[key] == value)
                .count()
        };
        let total = |list: &str, part: &str| -> usize {
            items(&page[list])
                .iter()
                .map(|it| items(&it[part]).len())
                .sum()
        };
        assert_eq!(page["header"], trace["otherData"]);
        assert_eq!(
            (&page["calls"], &page["messages"]),
            (&json!(67), &json!(15))
        );
        assert_eq!(total("tracks", "slices"), events("ph", "X"));
        assert_eq!(total("counters", "points"), events("ph", "C"));
        assert_eq!(items(&page["arrows"]).len(), events("ph", "s"));
        assert_eq!(items(&page["traffic"]).len(), events("name", "moc_traffic"));
        assert_eq!(
            page["cycles"].as_object().unwrap().len(),
            events("name", "moc_cycles")
        );
    }
}

#[test]
fn a_trace_may_be_saved_with_a_byte_order_mark() {
    let plain = released("native-trace.json");
    let marked = format!("\u{feff}{plain}");
    let wide: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [marked.as_bytes(), &wide] {
        assert_eq!(report(saved), report(plain.as_bytes()));
    }
}

#[test]
fn every_value_of_the_machine_file_is_read() {
    let (text, file) = (
        released("machine.toml"),
        tempfile::NamedTempFile::new().unwrap(),
    );
    let run = |text: &str, ranks: u32| {
        fs::write(&file, text).unwrap();
        let mut job = moc(&format!("run -n {ranks} --machine"));
        job.arg(file.path()).arg(spu("examples/ring.c")).run()
    };
    run(&text, 6).succeeds();
    run(&text, 7).fails(1, &["only 6 SPEs"]);
    let values = text
        .lines()
        .filter_map(|line| line.split_once(" = { value = "));
    let keys: Vec<_> = values.map(|(key, _)| key).collect();
    assert_eq!(keys.len(), 11);
    for key in keys {
        let spoilt = text.replace(
            &format!("\n{key} = {{ value = "),
            &format!("\n{key} = {{ value = -"),
        );
        let outcome = run(&spoilt, 2);
        assert!(
            outcome.status == 1 && outcome.stderr.contains(key),
            "{outcome}"
        );
    }
}

/// The path and the type of each field. The keys of a histogram are data, and so are left out.
fn fields(value: &Value, path: &str) -> BTreeSet<String> {
    let kind = match value {
        Value::Array(items) => {
            return items
                .iter()
                .flat_map(|it| fields(it, &format!("{path}[]")))
                .collect();
        }
        Value::Object(map) if !path.ends_with("/sizes") => {
            return map
                .iter()
                .flat_map(|(key, it)| fields(it, &format!("{path}/{key}")))
                .collect();
        }
        Value::Object(_) => "histogram",
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    [format!("{path}: {kind}")].into()
}

fn assert_has_every_field(written: &str, name: &str) {
    let [now, then] = [written, &released(name)].map(|text| fields(&parse(text), ""));
    let missing: Vec<_> = then.difference(&now).collect();
    assert!(then.len() > 20 && missing.is_empty(), "{name}: {missing:?}");
}

#[test]
fn the_statistics_have_every_field() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = format!("--profile --stats {}", file.path().display());
    Layout::Mixed
        .job(&options, 3, "examples/ring.c", "")
        .run()
        .succeeds();
    assert_has_every_field(&fs::read_to_string(file).unwrap(), "stats.json");
}

#[test]
fn the_analysis_has_every_field() {
    let outcome = moc("analyze --json examples/ring.c").run();
    assert_has_every_field(outcome.succeeds(), "analysis.json");
}
