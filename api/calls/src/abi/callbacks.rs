//! The types of the functions that a program hands to the library.

/// A function type of the ABI.
#[derive(Debug)]
pub struct Callback {
    pub name: &'static str,
    pub returns: &'static str,
    pub parameters: &'static str,
    /// The predefined functions of this type, which are small integers and cannot be called.
    pub predefined: &'static [(&'static str, usize)],
    /// An older name of the type.
    pub synonym: Option<&'static str>,
}

const COMM_COPY: &str = "MPI_Comm, int, void *, void *, void *, int *";
const COMM_DELETE: &str = "MPI_Comm, int, void *, void *";

/// Every function type.
#[rustfmt::skip]
pub const CALLBACKS: &[Callback] = &[
    void("MPI_User_function", "void *, void *, int *, MPI_Datatype *"),
    void("MPI_User_function_c", "void *, void *, MPI_Count *, MPI_Datatype *"),
    int("MPI_Grequest_query_function", "void *, MPI_Status *", &[]),
    int("MPI_Grequest_free_function", "void *", &[]),
    int("MPI_Grequest_cancel_function", "void *, int", &[]),
    int("MPI_Copy_function", COMM_COPY, &[("MPI_NULL_COPY_FN", 0), ("MPI_DUP_FN", 1)]),
    int("MPI_Delete_function", COMM_DELETE, &[("MPI_NULL_DELETE_FN", 0)]),
    int("MPI_Comm_copy_attr_function", COMM_COPY, &[("MPI_COMM_NULL_COPY_FN", 0), ("MPI_COMM_DUP_FN", 1)]),
    int("MPI_Comm_delete_attr_function", COMM_DELETE, &[("MPI_COMM_NULL_DELETE_FN", 0)]),
    int("MPI_Type_copy_attr_function", "MPI_Datatype, int, void *, void *, void *, int *", &[("MPI_TYPE_NULL_COPY_FN", 0), ("MPI_TYPE_DUP_FN", 1)]),
    int("MPI_Type_delete_attr_function", "MPI_Datatype, int, void *, void *", &[("MPI_TYPE_NULL_DELETE_FN", 0)]),
    int("MPI_Win_copy_attr_function", "MPI_Win, int, void *, void *, void *, int *", &[("MPI_WIN_NULL_COPY_FN", 0), ("MPI_WIN_DUP_FN", 1)]),
    int("MPI_Win_delete_attr_function", "MPI_Win, int, void *, void *", &[("MPI_WIN_NULL_DELETE_FN", 0)]),
    int("MPI_Datarep_extent_function", "MPI_Datatype, MPI_Aint *, void *", &[]),
    int("MPI_Datarep_conversion_function", "void *, MPI_Datatype, int, void *, MPI_Offset, void *", &[("MPI_CONVERSION_FN_NULL", 0)]),
    int("MPI_Datarep_conversion_function_c", "void *, MPI_Datatype, MPI_Count, void *, MPI_Offset, void *", &[("MPI_CONVERSION_FN_NULL_C", 0)]),
    void("MPI_Comm_errhandler_function", "MPI_Comm *, int *, ...").also("MPI_Comm_errhandler_fn"),
    void("MPI_File_errhandler_function", "MPI_File *, int *, ...").also("MPI_File_errhandler_fn"),
    void("MPI_Win_errhandler_function", "MPI_Win *, int *, ...").also("MPI_Win_errhandler_fn"),
    void("MPI_Session_errhandler_function", "MPI_Session *, int *, ...").also("MPI_Session_errhandler_fn"),
    void("MPI_T_event_cb_function", "MPI_T_event_instance, MPI_T_event_registration, MPI_T_cb_safety, void *"),
    void("MPI_T_event_free_cb_function", "MPI_T_event_registration, MPI_T_cb_safety, void *"),
    void("MPI_T_event_dropped_cb_function", "MPI_Count, MPI_T_event_registration, int, MPI_T_cb_safety, void *"),
];

const fn void(name: &'static str, parameters: &'static str) -> Callback {
    Callback {
        name,
        returns: "void",
        parameters,
        predefined: &[],
        synonym: None,
    }
}

const fn int(
    name: &'static str,
    parameters: &'static str,
    predefined: &'static [(&'static str, usize)],
) -> Callback {
    Callback {
        returns: "int",
        predefined,
        ..void(name, parameters)
    }
}

impl Callback {
    const fn also(self, synonym: &'static str) -> Self {
        Self {
            synonym: Some(synonym),
            ..self
        }
    }
}
