//! Turns the table of calls into entry points.
//!
//! For each call, `entries.rs` gets a function that checks and converts each C argument with the
//! function of `check` that is named after its kind, calls the body, and writes its results. It also
//! gets the exported symbols around that function.

use std::path::PathBuf;
use std::{env, fs, io};

use moc_calls::{Access, Argument, Call, CallId, Faces, Form, calls};

/// The kinds that other arguments are checked against, and the kinds of those others.
const COMMUNICATORS: &[&str] = &["comm", "intracomm", "intercomm"];
const RANKS: &[&str] = &["dest", "source", "root"];
/// The other kinds whose checks look for an object of the rank's.
const OBJECTS: &[&str] = &[
    "data",
    "room",
    "typed_data",
    "typed_room",
    "target",
    "win",
    "file",
    "session",
    "datatype",
    "oldtype",
    "oldtypes",
    "group",
    "requests",
    "kept_requests",
];
/// The kinds that a body gets as they are.
const UNCHECKED: &[&str] = &[
    "plain",
    "root_string",
    "root_ints",
    "root_infos",
    "words",
    "word_lists",
];
/// The kinds that a body takes as a generic parameter, and so never with their position.
const GENERIC: &[&str] = &[
    "blocks",
    "rooms",
    "uneven_blocks",
    "uneven_rooms",
    "parts",
    "statuses",
];
/// The kinds that are a body's results, unless the call reads them too.
const RESULTS: &[&str] = &[
    "out",
    "wide_out",
    "flag",
    "address_out",
    "status",
    "text",
    "label",
    "optional",
];
/// The bodies whose common case is done by a function of `fast_path`, with that function.
const FAST: &[(&str, &str)] = &[
    ("send", "send::<false>"),
    ("ssend", "send::<true>"),
    ("recv", "recv"),
    ("isend", "isend"),
    ("irecv", "irecv"),
    ("put", "transfer::<true>"),
    ("get", "transfer::<false>"),
    ("accumulate", "accumulate"),
    ("get_accumulate", "get_accumulate"),
    ("fetch_and_op", "fetch_and_op"),
    ("win_flush", "flush"),
    ("win_flush_local", "flush"),
];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let directory = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(
        directory.join("entries.rs"),
        calls().map(|it| entries(&it)).collect::<String>(),
    )
}

/// The Rust type that is passed like a C type, or like the variable of a C declaration.
fn rust_type(declaration: &str) -> String {
    let c_type = declaration.trim_start_matches("const ").split(' ').next();
    let base = match c_type.unwrap_or_default() {
        "int" => "c_int",
        "MPI_T_cb_safety" | "MPI_T_source_order" => "c_int",
        "double" => "f64",
        "MPI_Aint" => "isize",
        "MPI_Count" | "MPI_Offset" => "i64",
        "MPI_Status" => "Status",
        it if it.starts_with("MPI_") && !it.contains("_function") => "Handle",
        _ => "u8",
    };
    match declaration.contains(['*', '[']) || declaration.contains("_function ") {
        true => format!("*mut {base}"),
        false => base.into(),
    }
}

fn arguments(call: &Call) -> impl Iterator<Item = &Argument> {
    call.arguments.iter().filter(|it| it.kind != "...")
}

fn list<'a>(
    arguments: impl IntoIterator<Item = &'a Argument>,
    item: impl Fn(&Argument) -> String,
) -> String {
    arguments.into_iter().map(|it| item(it) + ", ").collect()
}

fn parameter(argument: &Argument) -> String {
    format!("{}: {}", argument.name, rust_type(&argument.declaration))
}

/// The statement that checks an argument, and gives its name to the checked value.
fn check(
    Argument {
        name, kind, parts, ..
    }: &Argument,
) -> String {
    let context = match kind {
        _ if RANKS.contains(kind) => "comm.0, ",
        _ if COMMUNICATORS.contains(kind) || OBJECTS.contains(kind) => "&library, ",
        _ => "",
    };
    format!(
        "let {name} = At(check::{kind}({context}{name}, {})?, {name}.1);\n",
        parts.join(", ")
    )
}

/// The first argument of a collective's body: its form, which names the call.
fn form(call: &Call) -> String {
    let name = call.name.trim_end_matches("_c").trim_end_matches("_init");
    let name = match call.form {
        Form::Immediate => &name[1..],
        Form::Blocking | Form::Persistent => name,
        Form::Plain => return String::new(),
    };
    let words = name
        .split('_')
        .map(|word| word[..1].to_uppercase() + &word[1..]);
    format!(
        "mpi::{:?}(Collective::{}), ",
        call.form,
        words.collect::<String>()
    )
}

/// The statements that check a call's arguments, run its body and write its results.
fn checks_and_body(call: &Call) -> String {
    let is_part = |it: &&Argument| {
        call.arguments
            .iter()
            .any(|other| other.parts.contains(&it.name))
    };
    let is_result = |it: &&Argument| RESULTS.contains(&it.kind) && call.access(it) == Access::Write;
    let mut text = String::new();
    for (position, Argument { name, .. }) in arguments(call).enumerate() {
        text += &format!("let {name} = At({name}, {position});\n");
    }
    let mut whole: Vec<_> = arguments(call).filter(|it| !is_part(it)).collect();
    let (results, passed): (Vec<_>, Vec<_>) = whole
        .iter()
        .copied()
        .filter(|it| it.kind != "hints")
        .partition(is_result);
    whole.sort_by_key(|it| !COMMUNICATORS.contains(&it.kind));
    text.extend(
        whole
            .into_iter()
            .filter(|it| !UNCHECKED.contains(&it.kind))
            .map(check),
    );

    let passed = list(passed, |it| match GENERIC.contains(&it.kind) {
        true => format!("{}.0", it.name),
        false => format!("pass({})", it.name),
    });
    let body = format!("library.{}({}{passed})", call.body, form(call));
    if results.is_empty() {
        return text + &body;
    }
    let mut places = Vec::new();
    for Argument {
        name, declaration, ..
    } in results
    {
        match (*name, declaration.split(' ').next()) {
            // The length of the text before it.
            ("resultlen", _) => places = vec![format!("({}, {name}.0)", places.concat())],
            // A communicator that could not be made is null, and so is a datatype whose attribute could not be copied.
            (_, Some(kind @ ("MPI_Comm" | "MPI_Datatype")))
                if kind == "MPI_Comm" || call.body.contains("dup") =>
            {
                text += &format!("{name}.0.set(Handle(abi::{}_NULL));\n", kind.to_uppercase());
                places.push(format!("{name}.0"));
            }
            _ => places.push(format!("{name}.0")),
        }
    }
    // A call for several requests has results even if one has failed, and then its outcome.
    places.extend(
        arguments(call)
            .find(|it| it.kind == "statuses")
            .map(|_| "()".into()),
    );
    let names: Vec<_> = (0..places.len()).map(|it| format!("result{it}")).collect();
    text += &format!("let ({}) = {body}?;\n", names.join(", "));
    text.extend(
        names
            .iter()
            .zip(places)
            .map(|(name, place)| format!("{name}.store({place})?;\n")),
    );
    text + "Ok(())"
}

/// A call's outcome, with an error led to the handler of its window, file or session, if it has one.
fn blamed(call: &Call, outcome: &str) -> Option<String> {
    let of_type = |c_type| {
        arguments(call)
            .find(|it| it.base_type() == c_type && !it.is_pointer())
            .map(|it| it.name)
    };
    let is_on_files = call.name.starts_with("File_") && call.returns.is_none()
        || call.name.starts_with("Register_datarep");
    let (blame, handle) = match (of_type("MPI_Win"), of_type("MPI_Session")) {
        _ if is_on_files => ("file", of_type("MPI_File").unwrap_or("Handle::NO_FILE")),
        (Some(window), _) => ("window", window),
        (_, session) => ("session", session?),
    };
    Some(format!(
        "({outcome}).map_err(|error| blamed(error, {handle}, Mpi::blame_{blame}))"
    ))
}

/// A call's symbols, and the functions behind them.
fn entries(call: &Call) -> String {
    let id = format!("CallId({:#x})", CallId::of(&call.name).0);
    let comm_at = arguments(call).position(|it| COMMUNICATORS.contains(&it.kind));
    let comm = comm_at.map_or("Handle::NO_COMM", |position| call.arguments[position].name);
    let symbol = |prefix: &str, signature: &str, body: &str| {
        format!(
            "#[unsafe(no_mangle)]\nunsafe extern \"C\" fn {prefix}{}{signature} {{ {body} }}\n",
            call.name
        )
    };

    let parameters = list(arguments(call), parameter);
    let names = list(arguments(call), |it| it.name.into());
    let name = format!("{}{}", call.prefixes()[0], call.name).to_lowercase();
    let result = call.returns.as_deref().map(rust_type);
    let (library, held) = match call.any_time {
        true => ("Anytime".into(), "None".into()),
        false => (
            format!("Running(PROCESS.enter({id})?)"),
            format!("Some({comm})"),
        ),
    };
    let mut text = format!(
        "#[inline(always)]\nunsafe fn checked_{name}({parameters}) -> {} {{\nlet library = {library};\n{}\n}}\n",
        result.as_deref().unwrap_or("Outcome"),
        checks_and_body(call),
    );
    let mut outcome = format!("checked_{name}({names})");
    if let Some((_, fast)) = FAST.iter().find(|it| it.0 == call.body) {
        text += &format!(
            "#[cold]\n#[inline(never)]\nunsafe fn general_{name}({parameters}) -> Outcome {{ {outcome} }}\n"
        );
        outcome = format!(
            "match fast_path::{fast}({id}, {names}) {{ Some(it) => it, None => general_{name}({names}) }}"
        );
    }

    let signature = format!("({parameters}) -> {}", result.as_deref().unwrap_or("c_int"));
    let widened = list(arguments(call), |it| match &*rust_type(&it.declaration) {
        "Handle" => format!("{}.0 as i64", it.name),
        _ => format!("{} as i64", it.name),
    });
    let faces = [(false, Faces::Moc), (true, Faces::Mpi)];
    for (is_moc, _) in faces.into_iter().filter(|it| it.1 != call.faces) {
        let function = format!(
            "{}_{}",
            if is_moc { "moc" } else { "mpi" },
            call.name.to_lowercase()
        );
        let (inline, body) = match (&result, is_moc) {
            (Some(_), _) => ("inline(always)", outcome.clone()),
            (None, true) => (
                "cfg_attr(not(spu), inline(never))",
                format!("returned({outcome})"),
            ),
            (None, false) if call.name.starts_with("T_") => {
                ("inline(never)", format!("returned_to_tool({outcome})"))
            }
            (None, false) => {
                let (outcome, comm) = blamed(call, &outcome)
                    .map_or((outcome.clone(), comm), |it| (it, "Handle::NO_COMM"));
                (
                    "inline(never)",
                    format!("handled::<{}>({outcome}, {id}, {comm})", call.any_time),
                )
            }
        };
        text += &format!(
            "#[{inline}]\nunsafe extern \"C\" fn {function}{signature} {{ {body} }}\n\
             #[cfg(not(spu))]\n#[cold]\n#[inline(never)]\nunsafe extern \"C\" fn guarded_{function}{signature} \
             {{ host::guarded({id}, {is_moc}, &[{widened}], {held}, &mut || {function}({names})) }}\n"
        );
        let body = format!(
            "#[cfg(not(spu))] if host::is_guarded() {{ return guarded_{function}({names}); }} {function}({names})"
        );
        let prefixes = call
            .prefixes()
            .iter()
            .filter(|it| (**it == "MOC_") == is_moc);
        text.extend(prefixes.map(|prefix| symbol(prefix, &signature, &body)));
    }
    text
}
