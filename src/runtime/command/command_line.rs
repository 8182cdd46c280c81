//! From the arguments to settings and a program.

use std::ffi::OsString;

use lexopt::prelude::*;

use super::{Request, show_help, show_version};
use crate::runtime::program::Program;
use crate::runtime::{Flags, Settings};

pub fn parse(arguments: Vec<OsString>) -> Result<Request, String> {
    read(arguments).map_err(|error| match error {
        lexopt::Error::MissingValue { option: Some(option) } => format!("Argument expected for the {option} option"),
        lexopt::Error::UnexpectedOption(option) => format!("Unknown option: {option}"),
        other => other.to_string(),
    })
}

fn read(arguments: Vec<OsString>) -> Result<Request, lexopt::Error> {
    let mut parser = lexopt::Parser::from_iter(arguments.clone());
    let flags = Flags { site: true, use_environment: true, ..Flags::default() };
    let mut settings =
        Box::new(Settings { flags, original_argv: arguments, owns_process: true, ..Settings::default() });
    let (mut skip_first_line, mut version) = (false, 0);
    let (first, program) = loop {
        let (flags, count) = (&mut settings.flags, |counter: &mut u8| *counter = counter.saturating_add(1));
        let Some(argument) = parser.next()? else { break (OsString::new(), Program::StandardInput) };
        match argument {
            Short('c') => break ("-c".into(), Program::Command(parser.value()?)),
            Short('m') => break ("-m".into(), Program::Module(parser.value()?)),
            Value(path) if path == "-" => break (path, Program::StandardInput),
            Value(path) => break (path.clone(), Program::File { path: path.into(), skip_first_line }),
            Short('h' | '?') | Long("help" | "help-all" | "help-env" | "help-xoptions") => return Ok(show_help()),
            Short('V') | Long("version") => count(&mut version),
            Short('b') => count(&mut flags.bytes_warning),
            Short('B') => flags.dont_write_bytecode = true,
            Short('d') => count(&mut flags.debug),
            Short('E') => flags.use_environment = false,
            Short('i') => [&mut flags.inspect, &mut flags.interactive].into_iter().for_each(count),
            Short('I') => {
                (flags.isolated, flags.use_environment, flags.safe_path, flags.no_user_site) = (true, false, true, true)
            }
            Short('O') => count(&mut flags.optimize),
            Short('P') => flags.safe_path = true,
            Short('q') => count(&mut flags.quiet),
            Short('R') => flags.random_hashes = true,
            Short('t') => {}
            Short('s') => flags.no_user_site = true,
            Short('S') => flags.site = false,
            Short('u') => settings.unbuffered = true,
            Short('v') => count(&mut flags.verbose),
            Short('W') => settings.warning_options.push(parser.value()?),
            Short('x') => skip_first_line = true,
            Short('X') => settings.x_options.push(parser.value()?),
            Long("check-hash-based-pycs") => match parser.value()?.string()? {
                mode if ["default", "always", "never"].contains(&&*mode) => settings.check_hash_based_pycs = Some(mode),
                _ => return Err("--check-hash-based-pycs must be one of 'default', 'always', or 'never'".into()),
            },
            other => return Err(other.unexpected()),
        }
    };
    if version > 0 {
        return Ok(show_version(version > 1));
    }
    settings.argv = std::iter::once(first).chain(parser.raw_args()?).collect();
    Ok(Request::Run(settings, program))
}
