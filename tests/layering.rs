//! The firm edges between the layers of `docs/architecture.md`, and where `unsafe` may be.

use std::path::{Path, PathBuf};

const LAYERS: [&str; 4] = ["cpython", "embed", "jit", "modules"];

/// The Rust files under a folder, each with its text but for comments.
fn sources(folder: impl AsRef<Path>) -> Vec<(PathBuf, String)> {
    let read = |path: PathBuf| match path.extension() {
        None => sources(path),
        Some(extension) if extension == "rs" => {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
            vec![(path, code)]
        }
        Some(_) => Vec::new(),
    };
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.is_dir() || path.extension().is_some()).flat_map(read).collect()
}

/// Fails for each file under `folder` that has the text, unless its path starts with one of `allowed`.
#[track_caller]
fn confine(text: &str, folder: &str, allowed: &[&str]) {
    let is_allowed = |path: &Path| allowed.iter().any(|it| path.starts_with(it));
    let strays = sources(folder).into_iter().filter(|(path, code)| code.contains(text) && !is_allowed(path));
    let strays: Vec<_> = strays.map(|(path, _)| path).collect();
    assert!(strays.is_empty(), "`{text}` does not belong in {strays:?}");
}

#[test]
fn layers_are_named_one_at_a_time_and_from_the_root() {
    // Otherwise the other tests could miss a use.
    for (path, code) in sources("src") {
        let mut lists = code.split("crate::{").skip(1).map(|rest| rest.split(';').next().unwrap());
        assert!(lists.all(|list| LAYERS.iter().all(|it| !list.contains(it))), "{path:?} names one among others");
    }
    for layer in LAYERS {
        confine(&format!("super::super::{layer}::"), "src", &[]);
    }
}

#[test]
fn nothing_uses_the_two_interfaces() {
    confine("crate::embed", "src", &["src/embed"]);
    // In tests, `pin_layout!` tells the C API's check of the layouts.
    confine("crate::cpython", "src", &["src/cpython", "src/macros.rs"]);
}

#[test]
fn native_modules_are_reached_through_the_registry() {
    let outside = sources("src").into_iter().filter(|(path, _)| !path.starts_with("src/modules"));
    // The C API has functions for some modules' own types.
    for (path, code) in outside.filter(|(path, _)| !path.starts_with("src/cpython")) {
        let uses = code.split("crate::modules").skip(1);
        let is_proper = |rest: &str| rest.starts_with("::find(") || rest.starts_with("::before_shutdown(");
        assert!(uses.into_iter().all(is_proper), "{path:?} names a native module");
    }
}

#[test]
fn the_jit_is_reached_through_what_a_build_without_it_has_too() {
    let interface = std::fs::read_to_string("src/jit/absent.rs").unwrap();
    for (path, code) in sources("src").into_iter().filter(|(path, _)| !path.starts_with("src/jit")) {
        for rest in code.split("crate::jit::").skip(1) {
            let name = rest.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap();
            assert!(!name.is_empty() && interface.contains(&format!(" {name}")), "{path:?} uses `jit::{name}`");
        }
    }
    confine("rvm_codegen", "src", &["src/jit"]);
}

#[test]
fn only_the_system_layer_names_the_system_and_it_uses_no_other() {
    for name in ["libc::", "windows_sys::"] {
        confine(name, "src", &["src/os"]);
    }
    for (path, code) in sources("src/os") {
        assert!(code.split("crate::").skip(1).all(|rest| rest.starts_with("os")), "{path:?} uses another layer");
    }
}

#[test]
fn no_crate_depends_on_the_runtime() {
    for member in std::fs::read_dir("crates").unwrap() {
        let manifest = std::fs::read_to_string(member.unwrap().path().join("Cargo.toml")).unwrap();
        assert!(!manifest.contains("\"../..\""), "{manifest}");
    }
}

#[test]
fn the_compiler_the_verifier_and_the_back_end_forbid_unsafe() {
    for name in ["bytecode", "codegen", "compiler"] {
        let root = std::fs::read_to_string(format!("crates/{name}/src/lib.rs")).unwrap();
        assert!(root.contains("#![forbid(unsafe_code)]"), "{name}");
    }
}
