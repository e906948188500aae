//! The sets of integer constants whose values differ between ABIs.

use moc_calls::abi;

pub struct Class {
    /// Its variant of `moc-bindings`' `Class`.
    pub name: &'static str,
    /// How the names of its constants begin.
    constants: &'static str,
    /// The arguments that take them, each as `name` or as `Call_prefix:name`.
    arguments: &'static str,
}

const fn class(name: &'static str, constants: &'static str, arguments: &'static str) -> Class {
    Class {
        name,
        constants,
        arguments,
    }
}

#[rustfmt::skip]
pub const CLASSES: &[Class] = &[
    class("Rank", "MPI_ANY_SOURCE MPI_PROC_NULL MPI_ROOT",
        "dest source root target_rank rank_source rank_dest ranks1 ranks2 Win_:rank \
         Dist_graph_create_adjacent:sources Dist_graph_create_adjacent:destinations \
         Dist_graph_neighbors:sources Dist_graph_neighbors:destinations"),
    class("Tag", "MPI_ANY_TAG",
        "recvtag Recv:tag Irecv:tag Probe:tag Iprobe:tag Mprobe:tag Improbe:tag Status_:tag"),
    class("Error", "MPI_ERR_ MPI_T_ERR_",
        "errorclass error Add_:errorcode Remove_:errorcode Error_:errorcode Comm_:errorcode \
         File_:errorcode Session_:errorcode Win_:errorcode"),
    class("ThreadLevel", "MPI_THREAD_", "required provided"),
    class("Order", "MPI_ORDER_", "order"),
    class("Distribution", "MPI_DISTRIBUTE_BLOCK MPI_DISTRIBUTE_CYCLIC MPI_DISTRIBUTE_NONE",
        "array_of_distribs"),
    class("BlockSize", "MPI_DISTRIBUTE_DFLT_DARG", "array_of_dargs"),
    class("Combiner", "MPI_COMBINER_", "combiner"),
    class("TypeFamily", "MPI_TYPECLASS_", "typeclass"),
    class("Comparison", "MPI_IDENT MPI_CONGRUENT MPI_SIMILAR MPI_UNEQUAL", "result"),
    class("Topology", "MPI_CART MPI_GRAPH MPI_DIST_GRAPH", "Topo_test:status"),
    class("Split", "MPI_COMM_TYPE_", "split_type"),
    class("Key",
        "MPI_KEYVAL_INVALID MPI_TAG_UB MPI_IO MPI_HOST MPI_WTIME_IS_GLOBAL MPI_APPNUM \
         MPI_LASTUSEDCODE MPI_UNIVERSE_SIZE MPI_WIN_BASE MPI_WIN_DISP_UNIT MPI_WIN_SIZE \
         MPI_WIN_CREATE_FLAVOR MPI_WIN_MODEL",
        "keyval comm_keyval type_keyval win_keyval"),
    class("Lock", "MPI_LOCK_", "lock_type"),
    class("Flavor", "MPI_WIN_FLAVOR_", ""),
    class("Model", "MPI_WIN_UNIFIED MPI_WIN_SEPARATE", ""),
    class("Assertion", "MPI_MODE_NO", "assert"),
    class("FileMode",
        "MPI_MODE_APPEND MPI_MODE_CREATE MPI_MODE_DELETE_ON_CLOSE MPI_MODE_EXCL MPI_MODE_RDONLY \
         MPI_MODE_RDWR MPI_MODE_SEQUENTIAL MPI_MODE_UNIQUE_OPEN MPI_MODE_WRONLY",
        "amode"),
    class("Seek", "MPI_SEEK_", "whence"),
    class("Verbosity", "MPI_T_VERBOSITY_", "verbosity"),
    class("Bind", "MPI_T_BIND_", "bind"),
    class("Scope", "MPI_T_SCOPE_", "scope"),
    class("Measure", "MPI_T_PVAR_CLASS_", "var_class"),
    class("Safety", "MPI_T_CB_REQUIRE_", "cb_safety"),
    class("SourceOrder", "MPI_T_SOURCE_", "ordering"),
];

/// Every integer constant of the standard.
pub fn standard_integers() -> impl Iterator<Item = (&'static str, i32)> {
    let errors = abi::ERROR_CLASSES.iter().map(|it| (it.name, it.code));
    let others = abi::CONSTANTS.iter().flat_map(|it| it.rows).copied();
    others.chain(errors.filter(|it| it.0.starts_with("MPI_")))
}

impl Class {
    /// The class of an integer argument of a call, if it has one.
    pub fn of(call: &str, argument: &str) -> Option<&'static Self> {
        let names_it = |word: &str| {
            let (prefix, name) = word.split_once(':').unwrap_or(("", word));
            name == argument && call.starts_with(prefix)
        };
        (CLASSES.iter()).find(|class| class.arguments.split(' ').any(names_it))
    }

    pub fn has(&self, constant: &str) -> bool {
        self.constants.split(' ').any(|it| constant.starts_with(it))
    }
}
