//! Compiles the standard library and rvm's own Python modules, and packs them for `lib.rs`.
//!
//! `RVM_EMBED_LIB` may name a stock `Lib/` folder of CPython 3.14 to use instead of the packaged copy.

mod mends;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use rayon::prelude::*;
use rvm_compiler::{CompileOptions, Mode, PlainHost, Source, compile_source};
use walkdir::WalkDir;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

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

/// The files that are not Python and that the library reads, by how their paths begin.
const DATA: &[&str] = &["ensurepip/_bundled/", "pydoc_data/", "venv/scripts/"];

/// The top-level names that start-up and most programs import.
const COMMON: &str = "__future__ _collections_abc _colorize _opcode_metadata _py_warnings _rvm_library _sitebuiltins \
    _weakrefset abc annotationlib argparse ast base64 bisect codecs collections contextlib copy copyreg dataclasses \
    datetime decimal dis enum fnmatch functools genericpath gettext glob hashlib heapq importlib inspect io json \
    keyword linecache locale logging ntpath numbers opcode operator os pathlib posixpath queue random re reprlib \
    runpy selectors shutil signal site socket stat string struct subprocess tempfile textwrap threading token \
    tokenize traceback types typing warnings weakref zipimport";

fn is_for_windows() -> bool {
    env::var_os("CARGO_CFG_WINDOWS").is_some()
}

/// Where the library appears to be, and the separator after that.
fn root() -> (&'static str, &'static str) {
    if is_for_windows() { (r"C:\<rvm>\Lib", r"\") } else { ("/<rvm>/lib/python3.14", "/") }
}

/// Contents by path.
type Files = BTreeMap<String, Vec<u8>>;

fn top_level_name(path: &str) -> &str {
    path.split(['/', '.']).next().unwrap_or(path)
}

fn is_common(path: &str) -> bool {
    match path.strip_prefix("encodings/") {
        Some(file) => ["__init__.py", "aliases.py", "utf_8.py"].contains(&file),
        None => COMMON.split_whitespace().any(|name| name == top_level_name(path)),
    }
}

/// Bytes as they are embedded.
struct Packed {
    bytes: Vec<u8>,
    /// What they inflate to, if they are deflated.
    inflated_size: Option<usize>,
}

impl Packed {
    fn deflated(data: &[u8]) -> Self {
        Self { bytes: miniz_oxide::deflate::compress_to_vec(data, 6), inflated_size: Some(data.len()) }
    }

    /// Appends the bytes, and gives the expression by which `lib.rs` finds them.
    fn append_to(self, all: &mut Vec<u8>) -> String {
        let range = all.len()..all.len() + self.bytes.len();
        all.extend(self.bytes);
        format!("Packed {{ range: {range:?}, inflated_size: {:?} }}", self.inflated_size)
    }
}

fn read_folder(folder: &Path, left_out: &[&str]) -> Result<Files> {
    let mut files = Files::new();
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        let path = entry.path().strip_prefix(folder)?.to_string_lossy().replace('\\', "/");
        let is_wanted = path.ends_with(".py") || DATA.iter().any(|start| path.starts_with(start));
        let name = top_level_name(&path);
        let is_left_out = left_out.contains(&name) || (name == "ensurepip" && !cfg!(feature = "ensurepip"));
        if is_wanted && !is_left_out && !path.contains("__pycache__") && entry.path().is_file() {
            files.insert(path, fs::read(entry.path())?);
        }
    }
    Ok(files)
}

fn read_library() -> Result<Files> {
    if let Some(folder) = env::var_os("RVM_EMBED_LIB").map(PathBuf::from) {
        println!("cargo::rerun-if-changed={}", folder.display());
        return mend(read_folder(&folder, LEFT_OUT)?, mends::NEAR_MISSES);
    }
    mend(read_folder(Path::new(rustpython_pylib::LIB_PATH), LEFT_OUT)?, &mends::ALL.concat())
}

fn mend(mut files: Files, mends: &[mends::Mend]) -> Result<Files> {
    for &(path, old, new) in mends {
        let text = files.get(path).and_then(|content| str::from_utf8(content).ok());
        let text = text.filter(|text| text.matches(old).count() == 1);
        let text = text.ok_or_else(|| format!("{path} no longer has the text {old:?} once"))?;
        files.insert(path.to_owned(), text.replace(old, new).into());
    }
    Ok(files)
}

fn module_name(path: &str) -> Option<String> {
    path.strip_suffix("/__init__.py").or_else(|| path.strip_suffix(".py")).map(|stem| stem.replace('/', "."))
}

/// A file's code, if that is embedded, and its content. With the feature `precompiled`, the code of common modules is
/// ready to load and the rest is deflated. Without it, theirs is deflated and the rest is left out.
fn pack((path, content): (&String, &Vec<u8>)) -> Result<(Option<Packed>, Packed)> {
    let code = match (cfg!(feature = "precompiled"), is_common(path)) {
        _ if module_name(path).is_none() => None,
        (true, true) => Some(Packed { bytes: compile(path, content)?, inflated_size: None }),
        (true, false) | (false, true) => Some(Packed::deflated(&compile(path, content)?)),
        (false, false) => None,
    };
    Ok((code, Packed::deflated(content)))
}

fn compile(path: &str, content: &[u8]) -> Result<Vec<u8>> {
    let host = PlainHost::with_stack(STACK / 2);
    let code = compile_source(Source::Bytes(content), Mode::Exec, &CompileOptions::default(), &host);
    let code = code.map_err(|error| format!("{path}:{error}"))?;
    let (root, separator) = root();
    let filename = [root, &path.replace('/', separator)].join(separator);
    Ok(rvm_bytecode::marshal::write_code(&code, &filename))
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=python");
    println!("cargo::rerun-if-env-changed=RVM_EMBED_LIB");
    println!("cargo::rustc-env=RVM_LIBRARY_ROOT={}", root().0);
    let mut files = read_library()?;
    files.extend(read_folder(Path::new("python"), &[])?);
    if is_for_windows() {
        println!("cargo::rerun-if-changed=windows");
        files.extend(read_folder(Path::new("windows"), &[])?);
    }

    rayon::ThreadPoolBuilder::new().stack_size(STACK).build_global()?;
    let packed: Vec<_> = files.par_iter().map(pack).collect::<Result<_>>()?;

    let (mut modules, mut listing) = (BTreeMap::new(), String::new());
    let (mut all_code, mut contents) = (Vec::new(), Vec::new());
    for ((path, content), (code, compressed)) in files.iter().zip(packed) {
        let (size, content) = (content.len(), compressed.append_to(&mut contents));
        writeln!(listing, "File {{ path: {path:?}, size: {size}, content: {content} }},")?;
        if let Some(name) = module_name(path) {
            let is_package = path.ends_with("/__init__.py");
            let code = code.map_or("None".to_owned(), |code| format!("Some({})", code.append_to(&mut all_code)));
            let entry =
                format!("Module {{ name: {name:?}, path: {path:?}, is_package: {is_package}, code: {code} }},\n");
            modules.insert(name, entry);
        }
    }
    let output = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    fs::write(output.join("modules.rs"), format!("[\n{}]", modules.into_values().collect::<String>()))?;
    fs::write(output.join("files.rs"), format!("[\n{listing}]"))?;
    fs::write(output.join("code"), all_code)?;
    Ok(fs::write(output.join("contents"), contents)?)
}
