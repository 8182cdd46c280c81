//! Runs the conformance suite of `capi-tests`: on this build, which must pass, and on broken ones, which must not.

mod support;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use support::{SCRATCH, built_library, compiler, files, host, output, under_runner};

static SUITE: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = Path::new(SCRATCH).join("rvm-conformance");
    let sources = [files("capi-tests", "c"), files("capi-tests/cases", "c")].concat();
    output(compiler(false).args(["-std=c11", "-pedantic", "-pthread", "-o"]).arg(&program).args(sources).arg("-ldl"))
        .unwrap();
    program
});

/// The exit status and the report.
fn verdict(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

/// The suite, about to run on a build with one of the faults of `broken.c`.
fn on_broken(fault: &str) -> Command {
    let (real, broken) = (built_library("so"), Path::new(SCRATCH).join(fault).with_extension("so"));
    let mut build = compiler(false);
    build.args(["-shared", "-D", fault, "tests/conformance/broken.c", "-ldl", "-o"]).arg(&broken);
    if fault != "LACKS_SYMBOLS" {
        build.arg("-Wl,--no-as-needed").arg(&real);
    }
    output(&mut build).unwrap();
    let mut command = Command::new(&*SUITE);
    command.arg(broken).env("LD_LIBRARY_PATH", real.parent().unwrap()).env("REAL_RVM", real);
    command
}

#[test]
fn the_library_conforms() {
    let (status, report) = verdict(under_runner(&SUITE).args(["--timeout", "3600"]).arg(built_library("so")));
    assert_eq!(status, Some(0), "{report}");
    let listing = output(Command::new(&*SUITE).arg("--list")).unwrap();
    assert_eq!(report.lines().filter(|line| line.starts_with("ok ")).count(), listing.lines().count());
}

#[test]
fn a_fault_fails_its_case_and_the_report_goes_on() {
    for (fault, reason) in [
        ("MISBEHAVES", "expected object.kind == RVM_NONE"),
        ("CRASHES", "# crashed: signal 11"),
        ("HANGS", "# timed out after 10 s"),
        ("EXITS", "# exited with status 0"),
    ] {
        let cases = ["values.the_last_release_frees_the_object", "values.text_goes_both_ways", "symbols.each_export"];
        let (status, report) = verdict(on_broken(fault).args(["--timeout", "10"]).args(cases));
        assert_eq!(status, Some(1), "{report}");
        for expected in ["\n1..3\n", "\nnot ok 1 - symbols.", "\nok 2 - values.", "\nnot ok 3 - values.", reason] {
            assert!(report.contains(expected), "{fault}: no {expected:?} in\n{report}");
        }
    }
}

#[test]
fn a_build_with_another_layout_or_constant_fails() {
    for (fault, case) in [("OVERRUNS", "layouts.results_stay"), ("RENUMBERS", "misuse.a_name_that_is_null")] {
        let (status, report) = verdict(on_broken(fault).arg(case));
        assert!(status == Some(1) && report.contains(&format!("not ok 1 - {case}")), "{fault}: {report}");
    }
}

#[test]
fn a_host_from_the_frozen_header_runs() {
    assert_eq!(output(&mut host(Path::new("capi-tests/frozen/host.c")).unwrap()).unwrap(), "ok\n");
}

#[test]
fn a_missing_symbol_is_named_in_well_formed_junit() {
    let (status, report) = verdict(on_broken("LACKS_SYMBOLS").args(["--junit", "symbols."]));
    assert_eq!(status, Some(1), "{report}");
    let read = "import sys, xml.etree.ElementTree as tree\n\
                suite = tree.fromstring(sys.argv[1])[0]\n\
                print(suite.get('tests'), suite.get('failures'), *(it.text for it in suite.iter('failure')))";
    let summary = output(Command::new(env!("CARGO_BIN_EXE_rvm")).args(["-c", read, &report])).unwrap();
    assert!(summary.starts_with("5 4 ") && summary.contains("\"rvm_config_new\""), "{summary}");
}

#[test]
fn a_bad_command_is_refused() {
    for (arguments, complaint) in [
        (&["Cargo.toml"][..], "could not open"),
        (&["--list", "no such thing"], "no case matches"),
        (&["--timeout", "soon", "librvm.so"], "not a number"),
        (&[], "no library"),
    ] {
        let (status, report) = verdict(Command::new(&*SUITE).args(arguments));
        assert!(status == Some(2) && report.contains(complaint), "{report}");
    }
}

#[test]
fn the_table_is_complete_and_each_function_has_a_case() {
    let listing = output(Command::new("nm").args(["--dynamic", "--defined-only", "-j"]).arg(built_library("so")));
    let listing = listing.unwrap();
    let exported: BTreeSet<_> = listing.lines().filter(|name| name.starts_with("rvm_")).collect();
    assert_eq!(exported, include_str!("../src/embed/table.txt").lines().chain(["rvm_get_api"]).collect());

    let cases: String = files("capi-tests/cases", "c").iter().map(|it| std::fs::read_to_string(it).unwrap()).collect();
    let untested: Vec<_> = exported.iter().filter(|name| !cases.contains(&format!("{name}("))).collect();
    assert!(untested.is_empty(), "no case calls {untested:?}");
}
