//! The calls: one row each, in the order of the headers and the manual.

use crate::abi::{self, HandleType};
use crate::call::BufferRule::{AtRoot, OrInPlace, Required};
use crate::call::Class::{
    Collective, Communicator, Completion, Conversion, Datatype, Environment, Error, Lifetime,
    Probe, Receive, Reduction, Send, SendReceive,
};
use crate::call::{Argument, BufferRule, Call, Class, Direction, Faces, Kind, Returns};

/// Every call that the library exports.
#[rustfmt::skip]
pub static CALLS: &[Call] = &[
    call("Init", Lifetime, &[ARGC, ARGV]).any_time().twin(),
    call("Init_thread", Lifetime, &[ARGC, ARGV, input("required", Kind::ThreadLevel), int("provided")]).any_time(),
    call("Initialized", Lifetime, &[FLAG]).any_time(),
    call("Finalize", Lifetime, &[]).any_time().twin(),
    call("Finalized", Lifetime, &[FLAG]).any_time(),
    call("Abort", Lifetime, &[handle("comm", &abi::COMM), input("errorcode", Kind::Int)]).any_time().twin(),
    call("Query_thread", Lifetime, &[int("provided")]),
    call("Is_thread_main", Lifetime, &[FLAG]),

    call("Get_version", Environment, &[int("version"), int("subversion")]).any_time(),
    call("Get_library_version", Environment, &[text("version", abi::MPI_MAX_LIBRARY_VERSION_STRING), RESULTLEN]).any_time(),
    call("Abi_get_version", Environment, &[int("abi_major"), int("abi_minor")]).any_time(),
    call("Get_processor_name", Environment, &[text("name", abi::MPI_MAX_PROCESSOR_NAME), RESULTLEN]).any_time(),
    call("Wtime", Environment, &[]).returning(Returns::Seconds).twin(),
    call("Wtick", Environment, &[]).returning(Returns::Seconds),

    call("Comm_set_errhandler", Error, &[COMM, input("errhandler", Kind::Errhandler)]),
    call("Comm_get_errhandler", Error, &[COMM, output("errhandler", Kind::Errhandler)]),
    call("Errhandler_free", Error, &[update("errhandler", Kind::Errhandler)]).any_time(),
    call("Error_class", Error, &[ERRORCODE, int("errorclass")]).any_time(),
    call("Error_string", Error, &[ERRORCODE, text("string", abi::MPI_MAX_ERROR_STRING), RESULTLEN]).any_time(),

    call("Comm_rank", Communicator, &[COMM, int("rank")]).twin(),
    call("Comm_size", Communicator, &[COMM, int("size")]).twin(),

    call("Type_size", Datatype, &[DATATYPE, int("size")]),
    call("Get_count", Datatype, &[input("status", Kind::Status), DATATYPE, int("count")]).twin(),

    call("Send", Send, &[BUF_IN, COUNT, DATATYPE, DEST, SEND_TAG, COMM]).twin(),
    call("Ssend", Send, &[BUF_IN, COUNT, DATATYPE, DEST, SEND_TAG, COMM]).twin(),
    call("Bsend", Send, &[BUF_IN, COUNT, DATATYPE, DEST, SEND_TAG, COMM]).moc_only(),
    call("Isend", Send, &[BUF_IN, COUNT, DATATYPE, DEST, SEND_TAG, COMM, NEW_REQUEST]),
    call("Issend", Send, &[BUF_IN, COUNT, DATATYPE, DEST, SEND_TAG, COMM, NEW_REQUEST]),
    call("ISsend", Send, &[BUF_IN, COUNT, DATATYPE, DEST, SEND_TAG, COMM, NEW_REQUEST]).moc_only(),
    call("Recv", Receive, &[BUF_OUT, COUNT, DATATYPE, SOURCE, RECEIVE_TAG, COMM, STATUS]).twin(),
    call("Irecv", Receive, &[BUF_OUT, COUNT, DATATYPE, SOURCE, RECEIVE_TAG, COMM, NEW_REQUEST]).twin(),
    call("Sendrecv", SendReceive, &[
        input("sendbuf", Kind::Buffer { count: "sendcount", datatype: "sendtype", rule: Required }),
        COUNT.named("sendcount"), DATATYPE.named("sendtype"), DEST, SEND_TAG.named("sendtag"),
        output("recvbuf", Kind::Buffer { count: "recvcount", datatype: "recvtype", rule: Required }),
        COUNT.named("recvcount"), DATATYPE.named("recvtype"), SOURCE, RECEIVE_TAG.named("recvtag"),
        COMM, STATUS,
    ]),
    call("Probe", Probe, &[SOURCE, RECEIVE_TAG, COMM, STATUS]).twin(),
    call("Iprobe", Probe, &[SOURCE, RECEIVE_TAG, COMM, FLAG, STATUS]).twin(),

    call("Wait", Completion, &[REQUEST, STATUS]).twin(),
    call("Waitany", Completion, &[COUNT, REQUESTS, INDEX, STATUS]),
    call("Waitall", Completion, &[COUNT, REQUESTS, STATUSES]),
    call("Waitsome", Completion, SOME),
    call("Test", Completion, &[REQUEST, FLAG, STATUS]).twin(),
    call("Testany", Completion, &[COUNT, REQUESTS, INDEX, FLAG, STATUS]),
    call("Testall", Completion, &[COUNT, REQUESTS, FLAG, STATUSES]),
    call("Testsome", Completion, SOME),
    call("Request_free", Completion, &[REQUEST]),

    call("Barrier", Collective, &[COMM]).twin(),
    call("Bcast", Collective, &[update("buffer", buffer(Required)), COUNT, DATATYPE, ROOT, COMM]).twin(),
    call("Reduce", Reduction, &[OPERAND, output("recvbuf", buffer(AtRoot)), COUNT, DATATYPE, OP, ROOT, COMM]).twin(),
    call("Allreduce", Reduction, &[OPERAND, output("recvbuf", buffer(Required)), COUNT, DATATYPE, OP, COMM]).twin(),

    to_int("Comm_toint", &[handle("comm", &abi::COMM)]),
    to_int("Errhandler_toint", &[handle("errhandler", &abi::ERRHANDLER)]),
    to_int("File_toint", &[handle("file", &abi::FILE)]),
    to_int("Group_toint", &[handle("group", &abi::GROUP)]),
    to_int("Info_toint", &[handle("info", &abi::INFO)]),
    to_int("Message_toint", &[handle("message", &abi::MESSAGE)]),
    to_int("Op_toint", &[handle("op", &abi::OP)]),
    to_int("Request_toint", &[handle("request", &abi::REQUEST)]),
    to_int("Session_toint", &[handle("session", &abi::SESSION)]),
    to_int("Type_toint", &[handle("datatype", &abi::DATATYPE)]),
    to_int("Win_toint", &[handle("win", &abi::WIN)]),
    from_int("Comm_fromint", &abi::COMM),
    from_int("Errhandler_fromint", &abi::ERRHANDLER),
    from_int("File_fromint", &abi::FILE),
    from_int("Group_fromint", &abi::GROUP),
    from_int("Info_fromint", &abi::INFO),
    from_int("Message_fromint", &abi::MESSAGE),
    from_int("Op_fromint", &abi::OP),
    from_int("Request_fromint", &abi::REQUEST),
    from_int("Session_fromint", &abi::SESSION),
    from_int("Type_fromint", &abi::DATATYPE),
    from_int("Win_fromint", &abi::WIN),
];

const ARGC: Argument = update("argc", Kind::Argc);
const ARGV: Argument = update("argv", Kind::Argv);
const BUF_IN: Argument = input("buf", buffer(Required));
const BUF_OUT: Argument = output("buf", buffer(Required));
const COMM: Argument = input("comm", Kind::Comm);
const COUNT: Argument = input("count", Kind::Count);
const DATATYPE: Argument = input("datatype", Kind::Datatype);
const DEST: Argument = input("dest", Kind::Destination);
const ERRORCODE: Argument = input("errorcode", Kind::ErrorCode);
const FLAG: Argument = int("flag");
// Spelt as in the ABI's header: `index` is a function of the C library.
const INDEX: Argument = int("indx");
const NEW_REQUEST: Argument = output("request", Kind::Request);
const OP: Argument = input(
    "op",
    Kind::Operator {
        datatype: "datatype",
    },
);
const OPERAND: Argument = input("sendbuf", buffer(OrInPlace));
const RECEIVE_TAG: Argument = input("tag", Kind::ReceiveTag);
const REQUEST: Argument = update("request", Kind::Request);
const REQUESTS: Argument = update("array_of_requests", Kind::Requests { count: "count" });
const RESULTLEN: Argument = int("resultlen");
const ROOT: Argument = input("root", Kind::Root);
const SEND_TAG: Argument = input("tag", Kind::SendTag);
const SOURCE: Argument = input("source", Kind::Source);
const STATUS: Argument = output("status", Kind::Status);
const STATUSES: Argument = output("array_of_statuses", Kind::Statuses { count: "count" });
const SOME: &[Argument] = &[
    COUNT.named("incount"),
    update("array_of_requests", Kind::Requests { count: "incount" }),
    int("outcount"),
    output("array_of_indices", Kind::Ints { count: "incount" }),
    output("array_of_statuses", Kind::Statuses { count: "incount" }),
];

/// A call of `mpi.h` that returns an error code and needs the library to be running.
const fn call(name: &'static str, class: Class, arguments: &'static [Argument]) -> Call {
    Call {
        name,
        class,
        arguments,
        faces: Faces::Mpi,
        returns: Returns::Code,
        any_time: false,
    }
}

const fn to_int(name: &'static str, arguments: &'static [Argument]) -> Call {
    call(name, Conversion, arguments).returning(Returns::Int)
}

const fn from_int(name: &'static str, to: &'static HandleType) -> Call {
    const VALUE: &[Argument] = &[input("value", Kind::Int)];
    call(name, Conversion, VALUE).returning(Returns::Handle(to))
}

impl Call {
    /// `moc.h` has the call too.
    const fn twin(self) -> Self {
        Self {
            faces: Faces::Both,
            ..self
        }
    }

    const fn moc_only(self) -> Self {
        Self {
            faces: Faces::Moc,
            ..self
        }
    }

    const fn any_time(self) -> Self {
        Self {
            any_time: true,
            ..self
        }
    }

    /// A call without an error code has no way to refuse, so it is allowed at any time.
    const fn returning(self, returns: Returns) -> Self {
        Self { returns, ..self }.any_time()
    }
}

impl Argument {
    const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }
}

const fn input(name: &'static str, kind: Kind) -> Argument {
    Argument {
        name,
        kind,
        direction: Direction::In,
    }
}

const fn output(name: &'static str, kind: Kind) -> Argument {
    Argument {
        name,
        kind,
        direction: Direction::Out,
    }
}

const fn update(name: &'static str, kind: Kind) -> Argument {
    Argument {
        name,
        kind,
        direction: Direction::InOut,
    }
}

/// An integer that the call writes.
const fn int(name: &'static str) -> Argument {
    output(name, Kind::Int)
}

const fn text(name: &'static str, capacity: i32) -> Argument {
    output(name, Kind::Text { capacity })
}

const fn handle(name: &'static str, handle: &'static HandleType) -> Argument {
    input(name, Kind::Handle(handle))
}

/// A buffer whose shape is given by the arguments `count` and `datatype`.
const fn buffer(rule: BufferRule) -> Kind {
    Kind::Buffer {
        count: "count",
        datatype: "datatype",
        rule,
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeSet;
    use alloc::format;

    use super::*;
    use crate::CallId;

    #[test]
    fn symbols_and_ids_are_unique() {
        let (mut symbols, mut ids) = (BTreeSet::new(), BTreeSet::new());
        for call in CALLS {
            for prefix in call.prefixes() {
                assert!(
                    symbols.insert(format!("{prefix}{}", call.name)),
                    "{}",
                    call.name
                );
            }
            assert!(
                call.faces == Faces::Moc || ids.insert(CallId::of(call)),
                "{}",
                call.name
            );
        }
    }
}
