//! The entry points, as Rust.
//!
//! An entry gives each argument's name to what the standard ABI takes for it, makes the call, and
//! stores the results. Each peer's C has entries of its own. Fortran's serve all three ABIs.

use moc_calls::{Access, Role};

use crate::abi::Abi;
use crate::routine::{Meaning, Parameter, Routine, Shape, Width, meaning_of_type, routines};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    /// C, on the standard ABI.
    Standard,
    Peer(Abi),
    /// `mpif.h` and the module `mpi`.
    Fortran,
    /// `mpi_f08`, with buffers as addresses.
    F08,
    /// `mpi_f08`, with buffers as gfortran's descriptors.
    F08ts,
}

/// The calls whose entries go to the module `adapted`, and not straight to the standard ABI.
const ADAPTED: &str = "Abi_get_version Get_library_version Type_create_struct Type_get_contents \
    Type_get_contents_c Type_extent Type_lb Type_ub";

/// The strings for which a C program provides room by a constant, which a peer may have smaller.
const LIMITS: &[(&str, &str)] = &[
    ("Get_processor_name", "MPI_MAX_PROCESSOR_NAME"),
    ("Get_library_version", "MPI_MAX_LIBRARY_VERSION_STRING"),
    ("Error_string", "MPI_MAX_ERROR_STRING"),
    ("_get_name", "MPI_MAX_OBJECT_NAME"),
    ("Info_get_nthkey", "MPI_MAX_INFO_KEY"),
    ("Open_port", "MPI_MAX_PORT_NAME"),
    ("Lookup_name", "MPI_MAX_PORT_NAME"),
    ("File_get_view", "MPI_MAX_DATAREP_STRING"),
];

/// What the module `entries` includes.
pub fn all() -> String {
    let languages = [Language::Fortran, Language::F08, Language::F08ts];
    let languages = Abi::PEERS.map(Language::Peer).into_iter().chain(languages);
    let routines = routines();
    let mut text = String::new();
    for language in languages {
        for routine in &routines {
            let is_wanted = !language.is_fortran() || routine.is_in_fortran();
            if is_wanted && language.serving(routine) == language {
                text += &Entry::write(language, routine);
            }
        }
    }
    text
}

impl Language {
    fn is_fortran(self) -> bool {
        !matches!(self, Self::Standard | Self::Peer(_))
    }

    /// The language whose entry serves. Most of Fortran's are the same in all its forms.
    fn serving(self, routine: &Routine) -> Self {
        match self {
            Self::F08ts if routine.has(Meaning::Buffer) => self,
            Self::F08 | Self::F08ts if routine.has(Meaning::Detached) => Self::F08,
            Self::F08 | Self::F08ts => Self::Fortran,
            _ => self,
        }
    }

    /// The name of a routine's entry, less `moc_`.
    pub(crate) fn entry(self, routine: &Routine) -> String {
        let prefix = match self.serving(routine) {
            Self::Peer(abi) => abi.name(),
            Self::F08 => "f08",
            Self::F08ts => "f08ts",
            _ => "fortran",
        };
        format!("{prefix}_{}", routine.name)
    }

    /// The type that implements `moc-bindings`' trait `Language`.
    fn rust_name(self) -> String {
        match self {
            Self::Peer(abi) => format!("{abi:?}"),
            _ => "Fortran".into(),
        }
    }

    /// The Rust type of one value.
    fn value_type(self, meaning: Meaning) -> &'static str {
        match meaning {
            Meaning::Handle(kind) => match self {
                Self::Standard | Self::Peer(Abi::OpenMpi) => "usize",
                Self::Peer(_) if kind == "File" => "usize",
                _ => "i32",
            },
            Meaning::ShortAddress if self.is_fortran() => "i32",
            Meaning::Number(Width::Aint) | Meaning::ShortAddress => "isize",
            Meaning::Number(Width::Count | Width::Offset) | Meaning::Displacement => "i64",
            Meaning::Callback(_) | Meaning::Opaque | Meaning::Variable => "Address",
            _ => "i32",
        }
    }

    /// What implements `Conversion` for a value that the standard ABI has differently.
    fn conversion(self, meaning: Meaning) -> Option<String> {
        let is_fortran = self.is_fortran();
        Some(match meaning {
            Meaning::Handle(kind) => format!(
                "Handles::<{}, {}>::of(Kind::{kind})",
                self.rust_name(),
                self.value_type(meaning)
            ),
            Meaning::Constant(class) => format!("Class::{class}"),
            Meaning::Displacement => "Displacement".into(),
            Meaning::Variable => "Variable".into(),
            Meaning::Detached => "Buffers(L::automatic)".into(),
            Meaning::Index if is_fortran => "Index".into(),
            Meaning::Capacity if is_fortran => "Capacity".into(),
            Meaning::ShortAddress if is_fortran => "ShortAddress".into(),
            _ => return None,
        })
    }

    /// The parameters of a function for a routine, and its result with the arrow.
    pub(crate) fn signature(self, routine: &Routine) -> (String, String) {
        let mut parameters = Vec::new();
        if self.is_fortran() {
            let names = routine.fortran_parameters().map(|it| it.name);
            let names = names.chain(routine.has_ierror().then_some("ierror"));
            parameters.extend(names.map(|name| format!("{name}: Address")));
            let strings = (routine.parameters.iter())
                .filter(|it| matches!(it.meaning, Meaning::Text | Meaning::Words));
            parameters.extend(strings.map(|it| format!("{}_length: usize", it.name)));
        } else {
            parameters.extend(routine.parameters.iter().map(|it| match it.shape {
                Shape::Value => format!("{}: {}", it.name, self.value_type(it.meaning)),
                _ => format!("{}: Address", it.name),
            }));
        }
        let result = match routine.call.returns.as_deref() {
            None if self.is_fortran() => return (parameters.join(", "), String::new()),
            Some("double") => "f64",
            c_type => (c_type.and_then(meaning_of_type)).map_or("i32", |it| self.value_type(it)),
        };
        (parameters.join(", "), format!(" -> {result}"))
    }
}

/// An entry that is being written.
struct Entry<'a> {
    language: Language,
    routine: &'a Routine,
    /// Whether this body is for a call that is known to ignore its status.
    ignores_status: bool,
    before: String,
    after: String,
}

impl<'a> Entry<'a> {
    fn write(language: Language, routine: &'a Routine) -> String {
        let entry = |ignores_status| Self {
            language,
            routine,
            ignores_status,
            before: String::new(),
            after: String::new(),
        };
        let (parameters, result) = language.signature(routine);
        let is_status = |it: &Parameter| it.meaning == Meaning::Status && it.name == "status";
        let has_status =
            (routine.parameters.iter()).any(|it| is_status(it) && it.access == Access::Write);
        let body = if routine.is_conversion() {
            entry(false).conversion_body()
        } else if has_status && !language.is_fortran() && !routine.name.starts_with("File_") {
            // A message whose status is ignored does not pay for the room and the registers of one.
            let names: Vec<_> = routine.parameters.iter().map(|it| it.name).collect();
            format!(
                "#[inline(never)]\nunsafe extern \"C\" fn with_status({parameters}){result} {{\n{}\n}}\n\
                 if !L::status_address(status).is_null() {{ return with_status({}); }}\n{}",
                entry(false).body(),
                names.join(", "),
                entry(true).body()
            )
        } else {
            entry(false).body()
        };
        format!(
            "#[unsafe(no_mangle)]\nunsafe extern \"C\" fn moc_{}({parameters}){result} {{\n\
             type L = {};\n{body}\n}}\n",
            language.entry(routine),
            language.rust_name()
        )
    }

    /// A peer's handle as an integer is Fortran's handle.
    fn conversion_body(&self) -> String {
        let Parameter { name, meaning, .. } = self.routine.parameters[0];
        let returned = self.routine.call.returns.as_deref();
        let (handle, is_to_c) = match returned.and_then(meaning_of_type) {
            Some(handle) => (handle, true),
            None => (meaning, false),
        };
        let [c, fortran] =
            [self.language, Language::Fortran].map(|it| it.conversion(handle).expect("a handle"));
        let (from, to) = if is_to_c { (fortran, c) } else { (c, fortran) };
        format!("{to}.export({from}.import({name}))")
    }

    fn body(&mut self) -> String {
        let (routine, is_fortran) = (self.routine, self.language.is_fortran());
        // The lengths of arrays depend on the values.
        for parameter in routine.parameters.iter() {
            if parameter.shape == Shape::Value {
                self.value(parameter);
            }
        }
        if routine.has(Meaning::Words) {
            self.before += "let is_root = lengths::is_root(root, comm);\n";
        }
        let mut passed = String::new();
        for (position, parameter) in routine.parameters.iter().enumerate() {
            passed += &match parameter.shape {
                Shape::Value => parameter.name.into(),
                _ => self.pointer(position, parameter),
            };
            passed += ", ";
        }
        let is_adapted = |name: &str| ADAPTED.split_whitespace().any(|it| it == name);
        let function = match [&routine.name, &routine.call.name] {
            names if let Some(name) = names.iter().find(|it| is_adapted(it)) => {
                format!("adapted::{name}")
            }
            [_, name] => format!("standard::{name}"),
        };
        let end = match (&routine.call.returns, is_fortran) {
            (Some(_), _) => "code",
            (None, false) => "export_code(code)",
            (None, true) if routine.has_ierror() => "write(ierror, export_code(code));",
            (None, true) => "",
        };
        let Self { before, after, .. } = self;
        format!("{before}let code = {function}({passed});\n{after}{end}")
    }

    fn bind(&mut self, name: &str, value: &str) {
        self.before += &format!("let mut {name} = {value};\n");
    }

    /// An argument that C passes by value.
    fn value(&mut self, &Parameter { name, meaning, .. }: &Parameter) {
        match meaning {
            Meaning::Startup if self.language.is_fortran() => return self.bind(name, "0"),
            Meaning::Callback(c_type) => return self.callback(name, c_type),
            _ if self.language.is_fortran() => {
                let of_type = self.language.value_type(meaning);
                self.bind(name, &format!("read::<{of_type}>({name})"));
            }
            _ => {}
        }
        if let Some(conversion) = self.language.conversion(meaning) {
            self.bind(name, &format!("{conversion}.import({name})"));
        }
        if self.language.is_fortran() && self.routine.name == "Request_get_status" {
            self.watch("&[request]");
        }
    }

    fn callback(&mut self, name: &str, c_type: &str) {
        let adapter = c_type["MPI_".len()..].to_lowercase();
        let function = format!("thunks::of(L::nullable({name}), callbacks::{adapter}::<L>)");
        self.bind(name, &function);
    }

    /// The number of elements of an array that is converted.
    fn length(&self, name: &str) -> String {
        let routine = self.routine;
        let first = |names: &[&'static str]| {
            let found = names.iter().find(|it| routine.takes(it));
            (*found.unwrap_or_else(|| panic!("MPI_{}: how long is {name}?", routine.name))).into()
        };
        let is_neighbourly = routine.name.contains("eighbor_");
        match name {
            "sendtypes" if is_neighbourly => "lengths::neighbours(comm).1".into(),
            "recvtypes" if is_neighbourly => "lengths::neighbours(comm).0".into(),
            "sendtypes" => "lengths::peers_unless_in_place(comm, sendbuf_address)".into(),
            "recvtypes" => "lengths::peers(comm)".into(),
            "array_of_info" => "if is_root { count } else { 0 }".into(),
            "array_of_datatypes" if routine.takes("num_elements") => {
                "lengths::stated(num_elements)".into()
            }
            "sources" => first(&["indegree", "maxindegree"]),
            "destinations" => first(&["outdegree", "maxoutdegree"]),
            _ => first(&["count", "incount", "max_datatypes", "ndims", "n"]),
        }
    }

    /// An argument that C passes as an address. It gives what is passed on.
    fn pointer(&mut self, position: usize, parameter: &Parameter) -> String {
        let &Parameter {
            name,
            meaning,
            shape,
            access,
            ..
        } = parameter;
        let (routine, is_fortran) = (self.routine, self.language.is_fortran());
        let way = if access.reads() { "read" } else { "write" };
        let value_type = ["isize", "i32"][usize::from(routine.has_short_attributes())];
        let guard = match meaning {
            Meaning::Startup if is_fortran => return "null_mut()".into(),
            Meaning::Callback(c_type) => {
                self.callback(name, c_type);
                return name.into();
            }
            // The callbacks of a generalised request get the variable itself, as in other MPIs.
            Meaning::State if is_fortran && routine.name != "Grequest_start" => {
                return format!("read::<{value_type}>({name}) as Address");
            }
            Meaning::Attribute => return self.attribute(value_type, access),
            Meaning::Buffer => return self.buffer(position, parameter),
            // Only `mpi_f08` has a pointer here.
            Meaning::Detached if self.language == Language::Fortran => {
                self.bind(name, "0_usize");
                return format!("(&raw mut {name}).cast()");
            }
            Meaning::Weights => return format!("L::weights({name})"),
            Meaning::Outcomes => return self.outcomes(),
            Meaning::Words if is_fortran => {
                let count = if routine.takes("count") { "count" } else { "1" };
                let kind = name.trim_start_matches("array_of_");
                let kind = if name == "array_of_argv" {
                    "argvs"
                } else {
                    kind
                };
                let arguments = format!("{name}, {name}_length, is_root, {count}");
                self.bind(name, &format!("Words::{kind}({arguments})"));
                return format!("{name}.pointer()");
            }
            Meaning::Text => return self.text(parameter),
            Meaning::Handle("Request") if access == Access::Write && !is_fortran => {
                return self.new_request();
            }
            Meaning::Status if self.ignores_status => return "null_mut()".into(),
            Meaning::Status if shape == Shape::Array => {
                format!(
                    "Statuses::<L>::new(&mut room, {name}, ({}).into())",
                    self.length(name)
                )
            }
            Meaning::Status if access == Access::ReadWrite => {
                format!("Status::<L>::update(&mut room, {name})")
            }
            Meaning::Status => format!("Status::<L>::{way}(&mut room, {name})"),
            _ => match (self.language.conversion(meaning), shape) {
                (None, _) => return name.into(),
                (Some(it), Shape::Array) => {
                    format!(
                        "Array::{way}(&mut room, {it}, {name}, ({}).into())",
                        self.length(name)
                    )
                }
                (Some(it), _) => format!("Slot::{way}(&mut room, {it}, {name})"),
            },
        };
        let room = match shape {
            Shape::Array => "Scratch::new()",
            _ => "MaybeUninit::uninit()",
        };
        self.bind("room", room);
        self.bind(name, &guard);
        if access.writes() {
            self.after += &format!("{name}.store();\n");
        }
        if is_fortran && parameter.role == Role::Request && access != Access::Write {
            self.watch(&format!("{name}.values()"));
        }
        format!("{name}.pointer()")
    }

    /// A new request is never the null one, so it is the same number in every ABI.
    fn new_request(&mut self) -> String {
        if self.language == Language::Peer(Abi::OpenMpi) {
            return "request".into();
        }
        self.bind("made", "MaybeUninit::<usize>::uninit()");
        self.after += "if code == 0 { request.cast::<i32>().write(made.assume_init() as i32); }\n";
        "unless_null(request, made.as_mut_ptr())".into()
    }

    /// Lets a call on requests start or end the copies of array sections that they stand for.
    fn watch(&mut self, requests: &str) {
        let action = match self.routine.name.as_str() {
            "Start" | "Startall" => "Start",
            "Request_free" => "Free",
            _ => "Complete",
        };
        let watch = format!("Watch::new(Action::{action}, {requests})");
        self.bind("watch", &watch);
        self.after += &format!("watch.settle({requests});\n");
    }

    fn attribute(&mut self, fortran_type: &str, access: Access) -> String {
        let is_fortran = self.language.is_fortran();
        if access == Access::Read {
            return match is_fortran {
                true => format!("attributes::cell(read::<{fortran_type}>(attribute_val) as isize)"),
                false => "attribute_val".into(),
            };
        }
        let key = self.routine.parameters[1].name;
        let value = match is_fortran {
            true => format!("attributes::in_fortran({key}, value) as {fortran_type}"),
            false => format!("attributes::in_c({key}, value)"),
        };
        self.bind("value", "null_mut::<u8>()");
        self.after += &format!(
            "if code == 0 && read::<i32>(flag) != 0 {{ write(attribute_val, {value}); }}\n"
        );
        "unless_null(attribute_val, &raw mut value)".into()
    }

    fn outcomes(&mut self) -> String {
        let processes = match self.routine.takes("maxprocs") {
            true => "maxprocs",
            false => "lengths::sum(array_of_maxprocs, count)",
        };
        self.bind("outcomes", "L::nullable(array_of_errcodes)");
        self.after += &format!("if is_root {{ export_codes(outcomes, {processes}); }}\n");
        "outcomes".into()
    }

    fn text(&mut self, &Parameter { name, access, .. }: &Parameter) -> String {
        let routine = self.routine;
        let limit = LIMITS.iter().find(|it| routine.name.ends_with(it.0));
        match (self.language, access, limit) {
            (Language::Peer(abi), Access::Write, Some(limit)) => {
                let room = abi.integers().find(|it| it.0 == limit.1);
                self.bind(name, &format!("Room::new({name})"));
                let room = room.expect("a limit of the ABI").1;
                self.after += &format!("let length = {name}.store_for_c({room});\n");
            }
            (Language::Peer(_), ..) => return name.into(),
            (_, Access::Read, _) => {
                // The standard has blanks stripped from both ends of these.
                let trims_start = routine.name.starts_with("Info_") || name == "command";
                self.bind(name, &format!("text({name}, {name}_length, {trims_start})"));
                return format!("{name}.as_mut_ptr()");
            }
            _ => {
                self.bind(name, &format!("Room::new({name})"));
                self.after += &format!("let length = {name}.store_for_fortran({name}_length);\n");
            }
        }
        if routine.takes("resultlen") {
            self.after += "if let Some(length) = length { write(resultlen, length); }\n";
        }
        format!("{name}.pointer()")
    }

    fn buffer(&mut self, position: usize, &Parameter { name, access, .. }: &Parameter) -> String {
        let (routine, address) = (self.routine, format!("{name}_address"));
        // In C, no sentinel but null has a meaning in a message, and each is its own address.
        if !self.language.is_fortran() && (routine.call.is_point_to_point() || name == "location") {
            return name.into();
        } else if self.language != Language::F08ts {
            self.bind(&address, &format!("L::buffer({name})"));
            return address;
        }
        self.bind(&address, &format!("sections::address({name})"));
        // These calls keep the address, and move no data at it.
        let is_kept = matches!(name, "base" | "location")
            || routine.name.contains("attach")
            || routine.name.ends_with("_end")
            || matches!(routine.stem(), "Fetch_and_op" | "Compare_and_swap");
        if is_kept {
            return address;
        }
        let is_windowed = routine.has(Meaning::Handle("Win"));
        let has_request = routine.takes("request") && !routine.takes("partitions");
        let returns_early =
            routine.takes("request") || is_windowed || routine.stem().ends_with("_begin");
        let use_of_it = match (returns_early, has_request) {
            (false, _) => "Use::Blocking",
            (true, true) if routine.call.is_persistent() => "Use::Persistent",
            (true, true) => "Use::Request",
            (true, false) => "Use::Unbounded",
        };
        let section = format!("Section::new({name}, {}, {use_of_it})", access.writes());
        self.bind(name, &section);
        match &routine.parameters[position + 1..] {
            [count, datatype, ..]
                if returns_early
                    && !routine.call.is_collective()
                    && (count.role, datatype.role) == (Role::Count, Role::Datatype) =>
            {
                let (count, datatype) = (count.name, datatype.name);
                self.before += &format!("{name}.describe(&mut {count}, &mut {datatype});\n");
            }
            _ => {}
        }
        let request = if has_request {
            "request.values()"
        } else {
            "&[]"
        };
        self.after += &format!("{name}.finish({request});\n");
        format!("{name}.pointer({address})")
    }
}
