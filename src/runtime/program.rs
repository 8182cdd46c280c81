//! Running a program as the `python` command does.

use std::ffi::OsString;
use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use rvm_compiler::{Mode, Source};

use super::{
    Runtime, Settings, audit, compiling, import, import_from, importing, reporting, required_sys_attribute, run_code,
    settings, startup, streams,
};
use crate::object::boundary;
use crate::os;
use crate::prelude::*;
use crate::types::{Code, codecs, marshal};

/// A command without the indentation that all its lines share. Blank lines do not count, and lose all of theirs.
fn dedent(command: &str) -> String {
    let lines = || command.split_inclusive('\n');
    let margins = lines().filter_map(|line| match line.trim_start_matches([' ', '\t']) {
        "" | "\n" => None,
        text => Some(&line[..line.len() - text.len()]),
    });
    let shared = margins.reduce(|shared, margin| {
        &shared[..shared.bytes().zip(margin.bytes()).take_while(|(one, other)| one == other).count()]
    });
    let Some(shared) = shared.filter(|shared| !shared.is_empty()) else { return command.into() };
    let dedented = lines().map(|line| match line.trim_start_matches([' ', '\t']) {
        blank @ ("" | "\n") => blank,
        _ => &line[shared.len()..],
    });
    dedented.collect()
}

pub enum Program {
    Command(OsString),
    Module(OsString),
    /// A source or `.pyc` file, or a folder or archive with a `__main__`.
    File {
        path: PathBuf,
        skip_first_line: bool,
    },
    StandardInput,
}

/// The status of a program whose output could not be flushed.
pub const LOST_OUTPUT: i32 = 120;

/// Says why there will be no instance, and gives the status for the process.
pub fn fail_to_start(reason: &str) -> i32 {
    _ = writeln!(std::io::stderr(), "Fatal Python error: {reason}");
    1
}

/// Runs a program in an instance of its own, and gives the status for the process.
pub fn run(settings: Settings, program: &Program) -> i32 {
    match Runtime::new(settings) {
        Ok(runtime) => run_in(runtime, program),
        Err(error) => fail_to_start(&format!("could not start\n{}", error.trim_end())),
    }
}

/// The same in an instance that has been started, and that no thread has entered as its main one.
pub fn run_in(runtime: Runtime, program: &Program) -> i32 {
    // SAFETY: the runtime is this function's alone.
    let ending = unsafe { runtime.enter(|| run_and_report(program)) };
    match (ending, runtime.close()) {
        (Ending::Interrupted, _) => os::signal::die_of_interrupt(),
        (_, false) => LOST_OUTPUT,
        (Ending::Status(status), true) => status,
    }
}

enum Ending {
    Status(i32),
    Interrupted,
}

fn run_and_report(program: &Program) -> Ending {
    let is_interactive = settings().flags.interactive > 0 || std::io::stdin().is_terminal();
    let is_session = is_interactive && matches!(program, Program::StandardInput);
    let inspects = is_interactive && !is_session && settings().flags.inspect > 0;
    let outcome = boundary::contain(|| {
        startup::complete()?;
        if is_session { prepend_to_path(Path::new("")).and_then(|()| interact(true)) } else { start(program) }
    });
    let ending = report(outcome, inspects);
    // The program may have asked for the prompt itself.
    let is_asked =
        settings().flags.use_environment && std::env::var_os("PYTHONINSPECT").is_some_and(|it| !it.is_empty());
    if inspects || is_asked && is_interactive && !is_session {
        report(boundary::contain(|| interact(false)), false)
    } else {
        ending
    }
}

fn report(outcome: PyResult<i32>, inspects: bool) -> Ending {
    let exception = match outcome {
        Ok(status) => return Ending::Status(status),
        Err(raised) => raised.take(),
    };
    streams::flush_quietly(name!("stdout"));
    let exit = match exception.has_type(exc::SystemExit) && !inspects {
        true => exception,
        false => match reporting::report_uncaught(&exception, true) {
            Ok(()) if exception.has_type(exc::KeyboardInterrupt) => return Ending::Interrupted,
            Ok(()) => return Ending::Status(1),
            Err(exit) => exit,
        },
    };
    Ending::Status(exit_status(&exit))
}

/// The status that a `SystemExit` asks for. If it has a message instead, that is printed.
pub fn exit_status(exit: &BaseException) -> i32 {
    let (status, message) = reporting::exit_request(exit);
    if let Some(message) = message.and_then(|it| it.str().map_err(Raised::clear).ok()) {
        streams::write_error(&format!("{message}\n"));
    }
    status
}

pub fn insert_in_path(folder: &Object) -> PyResult<()> {
    required_sys_attribute(name!("path"))?.call_method(name!("insert"), &[Int::of_byte(0), folder]).map(drop)
}

#[derive(Default)]
struct Folder(PathBuf);

/// The folder that the program had put first in `sys.path`. Unless there was one, it is the current directory.
pub fn folder() -> Option<PathBuf> {
    Some(crate::object::state::<Folder>().0.clone())
        .filter(|it| *it != Path::new(""))
        .or_else(|| std::env::current_dir().ok())
}

fn prepend_to_path(folder: &Path) -> PyResult<()> {
    crate::object::set_state(Folder(folder.to_owned()));
    if settings().flags.safe_path { Ok(()) } else { insert_in_path(&*codecs::fs_decode_os(folder)?) }
}

pub fn main_namespace() -> PyResult<Owned<Dict>> {
    importing::add_module(name!("__main__"))?.namespace()
}

fn run_main(code: &Code) -> PyResult<i32> {
    audit("exec", || (code,))?;
    run_code(code, &*main_namespace()?, None).map(|_| 0)
}

fn run_module(name: &Str, sets_argv: bool) -> PyResult<i32> {
    audit("cpython.run_module", || (name,))?;
    import_from("runpy", name!("_run_module_as_main"))?.call(&[name, Bool::of(sets_argv)]).map(|_| 0)
}

fn start(program: &Program) -> PyResult<i32> {
    match program {
        Program::Command(command) => {
            prepend_to_path(Path::new(""))?;
            let mut command = codecs::fs_decode_os(command)?;
            audit("cpython.run_command", || (&command,))?;
            let complain =
                |_: &Raised| _ = os::descriptor::write(2, b"Unable to decode the command from the command line:\n");
            command = Str::new(&dedent(command.to_str().inspect_err(complain)?))?;
            let code = compiling::compile(Source::Text(command.to_str()?), name!("<string>"), Mode::Exec)?;
            import_from("linecache", name!("_register_code"))?.call(&[&code, &command, name!("<string>")])?;
            run_main(&code)
        }
        Program::Module(name) => {
            std::env::current_dir().map_or(Ok(()), |folder| prepend_to_path(&folder))?;
            run_module(&*codecs::fs_decode_os(name)?, true)
        }
        Program::File { path, skip_first_line } => run_path(path, *skip_first_line),
        Program::StandardInput => {
            prepend_to_path(Path::new(""))?;
            audit("cpython.run_stdin", || ())?;
            let mut source = Vec::new();
            std::io::stdin().read_to_end(&mut source).map_err(os::Errno::from)?;
            run_file(name!("<stdin>"), &*compiling::compile_file(&source, name!("<stdin>"))?)
        }
    }
}

fn run_path(path: &Path, skip_first_line: bool) -> PyResult<i32> {
    let absolute = std::env::current_dir().map_or(path.to_owned(), |folder| folder.join(path));
    #[cfg(windows)]
    let absolute = std::path::absolute(&absolute).unwrap_or(absolute);
    let filename = codecs::fs_decode_os(&absolute)?;
    let is_source = path.extension().is_some_and(|it| it == "py") && path.is_file();
    if !is_source && !importing::finder_for(&filename)?.is_none() {
        insert_in_path(&filename)?;
        return run_module(name!("__main__"), false);
    }
    let real = os::path::resolve(&absolute).unwrap_or_else(|_| absolute.clone());
    prepend_to_path(real.parent().unwrap_or(&real))?;
    audit("cpython.run_file", || (&filename,))?;
    let content = match os::path::read(&absolute) {
        Ok(content) => content,
        Err(error) => {
            let program = settings().original_argv.first().map(|it| it.display().to_string()).unwrap_or_default();
            let error = os::Errno(error.number());
            let (name, reason) = (filename.as_object().repr()?, codecs::fs_decode(&error.describe())?);
            streams::write_error(&format!("{program}: can't open file {name}: [Errno {}] {reason}\n", error.0));
            return Ok(2);
        }
    };
    let is_compiled = is_compiled(path.as_os_str().as_encoded_bytes(), &content);
    set_main_loader(&filename, is_compiled)?;
    let skipped = content.iter().position(|&byte| byte == b'\n').unwrap_or(content.len());
    let code = match is_compiled {
        true => load_compiled(&content)?,
        false => compiling::compile_file(&content[if skip_first_line { skipped } else { 0 }..], &filename)?,
    };
    run_file(&filename, &code)
}

pub fn is_compiled(path: &[u8], content: &[u8]) -> bool {
    path.ends_with(b".pyc") || content.starts_with(&rvm_bytecode::marshal::MAGIC)
}

pub fn set_main_loader(filename: &Str, is_compiled: bool) -> PyResult<()> {
    let loader = if is_compiled { name!("SourcelessFileLoader") } else { name!("SourceFileLoader") };
    let loader = import("_frozen_importlib_external")?.call_method(loader, &[name!("__main__"), filename]);
    main_namespace()?.set_str("__loader__", loader)
}

pub fn load_compiled(content: &[u8]) -> PyResult<Owned<Code>> {
    const HEADER: usize = 16;
    if !content.starts_with(&rvm_bytecode::marshal::MAGIC) {
        return Err(raise!(RuntimeError, "Bad magic number in .pyc file"));
    }
    let code = marshal::loads(content.get(HEADER..).ok_or_else(|| raise!(EOFError, "EOF read where not expected"))?);
    code.map_err(Raised::clear)
        .ok()
        .and_then(|it| it.downcast_into().ok())
        .ok_or_else(|| raise!(RuntimeError, "Bad code object in .pyc file"))
}

fn run_file(filename: &Str, code: &Code) -> PyResult<i32> {
    let globals = main_namespace()?;
    globals.set_str("__file__", filename)?;
    globals.set_str("__cached__", ())?;
    run_main(code)
}

fn interact(is_session: bool) -> PyResult<i32> {
    import("_rvm_console")?.call_method(name!("interact"), &[Bool::of(is_session)]).map(|_| 0)
}
