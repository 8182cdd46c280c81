//! Runs the test programs: the hosts in `tests/hosts`, the example host, and the Python ones.

mod support;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use support::{SCRATCH, built_library, compiler, files, host, output};

const RVM: &str = env!("CARGO_BIN_EXE_rvm");

/// Runs every check before it reports those that failed.
fn check_all(paths: Vec<PathBuf>, check: impl Fn(&Path) -> Result<(), String>) {
    let failures: Vec<_> = paths.iter().filter_map(|path| check(path).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn cpython_headers() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        Path::new(output(&mut Command::new("tools/reference")).unwrap().trim()).join("cpython/include/python3.14")
    });
    &FOLDER
}

fn prints_ok(script: &Path, search_path: &str) -> Result<(), String> {
    let printed = output(Command::new(RVM).arg("-B").arg(script).env("PYTHONPATH", search_path))?;
    if printed.ends_with("ok\n") { Ok(()) } else { Err(format!("{} printed {printed}", script.display())) }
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
    for source in files("tests/extension", "c") {
        let library = Path::new(SCRATCH).join(source.file_name().unwrap()).with_extension("so");
        output(
            compiler(false).arg("-isystem").arg(cpython_headers()).arg("-shared").arg(source).arg("-o").arg(library),
        )
        .unwrap();
    }
    check_all(files("tests/extension", "py"), |script| prints_ok(script, SCRATCH));
}

/// Builds hosts in a folder of their own, beside the extensions that they load.
struct Workshop(PathBuf);

impl Workshop {
    fn new(name: &str) -> Self {
        let workshop = Self(Path::new(SCRATCH).join(name));
        std::fs::create_dir_all(&workshop.0).unwrap();
        for name in ["keeping", "loading", "probe"] {
            workshop.build(format!("tests/extension/{name}.c"), "so", ["-shared"]);
        }
        workshop
    }

    fn build(
        &self,
        source: impl AsRef<Path>,
        extension: &str,
        flags: impl IntoIterator<Item: AsRef<OsStr>>,
    ) -> PathBuf {
        let built = self.0.join(source.as_ref().file_name().unwrap()).with_extension(extension);
        let mut command = compiler(source.as_ref().extension() == Some(OsStr::new("cpp")));
        command
            .arg("-isystem")
            .arg(cpython_headers())
            .arg(source.as_ref())
            .args(flags)
            .arg("-pthread")
            .arg("-o")
            .arg(&built);
        output(&mut command).map(|_| built).unwrap()
    }

    fn run(&self, program: &Path) -> Result<String, String> {
        output(Command::new(program).arg(&self.0).env("LD_LIBRARY_PATH", built_library("so").parent().unwrap()))
    }
}

#[test]
fn hosts_written_for_cpython_pass() {
    let workshop = Workshop::new("cpython");
    check_all(files("tests/hosts/cpython", "c"), |source| {
        workshop.run(&workshop.build(source, "", [built_library("so")])).map(drop)
    });
}

#[test]
fn a_pybind11_host_starts_again_and_again() {
    let workshop = Workshop::new("pybind11");
    let reference = output(Command::new("tools/reference").arg("wheels")).unwrap();
    let headers = format!("-isystem{}/wheels/pybind11/include", reference.trim());
    let flags = |last| [&headers, "-O0", "-fvisibility=hidden", last];
    workshop.build("tests/hosts/pybind11/bound.cpp", "so", flags("-shared"));
    let library = built_library("so");
    workshop.run(&workshop.build("tests/hosts/pybind11/scoped.cpp", "", flags(library.to_str().unwrap()))).unwrap();
}

#[test]
fn a_host_without_pic_is_told_so() {
    let (workshop, library) = (Workshop::new("without_pic"), built_library("so"));
    let flags = [OsStr::new("-fno-pic"), OsStr::new("-no-pie"), library.as_os_str()];
    let complaint = workshop.run(&workshop.build("tests/hosts/cpython/configuration.c", "", flags)).unwrap_err();
    assert!(complaint.contains("compiled without -fPIC"), "{complaint}");
}

#[test]
fn the_extension_instance_is_parked_and_revived() {
    let workshop = Workshop::new("revival");
    workshop.run(&workshop.build("tests/hosts/extensions/revival.c", "", [built_library("so")])).unwrap();
}

#[test]
fn a_static_host_loads_extensions() {
    let (workshop, library) = (Workshop::new("static"), built_library("a"));
    let export = "-Wl,--export-dynamic-symbol=P[yY]*,--export-dynamic-symbol=_Py*,--whole-archive";
    let system = ["-lssl", "-lcrypto"].into_iter().filter(|_| std::env::var_os("OPENSSL_NO_VENDOR").is_some());
    let flags = [export, library.to_str().unwrap(), "-Wl,--no-whole-archive", "-lm"].into_iter().chain(system);
    workshop.run(&workshop.build("tests/hosts/extensions/revival.c", "", flags)).unwrap();
}

#[test]
fn a_plugin_loads_extensions_unless_another_python_is_in_the_way() {
    let workshop = Workshop::new("plugin");
    let mut host = Command::new(workshop.build("tests/hosts/extensions/plugin.c", "", ["-ldl"]));
    assert_eq!(output(host.arg(built_library("so")).arg(&workshop.0)).unwrap(), "");
    let complaint =
        output(host.arg(workshop.build("tests/hosts/extensions/other_python.c", "so", ["-shared"]))).unwrap();
    assert!(
        complaint.contains("another Python in this process") && complaint.contains("other_python.so"),
        "{complaint}"
    );
}

#[test]
fn the_library_works_inside_cpython() {
    let python = cpython_headers().join("../../bin/python3.14");
    let printed = output(Command::new(python).arg("tests/hosts/cpython_process.py").arg(built_library("so")));
    assert_eq!(printed.unwrap(), "ok\n");
}
