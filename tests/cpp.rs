//! Builds and runs the tests of `rvm.hpp`, which are in `tests/cpp`, and the programs in the manual.

mod support;

use std::path::Path;

use support::{SCRATCH, built_library, compiler, output, under_runner};

fn printed_by(source: &Path, standard: &str) -> String {
    let program = Path::new(SCRATCH).join(source.file_name().unwrap()).with_added_extension("out");
    let mut build = compiler(standard.contains("++"));
    build.args([standard, "-O0", "-pedantic", "-Wshadow", "-Wconversion", "-pthread"]);
    output(build.arg(source).arg(built_library("so")).arg("-o").arg(&program)).unwrap();
    output(&mut under_runner(&program)).unwrap()
}

fn passes(name: &str, standard: &str) {
    let printed = printed_by(&Path::new("tests/cpp").join(name).with_extension("cpp"), standard);
    assert!(printed.ends_with(" cases ok\n") && !printed.starts_with('0'), "{printed}");
}

#[test]
fn values() {
    passes("values", "-std=c++17");
}

#[test]
fn functions() {
    passes("functions", "-std=c++20");
}

#[test]
fn classes() {
    passes("classes", "-std=c++17");
}

#[test]
fn the_manuals_programs_print_what_it_says() {
    for (language, standard) in [("c", "-std=c99"), ("cpp", "-std=c++17")] {
        let blocks: Vec<_> = include_str!("../docs/embedding.md").split(&format!("```{language}\n")).skip(1).collect();
        assert!(!blocks.is_empty());
        for block in blocks {
            let (program, _) = block.split_once("```").unwrap();
            let source = Path::new(SCRATCH).join("manual").with_extension(language);
            std::fs::write(&source, program).unwrap();
            let expected: Vec<_> = program.lines().filter_map(|line| Some(line.split_once("// Prints: ")?.1)).collect();
            assert_eq!(printed_by(&source, standard).lines().collect::<Vec<_>>(), expected);
        }
    }
}

#[test]
fn mistakes_are_explained_by_the_compiler() {
    let path = "tests/cpp/refused/mistakes.cpp";
    let complaints = output(compiler(true).args(["-std=c++17", "-fsyntax-only", path])).unwrap_err();
    let errors: Vec<_> = complaints.lines().filter(|line| line.contains("error: ") && !line.contains("//")).collect();
    for (_, expected) in std::fs::read_to_string(path).unwrap().lines().filter_map(|line| line.split_once("// error: "))
    {
        assert!(errors.iter().any(|error| error.contains(expected)), "no {expected:?} in\n{complaints}");
    }
}
