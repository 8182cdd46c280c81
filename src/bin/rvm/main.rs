//! The `rvm` command, which takes the options of `python`.

mod command_line;
mod environment;

use std::io::Write;
use std::process::ExitCode;

use command_line::Request;

const USAGE: &str = "usage: rvm [option] ... [-c cmd | -m mod | file | -] [arg] ...";

fn main() -> ExitCode {
    let say = |text: &str| ExitCode::from(u8::from(writeln!(std::io::stdout(), "{text}").is_err()));
    match command_line::parse(std::env::args_os().collect()) {
        Ok(Request::Help) => say(&format!("{USAGE}\n{}", include_str!("help.txt").trim_end())),
        Ok(Request::Version) => {
            say(&format!("Python {}", rvm::runtime::PYTHON_VERSION.map(|part| part.to_string()).join(".")))
        }
        Ok(Request::Run(mut settings, program)) => match environment::apply(&mut settings) {
            Ok(()) => ExitCode::from(rvm::runtime::program::run(*settings, &program) as u8),
            Err(complaint) => (eprintln!("Fatal Python error: {complaint}"), ExitCode::FAILURE).1,
        },
        Err(complaint) => (eprintln!("{complaint}\n{USAGE}\nTry `rvm -h' for more information."), ExitCode::from(2)).1,
    }
}
