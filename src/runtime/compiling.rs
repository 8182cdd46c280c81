//! Compiling inside an instance: the compiler's host, and its errors as exceptions.

use std::cell::RefCell;

use rvm_bytecode::code_flag;
use rvm_compiler::ast::Mod;
use rvm_compiler::{
    CompileOptions, Error, Host, Mode, OtherKind, ParseOptions, Pieces, Source, SyntaxError, SyntaxKind, Warned,
};

use super::{audit, settings, source_lines, warnings};
use crate::heap::Charge;
use crate::object::{check_stack, state, thread};
use crate::prelude::*;
use crate::types::{Code, ast, codecs};

/// The compiler's view of the instance, for the source of one file.
pub struct RuntimeHost<'a> {
    pub filename: &'a Str,
    /// What the compiler has reserved, for as long as its trees and code may be about.
    memory: Charge,
}

impl Host for RuntimeHost<'_> {
    fn decode(&self, source: &[u8], encoding: &str) -> rvm_compiler::Result<Result<String, String>> {
        let decode = || Ok(codecs::decode(source, encoding, "strict")?.to_str()?.to_owned());
        let complaint = |raised: Raised| match raised.is(exc::ValueError) || raised.is(exc::LookupError) {
            true => Ok(Err(raised.take().as_object().str()?.to_string())),
            false => Err(raised),
        };
        decode().map(Ok).or_else(complaint).map_err(|Raised| Error::Raised)
    }

    fn warn(&self, message: &str, line: i32) -> rvm_compiler::Result<Warned> {
        let origin = warnings::Origin::in_file(self.filename, line);
        let issued = Str::new(message).and_then(|text| warnings::issue(exc::SyntaxWarning, &text, &origin, None));
        let issued = issued.catch(exc::SyntaxWarning).map_err(|Raised| Error::Raised)?;
        Ok(issued.map_or(Warned::AsError, |()| Warned::Passed))
    }

    fn check_stack(&self) -> rvm_compiler::Result<()> {
        // Every walk of a tree comes by here.
        self.poll()?;
        check_stack("").map_err(Raised::clear).map_err(|()| Error::Recursion)
    }

    fn reserve(&self, bytes: usize) -> rvm_compiler::Result<()> {
        poll().and_then(|()| self.memory.add(bytes)).map_err(|Raised| Error::Raised)
    }

    fn poll(&self) -> rvm_compiler::Result<()> {
        poll().map_err(|Raised| Error::Raised)
    }

    fn discard(&self, pieces: Pieces) {
        free_until_stopped(pieces);
    }

    fn max_int_digits(&self) -> usize {
        crate::types::int::digit_limit()
    }
}

/// What a stop left no time to free. It goes when the next source is compiled, or with the instance.
#[derive(Default)]
struct Leftovers(RefCell<Vec<Pieces>>);

fn free_until_stopped(mut pieces: Pieces) {
    if pieces.any(|()| thread().stop.requested().is_some()) {
        state::<Leftovers>().0.borrow_mut().push(pieces);
    }
}

impl<'a> RuntimeHost<'a> {
    pub fn new(filename: &'a Str) -> Self {
        state::<Leftovers>().0.take().into_iter().for_each(free_until_stopped);
        Self { filename, memory: Charge::default() }
    }

    /// Raises the exception that a compiler's error stands for.
    #[cold]
    pub fn raise_error(&self, error: Error) -> Raised {
        match &error {
            Error::Syntax(error) => {
                self.syntax_error(error).map_or_else(|raised| raised, |exception| exception.raise())
            }
            Error::Raised => Raised,
            Error::Recursion => raise!(RecursionError, "{error}"),
            Error::TooComplex => raise!(MemoryError, "{error}"),
            Error::Other(other) => match other.0 {
                OtherKind::ValueError => raise!(ValueError, "{error}"),
                OtherKind::TypeError => raise!(TypeError, "{error}"),
                OtherKind::OverflowError => raise!(OverflowError, "{error}"),
                OtherKind::SystemError => raise!(SystemError, "{error}"),
            },
        }
    }

    fn syntax_error(&self, error: &SyntaxError) -> PyResult<Owned<BaseException>> {
        let class: &Type = match error.kind {
            SyntaxKind::SyntaxError => exc::SyntaxError,
            SyntaxKind::IndentationError => exc::IndentationError,
            SyntaxKind::TabError => exc::TabError,
            SyntaxKind::IncompleteInput => exc::_IncompleteInputError,
        };
        let message = Str::new(&error.message)?;
        let Some((line, offset)) = error.start else { return class.new_exception(&[&message]) };
        let text = error.text.clone().or_else(|| source_lines::in_file(self.filename, line, self));
        let details = match error.end {
            Some((end_line, end_offset)) => (self.filename, line, offset, text, end_line, end_offset).into_py()?,
            None => (self.filename, line, offset, text).into_py()?,
        };
        let exception = class.new_exception(&[&message, &details])?;
        if let Some((line, column, source)) = &error.metadata {
            exception.set_attr(name!("_metadata"), &*(*line, *column, source.as_str()).into_py()?)?;
        }
        Ok(exception)
    }

    pub fn parse(&self, source: Source<'_>, mode: Mode, options: &ParseOptions) -> PyResult<Mod> {
        rvm_compiler::parse(source, mode, options, self).map_err(|error| self.raise_error(error))
    }

    pub fn compile(&self, mut tree: Mod, options: &CompileOptions) -> PyResult<Owned<Code>> {
        let compiled = rvm_compiler::compile(&mut tree, options, self);
        rvm_compiler::discard_tree(tree, self);
        let compiled = compiled.map_err(|error| self.raise_error(error))?;
        Code::from_compiled(&compiled, self.filename)
    }
}

/// The options for code that asks for nothing itself.
pub fn default_options() -> CompileOptions {
    CompileOptions { optimize: settings().flags.optimize, ..CompileOptions::default() }
}

/// Compiles with the default options.
pub fn compile(source: Source<'_>, filename: &Str, mode: Mode) -> PyResult<Owned<Code>> {
    let host = RuntimeHost::new(filename);
    host.compile(host.parse(source, mode, &ParseOptions::default())?, &default_options())
}

/// Compiles a program's file, whose errors say a little more than those of a string.
pub fn compile_file(content: &[u8], filename: &Str) -> PyResult<Owned<Code>> {
    let host = RuntimeHost::new(filename);
    // UTF-16 is full of nulls, but its mark is what to complain of.
    let content = if matches!(content, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) { &content[..2] } else { content };
    if let Some(null) = memchr::memchr(0, content) {
        let lines = content[..null].rsplit(|&byte| byte == b'\n');
        let place = (lines.clone().count() as i32, 0);
        let text = lines.map(String::from_utf8_lossy).next().unwrap_or_default().into_owned();
        let error = SyntaxError {
            kind: SyntaxKind::SyntaxError,
            message: "source code cannot contain null bytes".into(),
            start: Some(place),
            end: Some(place),
            text: Some(text),
            metadata: None,
        };
        return Err(host.raise_error(error.into()));
    }
    let mut tree = rvm_compiler::parse(Source::Bytes(content), Mode::Exec, &ParseOptions::default(), &host);
    if let Err(Error::Syntax(error)) = &mut tree
        && let Some(place) = error.message.find(" on line ").filter(|_| error.message.starts_with("Non-UTF-8"))
    {
        error.message.insert_str(place, &format!(" in file {filename}"));
    }
    host.compile(tree.map_err(|error| host.raise_error(error))?, &default_options())
}

/// Calls `use_it` with a string's text or a buffer's bytes. Those are copied, since a warning can run code.
pub fn with_source<R>(
    source: &Object,
    function: &str,
    kinds: &str,
    use_it: impl FnOnce(Source<'_>) -> PyResult<R>,
) -> PyResult<R> {
    match source.downcast::<Str>() {
        Some(text) => use_it(Source::Text(text.to_str()?)),
        None if source.has_buffer() => use_it(Source::Bytes(&HeapVec::from_slice(&source.buffer()?)?)),
        None => Err(raise!(TypeError, "{function}() arg 1 must be a {kinds} object")),
    }
}

/// The flags of `compile` that are not `__future__` features.
pub mod compile_flag {
    pub const OBSOLETE: u32 = 0x10;
    pub const DONT_IMPLY_DEDENT: u32 = 0x200;
    pub const ONLY_AST: u32 = 0x400;
    pub const TYPE_COMMENTS: u32 = 0x1000;
    pub const TOP_LEVEL_AWAIT: u32 = 0x2000;
    pub const INCOMPLETE_INPUT: u32 = 0x4000;
    pub const OPTIMIZED_AST: u32 = 0x8000;
    pub const ALL: u32 =
        OBSOLETE | DONT_IMPLY_DEDENT | ONLY_AST | TYPE_COMMENTS | TOP_LEVEL_AWAIT | INCOMPLETE_INPUT | OPTIMIZED_AST;
}

pub fn parse_options(flags: u32) -> ParseOptions {
    ParseOptions {
        barry_as_flufl: flags & code_flag::FUTURE_BARRY_AS_BDFL != 0,
        type_comments: flags & compile_flag::TYPE_COMMENTS != 0,
        dont_imply_dedent: flags & compile_flag::DONT_IMPLY_DEDENT != 0,
        allow_incomplete_input: flags & compile_flag::INCOMPLETE_INPUT != 0,
        ..ParseOptions::default()
    }
}

/// The built-in `compile`: from text or a tree to code, or if the flags say so to a tree.
pub fn compile_with_flags(
    source: &Object,
    filename: &Str,
    mode: Mode,
    flags: u32,
    optimize: Option<u8>,
    feature_version: i32,
) -> PyResult<Owned> {
    let wants_tree = flags & compile_flag::ONLY_AST != 0;
    let options = CompileOptions {
        future_flags: flags & code_flag::ANY_FUTURE,
        top_level_await: flags & compile_flag::TOP_LEVEL_AWAIT != 0,
        optimize: optimize.unwrap_or_else(|| default_options().optimize),
    };
    let host = RuntimeHost::new(filename);
    audit("compile", || (source, filename))?;
    let mut tree = if ast::is_node(source) {
        let mut tree = ast::from_object(source, mode, &host.memory)?;
        rvm_compiler::validate(&mut tree, &host).map_err(|error| host.raise_error(error))?;
        tree
    } else {
        let mut options = parse_options(flags);
        if wants_tree && feature_version >= 0 {
            options.feature_version = feature_version;
        }
        with_source(source, "compile", "string, bytes or AST", |source| host.parse(source, mode, &options))?
    };
    if !wants_tree {
        return host.compile(tree, &options).into_py();
    }
    let is_optimized = flags & compile_flag::OPTIMIZED_AST != 0;
    rvm_compiler::finish_tree(&mut tree, &options, is_optimized, &host).map_err(|error| host.raise_error(error))?;
    ast::to_object(&tree)
}
