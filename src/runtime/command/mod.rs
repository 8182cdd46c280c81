//! The `rvm` command, which takes the options of `python`. A host can run it too, through `Py_BytesMain`.

mod command_line;
mod environment;
mod executable;

use std::ffi::OsString;
use std::io::{Write, stderr, stdout};

pub use environment::read_environment;
pub use executable::enter_virtual_environment;

use super::program::{self, Program};
use super::{PYTHON_VERSION, Settings, version_text};

const USAGE: &str = "usage: rvm [option] ... [-c cmd | -m mod | file | -] [arg] ...";

pub enum Request {
    Run(Box<Settings>, Program),
    /// Help, the version or a complaint has been printed, and this is the status for the process.
    Answered(i32),
}

pub fn parse(arguments: Vec<OsString>) -> Request {
    command_line::parse(arguments).unwrap_or_else(|complaint| {
        _ = writeln!(stderr(), "{complaint}\n{USAGE}\nTry `rvm -h' for more information.");
        Request::Answered(2)
    })
}

fn answer(text: &str) -> Request {
    Request::Answered(writeln!(stdout(), "{text}").is_err().into())
}

fn show_help() -> Request {
    answer(&format!("{USAGE}\n{}", include_str!("help.txt").trim_end()))
}

fn show_version(is_long: bool) -> Request {
    let version = if is_long { version_text() } else { PYTHON_VERSION.map(|part| part.to_string()).join(".") };
    answer(&format!("Python {version}"))
}

/// Gives the status for the process.
pub fn main(arguments: Vec<OsString>) -> i32 {
    match parse(arguments) {
        Request::Answered(status) => status,
        Request::Run(mut settings, program) => match read_environment(&mut settings, true) {
            Ok(()) => program::run(*settings, &program),
            Err(complaint) => program::fail_to_start(&complaint),
        },
    }
}
