//! Runs the test programs: the C ones in `capi-tests`, the example host, and the Python ones in `tests`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

const RVM: &str = env!("CARGO_BIN_EXE_rvm");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let found: Vec<_> = paths.filter(|path| path.extension() == Some(OsStr::new(extension))).collect();
    assert!(!found.is_empty(), "{folder} has no .{extension} files");
    found
}

/// What a command prints, or why it failed.
fn output(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    match output.status.success() {
        true => Ok(String::from_utf8(output.stdout).unwrap()),
        false => Err(format!("{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr))),
    }
}

/// Runs every check before it reports those that failed.
fn check_all(paths: Vec<PathBuf>, check: impl Fn(&Path) -> Result<(), String>) {
    let failures: Vec<_> = paths.iter().filter_map(|path| check(path).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn compiler(is_cpp: bool) -> Command {
    let mut build = cc::Build::new();
    build.target(env!("RVM_TARGET")).host(env!("RVM_TARGET")).opt_level(1).cargo_metadata(false).cpp(is_cpp);
    build.pic(true).warnings_into_errors(true).include("include").get_compiler().to_command()
}

/// Builds a host against the shared library, which cargo leaves beside this test.
fn host(source: &Path) -> Result<Command, String> {
    let (library, program) = (
        std::env::current_exe().unwrap().with_file_name("librvm.so"),
        Path::new(SCRATCH).join(source.file_stem().unwrap()),
    );
    output(compiler(false).arg("-pthread").args([source, &library]).arg("-o").arg(&program))?;
    let runner = std::env::var("RVM_TEST_RUNNER").unwrap_or_default();
    let mut command = Command::new("env");
    command.args(runner.split_whitespace()).arg(program);
    command.env("LD_LIBRARY_PATH", library.parent().unwrap());
    Ok(command)
}

fn prints_ok(script: &Path, search_path: &str) -> Result<(), String> {
    let printed = output(Command::new(RVM).arg("-B").arg(script).env("PYTHONPATH", search_path))?;
    if printed.ends_with("ok\n") { Ok(()) } else { Err(format!("{} printed {printed}", script.display())) }
}

#[test]
fn c_programs_pass() {
    check_all(files("capi-tests", "c"), |source| output(&mut host(source)?).map(drop));
}

#[test]
fn the_header_is_c_and_cpp() {
    for (is_cpp, language, standard) in
        [(false, "c", "-std=c99"), (false, "c", "-std=c17"), (true, "c++", "-std=c++11")]
    {
        output(compiler(is_cpp).args([standard, "-pedantic", "-fsyntax-only", "-x", language, "include/rvm.h"]))
            .unwrap();
    }
}

#[test]
fn the_example_host_shows_its_work() {
    let printed = output(host(Path::new("examples/host.c")).unwrap().arg("examples/report.py")).unwrap();
    for expected in
        ["commonest at examples/report.py:12", "words = ['to', 'be',", "{\"to\": 2, \"be\": 2}", "code = 285"]
    {
        assert!(printed.contains(expected), "{printed}");
    }
}

#[test]
fn python_programs_print_ok() {
    check_all(files("tests/python", "py"), |script| prints_ok(script, ""));
}

#[test]
fn an_extension_built_for_cpython_works() {
    let include =
        Path::new(output(&mut Command::new("tools/reference")).unwrap().trim()).join("cpython/include/python3.14");
    for source in files("tests/extension", "c") {
        let library = Path::new(SCRATCH).join(source.file_name().unwrap()).with_extension("so");
        output(compiler(false).arg("-isystem").arg(&include).arg("-shared").arg(source).arg("-o").arg(library))
            .unwrap();
    }
    check_all(files("tests/extension", "py"), |script| prints_ok(script, SCRATCH));
}
