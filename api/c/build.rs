//! Turns the table of calls into entry points and argument checks.
//!
//! For each call, `entries.rs` gets a function that takes the C arguments, checks and converts each
//! with the function of `check` that is named after its kind, and hands them to the call's body in
//! `calls`; and the exported symbols around it. `datatypes.rs` is the table of predefined types.

use std::path::PathBuf;
use std::{env, fs, io};

use moc_calls::{Argument, Call, CallId, Faces, Form, abi, calls};

/// The kinds that other arguments are checked against, and the kinds of those others.
const COMMUNICATORS: &[&str] = &["comm", "intracomm", "intercomm"];
const RANKS: &[&str] = &["dest", "source", "root"];
/// The bodies whose common case is done by a function of `calls::shortcuts`.
const SHORTCUTS: &[&str] = &["send", "recv", "isend", "irecv", "direct_allreduce"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let directory = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(
        directory.join("entries.rs"),
        calls().map(|it| entries(&it)).collect::<String>(),
    )?;
    fs::write(directory.join("datatypes.rs"), datatypes())
}

/// The Rust type that is passed like a C type, or like the variable of a C declaration.
fn rust_type(declaration: &str) -> String {
    let c_type = declaration
        .trim_start_matches("const ")
        .split(' ')
        .next()
        .unwrap_or_default();
    let base = match c_type {
        "int" => "c_int",
        "double" => "f64",
        "MPI_Aint" => "isize",
        "MPI_Count" | "MPI_Offset" => "i64",
        "MPI_Status" => "Status",
        _ if c_type.starts_with("MPI_") && !c_type.contains("_function") => "Handle",
        _ => "u8",
    };
    format!(
        "{}{base}",
        if declaration.contains(['*', '[']) {
            "*mut "
        } else {
            ""
        }
    )
}

fn arguments(call: &Call) -> impl Iterator<Item = &Argument> {
    call.arguments
        .iter()
        .filter(|argument| argument.kind != "...")
}

fn parameters<'a>(arguments: impl Iterator<Item = &'a Argument>) -> String {
    arguments
        .map(|it| format!("{}: {}, ", it.name, rust_type(&it.declaration)))
        .collect()
}

fn names<'a>(arguments: impl Iterator<Item = &'a Argument>) -> String {
    arguments.map(|it| format!("{}, ", it.name)).collect()
}

/// A closure that gives the arguments as an observer sees them.
fn widened(call: &Call) -> String {
    let widen = |it: &Argument| match rust_type(&it.declaration).as_str() {
        "Handle" => format!("{}.0 as i64, ", it.name),
        _ => format!("{} as i64, ", it.name),
    };
    let list: String = arguments(call).map(widen).collect();
    format!("#[inline(always)] move || [{list}]")
}

/// The statements that check a call's arguments and run its body.
fn checks_and_body(call: &Call) -> String {
    let is_part = |it: &Argument| {
        call.arguments
            .iter()
            .any(|other| other.parts.contains(&it.name))
    };
    let mut text = String::new();
    for (position, Argument { name, .. }) in arguments(call).enumerate() {
        text += &format!("    let {name} = At({name}, {position});\n");
    }
    let mut checked: Vec<_> = arguments(call).filter(|it| !is_part(it)).collect();
    let mut passed: Vec<_> = checked
        .iter()
        .filter(|it| it.kind != "hints")
        .map(|it| format!("{}.pass()", it.name))
        .collect();
    checked.sort_by_key(|it| !COMMUNICATORS.contains(&it.kind));
    for Argument {
        name, kind, parts, ..
    } in checked.into_iter().filter(|it| it.kind != "plain")
    {
        let context = if RANKS.contains(kind) {
            "comm.0".into()
        } else {
            parts.join(", ")
        };
        text += &format!("    let {name} = At(check::{kind}({name}, {context})?, {name}.1);\n");
    }
    let mut request = || passed.pop().unwrap_or_default();
    let ending = match call.form {
        Form::Blocking => format!("?.run_as({})", signature(call)),
        Form::Immediate => format!("?.start({})", request()),
        Form::Persistent => format!("?.keep({})", request()),
        Form::Plain | Form::Unsupported => String::new(),
    };
    format!(
        "{text}    calls::{}({}){ending}\n",
        call.body,
        passed.join(", ")
    )
}

/// The expression for what the ranks of a blocking collective must agree on.
fn signature(call: &Call) -> String {
    let words = call.name.trim_end_matches("_c").split('_');
    let variant: String = words
        .map(|word| word[..1].to_uppercase() + &word[1..])
        .collect();
    let [root, op] = ["root", "op"].map(|name| match arguments(call).any(|it| it.name == name) {
        true => format!("Some({name}.0)"),
        false => "None".into(),
    });
    format!("calls::signature(moc_calls::Collective::{variant}, {root}, {op}, comm.0)")
}

/// A call's symbols, and the functions behind them.
fn entries(call: &Call) -> String {
    let id = format!("CallId({:#x})", CallId::of(&call.name).0);
    let comm = arguments(call).position(|it| COMMUNICATORS.contains(&it.kind));
    let comm_name = comm.map_or("Handle::NO_COMM", |position| call.arguments[position].name);
    let symbols = |parameters: &str, result: &str, body: &dyn Fn(&str) -> String| -> String {
        let symbol = |&prefix: &&str| {
            let (name, body) = (&call.name, body(prefix));
            format!(
                "#[unsafe(no_mangle)]\nunsafe extern \"C\" fn {prefix}{name}({parameters}) -> {result} {{ {body} }}\n"
            )
        };
        call.prefixes().iter().map(symbol).collect()
    };
    if call.form == Form::Unsupported {
        let parameters = parameters(arguments(call).take(comm.map_or(0, |position| position + 1)));
        return symbols(&parameters, "c_int", &|_| {
            format!("unsupported({id}, \"MPI_{}\", {comm_name})", call.name)
        });
    }

    let (parameters, names) = (parameters(arguments(call)), names(arguments(call)));
    let function = format!("{}{}", call.prefixes()[0], call.name).to_lowercase();
    let result = call.returns.as_deref().map(rust_type);
    let enter = if call.any_time {
        String::new()
    } else {
        format!("    state::enter({id})?;\n")
    };
    let mut text = format!(
        "#[inline(always)]\nunsafe fn checked_{function}({parameters}) -> {} {{\n{enter}{}}}\n",
        result.as_deref().unwrap_or("Outcome"),
        checks_and_body(call),
    );
    let mut outcome = format!("checked_{function}({names})");
    if SHORTCUTS.iter().any(|&body| body == call.body) {
        text += &format!(
            "#[cold]\n#[inline(never)]\nunsafe fn general_{function}({parameters}) -> Outcome {{ {outcome} }}\n"
        );
        outcome = format!(
            "if let Some(outcome) = calls::shortcuts::{}({id}, {names}) {{ outcome }} \
             else {{ general_{function}({names}) }}",
            call.body
        );
    }
    if let Some(result) = result {
        return text
            + &symbols(&parameters, &result, &|prefix| {
                format!(
                    "answered({id}, {}, #[inline(always)] || {outcome})",
                    prefix == "MOC_"
                )
            });
    }
    let widened = widened(call);
    if call.faces != Faces::Moc {
        text += &format!(
            "#[inline(never)]\nunsafe extern \"C\" fn {function}({parameters}) -> c_int \
             {{ handled({id}, {widened}, {comm_name}, #[inline(always)] || {outcome}) }}\n"
        );
    }
    text + &symbols(&parameters, "c_int", &|prefix| match prefix {
        "MOC_" => format!("returned({id}, {widened}, #[inline(always)] || {outcome})"),
        _ => format!("{function}({names})"),
    })
}

/// An array, indexed by a handle's distance from `MPI_DATATYPE_NULL`.
fn datatypes() -> String {
    let last = abi::DATATYPES
        .iter()
        .map(|datatype| datatype.handle)
        .max()
        .unwrap_or(0);
    let row = |handle| match abi::DATATYPES
        .iter()
        .find(|datatype| datatype.handle == handle)
    {
        Some(it) => format!(
            "Some((Element::{}, Family::{:?})),\n",
            it.element, it.family
        ),
        None => "None,\n".into(),
    };
    format!(
        "&[\n{}]\n",
        (abi::MPI_DATATYPE_NULL..=last).map(row).collect::<String>()
    )
}
