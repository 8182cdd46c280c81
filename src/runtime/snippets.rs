//! Running the pieces of source that a host hands over, which are in no file.

use rvm_compiler::ast::{Mod, Stmt, StmtKind};
use rvm_compiler::{CompileOptions, Mode, ParseOptions, Source};

use super::compiling::{RuntimeHost, default_options};
use super::{run_code, source_lines};
use crate::interp::Function;
use crate::prelude::*;
use crate::types::Code;

/// Runs statements, and gives the value of the last if that is an expression.
pub fn evaluate(source: &[u8], filename: &Str, globals: &Dict, locals: Option<&Object>) -> PyResult<Owned> {
    // At the memory limit, a host must still be able to run what frees some.
    let parts = thread().heap().with_reserve(|| prepare(source, filename, globals))?;
    let run =
        |_, part: &Owned<Function>| crate::interp::evaluate(part, Args::default(), Some(locals.unwrap_or(globals)));
    parts.iter().flatten().try_fold(none().retain(), run)
}

/// The statements and the last expression, each as a function.
fn prepare(source: &[u8], filename: &Str, globals: &Dict) -> PyResult<[Option<Owned<Function>>; 2]> {
    let host = RuntimeHost::new(filename);
    let mut statements = host.parse(Source::Bytes(source), Mode::Exec, &ParseOptions::default())?;
    let last = take_last_expression(&mut statements);
    let (kept, options) = (Bytes::new(source)?, default_options());
    // Both parts are compiled before either runs, so that a syntax error leaves no effect.
    let compile = |tree| {
        let code = generate(&host, tree, &options, &kept)?;
        code.prepare().and_then(|()| super::module_function(&code, globals))
    };
    let has_statements = !matches!(&statements, Mod::Module { body, .. } if body.is_empty());
    Ok([has_statements.then(|| compile(statements)).transpose()?, last.map(compile).transpose()?])
}

/// The code for a tree, which keeps the source for tracebacks.
fn generate(host: &RuntimeHost<'_>, tree: Mod, options: &CompileOptions, source: &Bytes) -> PyResult<Owned<Code>> {
    let complete = |raised| source_lines::complete_syntax_error(raised, source.as_slice());
    let code = host.compile(tree, options).map_err(complete)?;
    source_lines::attach(&code, source).map(|()| code)
}

/// Compiles source that is read as a file is.
pub fn compile(source: &[u8], filename: &Str, mode: Mode, top_level_await: bool) -> PyResult<Owned<Code>> {
    let host = RuntimeHost::new(filename);
    let tree = host.parse(Source::Bytes(source), mode, &ParseOptions::default())?;
    generate(&host, tree, &CompileOptions { top_level_await, ..default_options() }, &*Bytes::new(source)?)
}

/// Compiles a module that has been decoded already.
pub fn compile_text(source: &str, filename: &Str) -> PyResult<Owned<Code>> {
    let host = RuntimeHost::new(filename);
    let tree = host.parse(Source::Text(source), Mode::Exec, &ParseOptions::default())?;
    generate(&host, tree, &default_options(), &*Bytes::new(source.as_bytes())?)
}

fn take_last_expression(module: &mut Mod) -> Option<Mod> {
    let Mod::Module { body, .. } = module else { return None };
    let mut last = body.pop_if(|last| matches!(last.kind, StmtKind::Expr { .. }))?;
    match std::mem::replace(&mut last.kind, StmtKind::Pass) {
        StmtKind::Expr { value } => Some(Mod::Expression { body: value }),
        _ => None,
    }
}

/// A function that has a signature such as `move(x, y=0)`, and does nothing.
pub fn empty_function(signature: &str) -> PyResult<Owned<Function>> {
    let host = RuntimeHost::new(name!("<signature>"));
    let definition = format!("def {signature}:\n pass");
    let tree = host.parse(Source::Text(&definition), Mode::Exec, &ParseOptions::default())?;
    let name = match &tree {
        Mod::Module { body, .. } => match body.as_slice() {
            [Stmt { kind: StmtKind::FunctionDef { name, body, .. }, .. }] => {
                matches!(body.as_slice(), [Stmt { kind: StmtKind::Pass, .. }]).then(|| Str::new(name)).transpose()?
            }
            _ => None,
        },
        _ => None,
    };
    let refuse = || raise!(SyntaxError, "expected a signature such as 'move(x, y=0)'");
    let (name, namespace) = (name.ok_or_else(refuse)?, Dict::new()?);
    run_code(&*host.compile(tree, &default_options())?, &namespace, None)?;
    namespace.remove(&name)?.and_then(|function| function.downcast_into().ok()).ok_or_else(refuse)
}
