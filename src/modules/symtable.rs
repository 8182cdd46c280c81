//! `_symtable`: the compiler's scopes, for the `symtable` module.

use rvm_compiler::scopes::{ScopeId, ScopeKind, Scopes, Storage, usage};
use rvm_compiler::{Mode, ParseOptions};

use super::arguments::source_filename;
use crate::object::check_stack;
use crate::prelude::*;
use crate::runtime::compiling::{RuntimeHost, default_options, with_source};

/// A symbol's storage stands this far above its usage.
const STORAGE_SHIFT: u16 = 12;

#[layout]
pub struct Entry {
    base: Object,
    name: Owned<Str>,
    kind: u8,
    line: i32,
    is_nested: bool,
    symbols: Owned<Dict>,
    parameters: Owned<List>,
    children: Owned<List>,
}

#[class(name = "symtable entry", flags(DISALLOW_INSTANTIATION))]
impl Entry {
    fn of(scopes: &Scopes, id: ScopeId) -> PyResult<Owned<Self>> {
        check_stack(" during compilation")?;
        let (scope, symbols) = (&scopes[id], Dict::new()?);
        for (name, symbol) in &scope.symbols {
            symbols.set_str(name, symbol.usage | (symbol.storage as u16) << STORAGE_SHIFT)?;
        }
        Self {
            base: Object::blank(),
            name: Str::new(&scope.name)?,
            kind: scope.kind as u8,
            line: scope.line,
            is_nested: scope.is_nested,
            symbols,
            parameters: List::collect(scope.parameters.iter().map(|name| &**name))?,
            children: List::collect(scope.children.iter().map(|&child| Self::of(scopes, child)))?,
        }
        .allocate()
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("<symtable entry {}({}), line {}>", self.name, self.id(), self.line))
    }

    #[getter(name = "id")]
    fn identity(&self) -> usize {
        self.id()
    }

    #[getter]
    fn name(&self) -> &Str {
        &self.name
    }

    #[getter(name = "type")]
    fn kind(&self) -> u8 {
        self.kind
    }

    #[getter]
    fn lineno(&self) -> i32 {
        self.line
    }

    #[getter]
    fn nested(&self) -> u8 {
        self.is_nested.into()
    }

    #[getter]
    fn symbols(&self) -> &Dict {
        &self.symbols
    }

    #[getter]
    fn varnames(&self) -> &List {
        &self.parameters
    }

    #[getter]
    fn children(&self) -> &List {
        &self.children
    }
}

const CONSTANTS: &[(&str, u16)] = &[
    ("USE", usage::READ),
    ("DEF_GLOBAL", usage::GLOBAL),
    ("DEF_NONLOCAL", usage::NONLOCAL),
    ("DEF_LOCAL", usage::ASSIGNED),
    ("DEF_PARAM", usage::PARAMETER),
    ("DEF_TYPE_PARAM", usage::TYPE_PARAMETER),
    ("DEF_FREE_CLASS", usage::PASSED_THROUGH),
    ("DEF_IMPORT", usage::IMPORTED),
    ("DEF_BOUND", usage::BOUND),
    ("DEF_ANNOT", usage::ANNOTATED),
    ("DEF_COMP_ITER", usage::ITERATED),
    ("DEF_COMP_CELL", usage::INLINED_CELL),
    ("TYPE_FUNCTION", ScopeKind::Function as u16),
    ("TYPE_CLASS", ScopeKind::Class as u16),
    ("TYPE_MODULE", ScopeKind::Module as u16),
    ("TYPE_ANNOTATION", ScopeKind::Annotation as u16),
    ("TYPE_TYPE_ALIAS", ScopeKind::TypeAlias as u16),
    ("TYPE_TYPE_PARAMETERS", ScopeKind::TypeParameters as u16),
    ("TYPE_TYPE_VARIABLE", ScopeKind::TypeVariable as u16),
    ("LOCAL", Storage::Local as u16),
    ("GLOBAL_EXPLICIT", Storage::DeclaredGlobal as u16),
    ("GLOBAL_IMPLICIT", Storage::Global as u16),
    ("FREE", Storage::Free as u16),
    ("CELL", Storage::Cell as u16),
    ("SCOPE_OFF", STORAGE_SHIFT),
    ("SCOPE_MASK", 15),
];

pub struct SymbolTable;

/// The scopes that the compiler finds in source.
#[module(name = "_symtable", exec = |module| CONSTANTS.iter().try_for_each(|&(name, value)| module.add(name, value)))]
impl SymbolTable {
    /// The outermost scope of some source. The last argument is 'exec', 'eval' or 'single'.
    #[function]
    fn symtable(source: &Object, filename: &Object, startstr: &str) -> PyResult<Owned<Entry>> {
        let filename = source_filename(filename)?;
        let host = RuntimeHost::new(&filename);
        let mode = match startstr {
            "exec" => Mode::Exec,
            "eval" => Mode::Eval,
            "single" => Mode::Single,
            _ => return Err(raise!(ValueError, "symtable() arg 3 must be 'exec' or 'eval' or 'single'")),
        };
        let parse = |text: rvm_compiler::Source<'_>| host.parse(text, mode, &ParseOptions::default());
        let mut tree = with_source(source, "symtable", "string or bytes", parse)?;
        let scopes = rvm_compiler::analyze_scopes(&mut tree, &default_options(), &host);
        Entry::of(&scopes.map_err(|error| host.raise_error(error))?, ScopeId::MODULE)
    }
}
