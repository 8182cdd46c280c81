//! The way from a syntax tree to code.

use rvm_bytecode::{Code, code_flag};

use crate::ast::Mod;
use crate::future::Future;
use crate::scopes::Scopes;
use crate::simplify::{Goal, simplify};
use crate::{Host, Mode, ParseOptions, Result, Source, codegen, parse};

#[derive(Clone, Copy, Debug, Default)]
pub struct CompileOptions {
    /// The `__future__` bits of `co_flags` that hold whatever the source imports.
    pub future_flags: u32,
    /// 1 drops assertions, and 2 docstrings too.
    pub optimize: u8,
    /// Allow `await`, `async for` and `async with` in a module, which makes it a coroutine.
    pub top_level_await: bool,
}

/// Compiles a tree, and changes it on the way. One that a program built has to pass [`validate`](crate::validate) first.
pub fn compile(tree: &mut Mod, options: &CompileOptions, host: &dyn Host) -> Result<Code> {
    let future = Future::of(tree, options.future_flags)?;
    simplify(tree, Goal::Code, future, options.optimize, host)?;
    let mut scopes = Scopes::of(tree, future, options.top_level_await, host)?;
    let code = codegen::generate(tree, &mut scopes, future, options.optimize, host);
    scopes.discard(host);
    code
}

/// Parses and compiles.
pub fn compile_source(source: Source<'_>, mode: Mode, options: &CompileOptions, host: &dyn Host) -> Result<Code> {
    let barry_as_flufl = options.future_flags & code_flag::FUTURE_BARRY_AS_BDFL != 0;
    let mut tree = parse(source, mode, &ParseOptions { barry_as_flufl, ..ParseOptions::default() }, host)?;
    compile(&mut tree, options, host)
}

/// Readies a tree that Python's `compile` is to return. `optimized` stands for `PyCF_OPTIMIZED_AST`.
pub fn finish_tree(tree: &mut Mod, options: &CompileOptions, optimized: bool, host: &dyn Host) -> Result<()> {
    let goal = if optimized { Goal::OptimizedTree } else { Goal::Tree };
    let future = Future::of(tree, options.future_flags)?;
    simplify(tree, goal, future, options.optimize, host)
}

/// The scopes of a tree, as the `symtable` module shows them.
pub fn analyze_scopes(tree: &mut Mod, options: &CompileOptions, host: &dyn Host) -> Result<Scopes> {
    let future = Future::of(tree, options.future_flags)?;
    Scopes::of(tree, future, options.top_level_await, host)
}
