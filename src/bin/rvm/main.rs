//! The `rvm` command, which takes the options of `python`.

// Rust's own start-up would reopen closed standard descriptors and catch SIGSEGV, and scripts can tell.
#![cfg_attr(not(test), no_main)]

mod command_line;
mod environment;

use std::io::Write;

use command_line::Request;

const USAGE: &str = "usage: rvm [option] ... [-c cmd | -m mod | file | -] [arg] ...";

/// Gives the exit status, whether or not the complaint can be written.
fn fail(status: i32, complaint: &str) -> i32 {
    _ = writeln!(std::io::stderr(), "{complaint}");
    status
}

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn main() -> i32 {
    // SAFETY: this is the executable, which the system has mapped from its file.
    unsafe { rvm::os::memory::unload_relocations() };
    let say = |text: &str| i32::from(writeln!(std::io::stdout(), "{text}").is_err());
    match command_line::parse(std::env::args_os().collect()) {
        Ok(Request::Help) => say(&format!("{USAGE}\n{}", include_str!("help.txt").trim_end())),
        Ok(Request::Version { is_long: true }) => say(&format!("Python {}", rvm::runtime::version_text())),
        Ok(Request::Version { is_long: false }) => {
            say(&format!("Python {}", rvm::runtime::PYTHON_VERSION.map(|part| part.to_string()).join(".")))
        }
        Ok(Request::Run(mut settings, program)) => match environment::apply(&mut settings) {
            Ok(()) => rvm::runtime::program::run(*settings, &program),
            Err(complaint) => fail(1, &format!("Fatal Python error: {complaint}")),
        },
        Err(complaint) => fail(2, &format!("{complaint}\n{USAGE}\nTry `rvm -h' for more information.")),
    }
}
