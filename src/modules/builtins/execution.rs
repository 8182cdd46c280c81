//! The built-in functions that compile and run code, or look at the caller's namespaces.

use rvm_compiler::{CompileOptions, Mode, Source};

use super::Builtins;
use crate::interp::{CellObject, Frame, Function, current_frame, evaluate};
use crate::modules::arguments::source_filename;
use crate::prelude::*;
use crate::runtime::compiling::{
    RuntimeHost, compile_flag, compile_with_flags, default_options, parse_options, with_source,
};
use crate::runtime::{audit, current_builtins, importing};
use crate::types::Code;

fn caller() -> PyResult<&'static Frame> {
    current_frame().ok_or_else(|| raise!(SystemError, "frame does not exist"))
}

fn inherited_flags() -> u32 {
    current_frame().map_or(0, |frame| frame.code().flags.get() & rvm_bytecode::code_flag::ANY_FUTURE)
}

fn compile_string(source: &Object, function: &str, mode: Mode) -> PyResult<Owned<Code>> {
    let (host, future_flags) = (RuntimeHost::new(name!("<string>")), inherited_flags());
    let tree = with_source(source, function, "string, bytes or code", |mut text| {
        audit("compile", || (source, host.filename))?;
        if mode == Mode::Eval {
            text = match text {
                Source::Text(text) => Source::Text(text.trim_start_matches([' ', '\t'])),
                Source::Bytes(bytes) => {
                    Source::Bytes(&bytes[bytes.iter().take_while(|byte| b" \t".contains(byte)).count()..])
                }
            };
        }
        host.parse(text, mode, &parse_options(future_flags))
    })?;
    host.compile(tree, &CompileOptions { future_flags, ..default_options() })
}

/// Runs code in the namespaces that were given, or else in the caller's.
fn run(code: &Code, globals: Option<&Dict>, locals: Option<&Object>, closure: Option<&Tuple>) -> PyResult<Owned> {
    let (globals, locals) = match globals {
        Some(globals) => (globals, locals.unwrap_or(globals).retain()),
        None => (caller()?.globals(), locals.map_or_else(|| caller()?.locals_snapshot(), |it| Ok(it.retain()))?),
    };
    if !globals.has(name!("__builtins__"))? {
        globals.set_item(name!("__builtins__"), &current_builtins())?;
    }
    audit("exec", || (code,))?;
    let function = Function::new(code, globals)?;
    function.closure.set(closure.map(Tuple::retain));
    evaluate(&function, Args::default(), Some(&locals))
}

#[methods(EVALUATION)]
impl Builtins {
    /// Compiles source text or a syntax tree to a code object, or with a flag of the ast module to a tree.
    ///
    /// The mode is 'exec' for a module, 'eval' for an expression, or 'single' for one interactive statement. Unless
    /// `dont_inherit` is true, the caller's __future__ features hold as well as those in `flags`.
    #[function]
    fn compile(
        #[named] source: &Object,
        filename: &Object,
        mode: &str,
        #[default(0)] flags: i32,
        #[default(false)] dont_inherit: bool,
        #[default(-1)] optimize: i32,
        #[keyword]
        #[default(-1)]
        #[name("_feature_version")]
        feature_version: i32,
    ) -> PyResult<Owned> {
        let filename = source_filename(filename)?;
        if flags as u32 & !(rvm_bytecode::code_flag::ANY_FUTURE | compile_flag::ALL) != 0 {
            return Err(raise!(ValueError, "compile(): unrecognised flags"));
        }
        let flags = flags as u32 | if dont_inherit { 0 } else { inherited_flags() };
        let wants_tree = flags & compile_flag::ONLY_AST != 0;
        let optimize = match optimize {
            -1 => None,
            0..=2 => Some(optimize as u8),
            _ => return Err(raise!(ValueError, "compile(): invalid optimize value")),
        };
        let mode = match mode {
            "exec" => Mode::Exec,
            "eval" => Mode::Eval,
            "single" => Mode::Single,
            "func_type" if wants_tree => Mode::FuncType,
            "func_type" => return Err(raise!(ValueError, "compile() mode 'func_type' requires flag PyCF_ONLY_AST")),
            _ if wants_tree => {
                return Err(raise!(ValueError, "compile() mode must be 'exec', 'eval', 'single' or 'func_type'"));
            }
            _ => return Err(raise!(ValueError, "compile() mode must be 'exec', 'eval' or 'single'")),
        };
        compile_with_flags(source, &filename, mode, flags, optimize, feature_version)
    }

    /// Evaluates an expression, given as text or code, in the namespaces given or else the caller's.
    #[function]
    fn eval(
        source: &Object,
        #[named]
        #[default(None)]
        globals: Option<&Object>,
        #[default(None)] locals: Option<&Object>,
    ) -> PyResult<Owned> {
        if locals.is_some_and(|locals| !locals.is_mapping()) {
            return Err(raise!(TypeError, "locals must be a mapping"));
        }
        let wrong = |globals: &Object| match globals.is_mapping() {
            true => raise!(TypeError, "globals must be a real dict; try eval(expr, {{}}, mapping)"),
            false => raise!(TypeError, "globals must be a dict"),
        };
        let globals = globals.map(|globals| globals.downcast::<Dict>().ok_or_else(|| wrong(globals))).transpose()?;
        let code = source
            .exact::<Code>()
            .map_or_else(|| compile_string(source, "eval", Mode::Eval), |code| Ok(code.retain()))?;
        if code.free_count > 0 {
            return Err(raise!(TypeError, "code object passed to eval() may not contain free variables"));
        }
        run(&code, globals, locals, None)
    }

    /// Runs statements, given as text or code, in the namespaces given or else the caller's.
    ///
    /// Code with free variables needs a `closure`: a tuple with a cell for each.
    #[function]
    fn exec(
        source: &Object,
        #[named]
        #[default(None)]
        globals: Option<&Object>,
        #[default(None)] locals: Option<&Object>,
        #[keyword]
        #[default(None)]
        closure: Option<&Object>,
    ) -> PyResult<()> {
        let wrong = |globals: &Object| raise!(TypeError, "exec() globals must be a dict, not {}", globals.type_name());
        let globals = globals.map(|globals| globals.downcast::<Dict>().ok_or_else(|| wrong(globals))).transpose()?;
        if let Some(locals) = locals.filter(|locals| !locals.is_mapping()) {
            return Err(raise!(TypeError, "locals must be a mapping or None, not {}", locals.type_name()));
        }
        let code = match source.exact::<Code>() {
            Some(code) => code.retain(),
            None if closure.is_some() => {
                return Err(raise!(TypeError, "closure can only be used when source is a code object"));
            }
            None => compile_string(source, "exec", Mode::Exec)?,
        };
        let fits = |cells: &&Tuple| {
            cells.len() == code.free_count as usize && cells.iter().all(Object::is_exact::<CellObject>)
        };
        let cells = closure.and_then(Object::exact::<Tuple>).filter(fits);
        match (code.free_count, closure, cells) {
            (0, Some(_), _) => Err(raise!(TypeError, "cannot use a closure with this code object")),
            (count @ 1.., _, None) => {
                Err(raise!(TypeError, "code object requires a closure of exactly length {count}"))
            }
            _ => run(&code, globals, locals, cells).map(drop),
        }
    }

    /// The caller's global namespace.
    #[function]
    fn globals() -> PyResult<Owned<Dict>> {
        Ok(caller()?.globals().retain())
    }

    /// The caller's local namespace. In a function that is a snapshot, which changes nothing when written.
    #[function]
    fn locals() -> PyResult<Owned> {
        caller()?.locals_snapshot()
    }

    /// An object's __dict__, or with no argument the same as locals().
    #[function]
    fn vars(object: Option<&Object>) -> PyResult<Owned> {
        let Some(object) = object else { return Self::locals() };
        object
            .find_attr(name!("__dict__"))?
            .ok_or_else(|| raise!(TypeError, "vars() argument must have __dict__ attribute"))
    }

    /// A sorted list of an object's attribute names, or with no argument of the caller's local names.
    #[function]
    fn dir(object: Option<&Object>) -> PyResult<Owned<List>> {
        if let Some(object) = object {
            return object.attribute_names();
        }
        let names = Self::locals()?.mapping_keys()?.to_list()?;
        names.sort().map(|()| names)
    }

    /// What the import statement calls. importlib.import_module is easier to use.
    #[function]
    fn __import__(
        #[named] name: &Object,
        #[default(None)] globals: Option<&Object>,
        #[default(None)]
        #[name("locals")]
        _locals: Option<&Object>,
        fromlist: Option<&Object>,
        #[default(0)] level: i32,
    ) -> PyResult<Owned> {
        importing::import_at_level(name, globals, fromlist, level)
    }

    /// What the class statement calls, with the body as a function, the name, the bases and the keywords.
    #[function]
    fn __build_class__(args: Args<'_>) -> PyResult<Owned> {
        super::class_statement::build_class(args)
    }
}
