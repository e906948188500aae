//! What the compiler does with IR that it cannot or should not compile.

mod fuzz;

use moc_compiler::codegen::compile;

#[track_caller]
fn refuses(module: &str, words: &[&str]) {
    let message = compile(module).expect_err("it compiles").to_string();
    for word in words {
        assert!(message.contains(word), "no {word:?} in {message:?}");
    }
}

/// Checks the error for an instruction on line 2 of a function.
#[track_caller]
fn refuses_instruction(instruction: &str, construct: &str) {
    let module = format!("define void @f(ptr %p) {{\n{instruction}\nret void\n}}");
    refuses(&module, &["in function `f`", construct, "line 2"]);
}

#[test]
fn an_unsupported_construct_is_named_with_its_function() {
    refuses_instruction("%x = load fp128, ptr %p", "the type `fp128`");
    refuses_instruction("%x = udiv i256 -1, 3", "a division of 256 bits");
    refuses_instruction(
        "%x = call i64 @llvm.readcyclecounter()",
        "llvm.readcyclecounter",
    );
    refuses_instruction("%x = va_arg ptr %p, i32", "va_arg");
    refuses_instruction("%x = landingpad { ptr, i32 } cleanup", "exception handling");
    refuses_instruction("%x = load [9999 x i8], ptr %p", "so large an aggregate");
}

#[test]
fn malformed_ir_is_refused() {
    refuses_instruction(
        "%x = add i64 %p, 1",
        "expected a value of type i64, found i32",
    );
    refuses_instruction("%x = add i32 %x, 1", "used before it is defined");
    refuses_instruction("%x = frobnicate i32 1", "unknown instruction `frobnicate`");
    refuses("target datalayout = \"e-m:e-i64:64\"", &["not big-endian"]);
    refuses(
        &format!("@a = global {}i8", "[1 x ".repeat(100_000)),
        &["nests more than"],
    );
}

#[test]
fn an_impossible_variable_is_named() {
    refuses(
        "@a = global [4000000000 x i8] zeroinitializer",
        &["in variable `a`", "local store"],
    );
    refuses(
        "@a = global i16 ptrtoint (ptr @a to i16)",
        &["in variable `a`", "initial value"],
    );
}
