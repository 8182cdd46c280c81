//! The built-in exception classes, as `exc::ValueError` and so on. Each is also C's `PyExc_ValueError`.

#![allow(non_upper_case_globals)]
#![expect(unsafe_code, reason = "the classes are exported")]

use std::ffi::CStr;

use super as layouts;
use crate::object::{Class, Definition, StaticType, flags};

const fn c_string(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("the text ends in its only NUL"),
    }
}

/// Former names of `OSError`, which C code still uses.
#[unsafe(export_name = "PyExc_EnvironmentError")]
static EnvironmentError: &StaticType = OSError;
#[unsafe(export_name = "PyExc_IOError")]
static IOError: &StaticType = OSError;

/// The first list has the classes with a layout of their own. The groups after it have those that only share one.
macro_rules! classes {
    ([$($own:ident)*] $($layout:ident { $($name:ident($base:ident) $doc:literal $($members:path)?;)* })*) => {
        $(
            #[unsafe(export_name = concat!("PyExc_", stringify!($own)))]
            // SAFETY: a class's `TYPE` points to a static.
            pub static $own: &StaticType = unsafe { &*<layouts::$own as Class>::TYPE };
        )*
        $($(
            #[unsafe(export_name = concat!("PyExc_", stringify!($name)))]
            pub static $name: &StaticType = {
                static DEFINITION: Definition = Definition {
                    doc: c_string(concat!($doc, "\0")),
                    base: $base,
                    flags: flags::BASE_TYPE | flags::EXCEPTION_SUBCLASS,
                    members: &[$(&$members)?],
                    ends_quietly: true,
                    ..Definition::of::<layouts::$layout>(c_string(concat!(stringify!($name), "\0")))
                };
                static TYPE: StaticType = StaticType::new(&DEFINITION);
                &TYPE
            };
        )*)*

        /// Each is made ready by its first use from Rust, so use them all before C code gets to see one.
        pub static ALL: &[&StaticType] = &[$($own,)* $($($name,)*)*];
    };
}

classes! {
    [
        BaseException BaseExceptionGroup AttributeError ImportError NameError OSError StopIteration SyntaxError
        SystemExit UnicodeDecodeError UnicodeEncodeError UnicodeTranslateError
    ]
    BaseException {
        Exception(BaseException) "The base of the exceptions that report an error rather than ask for an exit.";
        GeneratorExit(BaseException) "Asks a generator or coroutine to finish.";
        KeyboardInterrupt(BaseException) "The user has pressed the interrupt key.";
        ArithmeticError(Exception) "The base of the errors in arithmetic.";
        FloatingPointError(ArithmeticError) "A floating-point operation has failed.";
        OverflowError(ArithmeticError) "A result is too large for its type.";
        ZeroDivisionError(ArithmeticError) "The divisor is zero.";
        AssertionError(Exception) "The condition of an assert statement is false.";
        BufferError(Exception) "A buffer cannot be exported, or cannot change while it is.";
        EOFError(Exception) "The input has ended too early.";
        LookupError(Exception) "The base of the errors for a missing key or index.";
        IndexError(LookupError) "A sequence has no such position.";
        KeyError(LookupError) "A mapping has no such key." layouts::simple::KEY_ERROR;
        MemoryError(Exception) "There is not enough memory.";
        ReferenceError(Exception) "The object behind a weak proxy is gone.";
        RuntimeError(Exception) "An error that no other class describes.";
        NotImplementedError(RuntimeError) "The operation has not been written.";
        PythonFinalizationError(RuntimeError) "The operation is not possible while the interpreter shuts down.";
        RecursionError(RuntimeError) "Calls are nested too deeply.";
        StopAsyncIteration(Exception) "An asynchronous iterator has no more items.";
        SystemError(Exception) "The runtime or an extension has broken one of its own rules.";
        TypeError(Exception) "A value is of the wrong type.";
        ValueError(Exception) "A value is of the right type, but is not acceptable.";
        UnicodeError(ValueError) "The base of the errors in encoding and decoding text.";
        Warning(Exception) "The base of the categories of warnings.";
        BytesWarning(Warning) "Warns that bytes are mixed up with text.";
        DeprecationWarning(Warning) "Warns developers of a feature that will be removed.";
        EncodingWarning(Warning) "Warns that the locale is choosing an encoding.";
        FutureWarning(Warning) "Warns users of behaviour that will change.";
        ImportWarning(Warning) "Warns of something doubtful in an import.";
        PendingDeprecationWarning(Warning) "Warns of a feature that will be deprecated.";
        ResourceWarning(Warning) "Warns of a resource that was not closed.";
        RuntimeWarning(Warning) "Warns of something doubtful at run time.";
        SyntaxWarning(Warning) "Warns of doubtful syntax.";
        UnicodeWarning(Warning) "Warns of something doubtful in converting text.";
        UserWarning(Warning) "The category that warn() uses by default.";
    }
    ImportError {
        ModuleNotFoundError(ImportError) "No module has that name.";
    }
    NameError {
        UnboundLocalError(NameError) "A local variable is read while it has no value.";
    }
    SyntaxError {
        IndentationError(SyntaxError) "A line is indented wrongly.";
        TabError(IndentationError) "The indentation depends on the width of a tab.";
        _IncompleteInputError(SyntaxError) "The source ends in the middle of a statement.";
    }
    OSError {
        BlockingIOError(OSError) "The operation would have to wait.";
        ChildProcessError(OSError) "There is no such child process.";
        ConnectionError(OSError) "The base of the errors of connections.";
        BrokenPipeError(ConnectionError) "The other end no longer reads.";
        ConnectionAbortedError(ConnectionError) "The connection was given up.";
        ConnectionRefusedError(ConnectionError) "The other end refused the connection.";
        ConnectionResetError(ConnectionError) "The other end dropped the connection.";
        FileExistsError(OSError) "The file is there already.";
        FileNotFoundError(OSError) "There is no such file.";
        InterruptedError(OSError) "A signal cut the call short.";
        IsADirectoryError(OSError) "The operation is not for directories.";
        NotADirectoryError(OSError) "The operation is only for directories.";
        PermissionError(OSError) "The process lacks the right to do that.";
        ProcessLookupError(OSError) "There is no such process.";
        TimeoutError(OSError) "The time has run out.";
    }
}
