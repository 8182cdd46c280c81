//! What the tests that build and run other programs share.

#![allow(dead_code, reason = "each test uses only a part")]

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

pub fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found: Vec<_> = paths.filter(|path| path.extension() == Some(OsStr::new(extension))).collect();
    assert!(!found.is_empty(), "{folder} has no .{extension} files");
    found
}

/// What a command prints, or why it failed.
pub fn output(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout).unwrap()),
        false => Err(format!("{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr))),
    }
}

pub fn compiler(is_cpp: bool) -> Command {
    let mut build = cc::Build::new();
    build.target(env!("RVM_TARGET")).host(env!("RVM_TARGET")).opt_level(1).cargo_metadata(false).cpp(is_cpp);
    build.pic(true).warnings_into_errors(true).include("include").get_compiler().to_command()
}

/// The shared or the static library, which cargo leaves beside this test.
pub fn built_library(extension: &str) -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("librvm").with_extension(extension)
}

/// A command for a host, which finds the shared library and runs under `RVM_TEST_RUNNER` if that is set.
pub fn under_runner(program: &Path) -> Command {
    let runner = std::env::var("RVM_TEST_RUNNER").unwrap_or_default();
    let mut command = Command::new("env");
    command.args(runner.split_whitespace()).arg(program);
    command.env("LD_LIBRARY_PATH", built_library("so").parent().unwrap());
    command
}

/// Builds a host against the shared library.
pub fn host(source: &Path) -> Result<Command, String> {
    let program = Path::new(SCRATCH).join(source.file_stem().unwrap());
    output(compiler(false).arg("-pthread").args([source, &built_library("so")]).arg("-o").arg(&program))?;
    Ok(under_runner(&program))
}
