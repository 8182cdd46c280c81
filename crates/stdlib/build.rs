//! Compiles the standard library and rvm's own Python modules, and packs them for `lib.rs`.
//!
//! `RVM_EMBED_LIB` may name a stock `Lib/` folder of CPython 3.14 to use instead of the packaged copy.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rayon::prelude::*;
use rvm_compiler::{CompileOptions, Mode, PlainHost, Source, compile_source};
use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const ROOT: &str = "/<rvm>/lib/python3.14";
const STACK: usize = 16 << 20;

/// Top-level names that need Tk, that stand in for native modules, or that are no part of the library.
const LEFT_OUT: &[&str] = &[
    "_dummy_os",
    "_dummy_thread",
    "_pycodecs",
    "dummy_threading",
    "idlelib",
    "site-packages",
    "test",
    "tkinter",
    "turtle",
    "turtledemo",
];

/// Where the packaged copy installs packages under another runtime's name: the module, its text, and the stock text.
const RESTORATIONS: &[(&str, &str, &str)] = &[
    ("site", "'RustPython' # XXX: RUSTPYTHON; for site-packages", "'Python'"),
    ("site", "# XXX: RUSTPYTHON\n    return f'{userbase}/lib/rustpython", "return f'{userbase}/lib/python"),
    ("sysconfig", "'RustPython'  # XXX: RUSTPYTHON; For site-packages", "'Python'"),
];

struct File {
    path: String,
    source: String,
}

/// The Python files under a folder, by module name.
fn read_folder(folder: &Path) -> Result<BTreeMap<String, File>> {
    let mut files = BTreeMap::new();
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        let path = entry.path().strip_prefix(folder)?.to_string_lossy().replace('\\', "/");
        let Some(stem) = path.strip_suffix("/__init__.py").or_else(|| path.strip_suffix(".py")) else { continue };
        if !LEFT_OUT.contains(&stem.split('/').next().unwrap_or(stem)) {
            let source = fs::read_to_string(entry.path()).map_err(|error| format!("{path}: {error}"))?;
            files.insert(stem.replace('/', "."), File { path, source });
        }
    }
    Ok(files)
}

fn read_library() -> Result<BTreeMap<String, File>> {
    if let Some(folder) = env::var_os("RVM_EMBED_LIB").map(PathBuf::from) {
        println!("cargo::rerun-if-changed={}", folder.display());
        return read_folder(&folder);
    }
    let mut files = read_folder(Path::new(rustpython_pylib::LIB_PATH))?;
    for &(name, changed, stock) in RESTORATIONS {
        let file = files.get_mut(name).filter(|file| file.source.contains(changed));
        let file = file.ok_or_else(|| format!("{name} no longer has the text {changed:?}"))?;
        file.source = file.source.replace(changed, stock);
    }
    Ok(files)
}

/// The marshalled code and the compressed source.
fn pack(File { path, source }: &File) -> Result<(Vec<u8>, Vec<u8>)> {
    let host = PlainHost::with_stack(STACK / 2);
    let code = compile_source(Source::Bytes(source.as_bytes()), Mode::Exec, &CompileOptions::default(), &host);
    let code = code.map_err(|error| format!("{path}:{error}"))?;
    let marshalled = rvm_bytecode::marshal::write_code(&code, &format!("{ROOT}/{path}"));
    Ok((marshalled, miniz_oxide::deflate::compress_to_vec(source.as_bytes(), 6)))
}

fn append(all: &mut Vec<u8>, part: &[u8]) -> std::ops::Range<usize> {
    all.extend(part);
    all.len() - part.len()..all.len()
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=python");
    println!("cargo::rerun-if-env-changed=RVM_EMBED_LIB");
    println!("cargo::rustc-env=RVM_LIBRARY_ROOT={ROOT}");
    let mut files = read_library()?;
    files.extend(read_folder(Path::new("python"))?);

    rayon::ThreadPoolBuilder::new().stack_size(STACK).build_global()?;
    let packed: Vec<_> = files.par_iter().map(|(_, file)| pack(file)).collect::<Result<_>>()?;

    let (mut table, mut all_code, mut all_sources) = (String::new(), Vec::new(), Vec::new());
    for ((name, File { path, .. }), (code, source)) in files.iter().zip(packed) {
        let is_package = path.ends_with("/__init__.py");
        let (code, source) = (append(&mut all_code, &code), append(&mut all_sources, &source));
        write!(table, "Module {{ name: {name:?}, path: {path:?}, is_package: {is_package}, ")?;
        writeln!(table, "code: {code:?}, source: {source:?} }},")?;
    }
    let output = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    fs::write(output.join("modules.rs"), format!("[\n{table}]"))?;
    fs::write(output.join("code"), all_code)?;
    Ok(fs::write(output.join("sources"), all_sources)?)
}
