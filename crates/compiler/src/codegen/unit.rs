//! What is gathered for one code object while it is generated.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use rvm_bytecode::{Code, code_flag};

use super::Generator;
use super::annotations::Deferred;
use super::nesting::Nesting;
use crate::ast::Name;
use crate::constants::Pool;
use crate::flow::Instruction;
use crate::scopes::{CLASS_CELLS, ScopeId, ScopeKind, Scopes, Storage, usage};
use crate::{Host, Result, assemble};

/// Names, numbered as they come.
#[derive(Default)]
pub struct Names(pub IndexSet<Name, RandomState>);

impl Names {
    pub fn add(&mut self, name: &Name) -> u32 {
        self.0.get_index_of(name).unwrap_or_else(|| self.0.insert_full(name.clone()).0) as u32
    }
}

/// Everything about a code object other than its instructions.
#[derive(Default)]
pub struct Tables {
    pub name: Name,
    pub qualified_name: Name,
    pub first_line: i32,
    /// Includes the positional-only ones.
    pub argument_count: u32,
    pub positional_only_count: u32,
    pub keyword_only_count: u32,
    /// How many locals have values from the start.
    pub parameter_count: usize,
    /// See [`code_flag`].
    pub flags: u32,
    pub constants: Pool,
    pub names: Names,
    pub locals: Names,
    /// Until the code is assembled, instructions number the cells from 0, and the free variables after them.
    pub cells: Names,
    pub free: Names,
    /// The locals of a module or class, which come from inlined comprehensions, and whether each is in one just now.
    pub hidden: HashMap<Name, bool>,
}

impl Tables {
    /// Where in the frame each cell and then each free variable is. A cell that is also a local shares its slot.
    pub fn cell_slots(&self) -> Vec<u32> {
        let mut unused = self.locals.0.len()..;
        let shared = self.cells.0.iter().map(|name| self.locals.0.get_index_of(name));
        let slots = shared.chain(self.free.0.iter().map(|_| None)).filter_map(|slot| slot.or_else(|| unused.next()));
        slots.map(|slot| slot as u32).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnitKind {
    Module,
    Class,
    Function,
    Lambda,
    Comprehension,
    /// Annotations, type parameters, and the values of bounds and aliases.
    Types,
}

pub struct Unit<'a> {
    pub kind: UnitKind,
    pub scope: ScopeId,
    pub tables: Tables,
    pub instructions: Vec<Instruction>,
    pub label_offsets: Vec<usize>,
    pub nesting: Vec<Nesting<'a>>,
    pub inlined_comprehensions: u32,
    /// How many compound statements surround the current one.
    pub conditions: u32,
    pub deferred: Vec<Deferred<'a>>,
    pub conditional_annotations: u32,
    /// What a class's methods assign to `self`.
    pub static_attributes: Vec<Name>,
}

impl Unit<'_> {
    pub fn new(kind: UnitKind, id: ScopeId, scopes: &Scopes, name: Name, first_line: i32) -> Self {
        let scope = &scopes[id];
        let sorted = |storage, usage| {
            let chosen = scope.symbols.iter().filter(|(_, symbol)| symbol.storage == storage || symbol.is(usage));
            let mut names = Names(chosen.map(|(name, _)| name.clone()).collect());
            names.0.sort_unstable();
            names
        };
        let mut cells = sorted(Storage::Cell, usage::INLINED_CELL);
        cells.0.extend(CLASS_CELLS.into_iter().filter(|cell| scope.provides(cell)).map(Name::from));
        let tables = Tables {
            qualified_name: name.clone(),
            name,
            first_line,
            parameter_count: scope.parameters.len(),
            locals: Names(scope.parameters.iter().cloned().collect()),
            cells,
            free: sorted(Storage::Free, usage::PASSED_THROUGH),
            ..Tables::default()
        };
        Unit {
            kind,
            scope: id,
            tables,
            instructions: Vec::with_capacity(64),
            label_offsets: Vec::new(),
            nesting: Vec::new(),
            inlined_comprehensions: 0,
            conditions: 0,
            deferred: Vec::new(),
            conditional_annotations: 0,
            static_attributes: Vec::new(),
        }
    }

    pub fn assemble(self, host: &dyn Host) -> Result<Code> {
        assemble::assemble(self.instructions, &self.label_offsets, self.tables, host)
    }
}

impl Generator<'_> {
    pub(super) fn qualified_name(&self) -> Name {
        let name = &self.unit.tables.name;
        let mut outer = self.outer[1..].iter().rev();
        let parent = match outer.next() {
            Some(parent) if parent.kind == UnitKind::Types => outer.next(),
            parent => parent,
        };
        let Some(parent) = parent else { return name.clone() };
        let scope = &self.scopes[parent.scope];
        let is_global = matches!(self.unit.kind, UnitKind::Function | UnitKind::Class)
            && scope.symbol(&scope.privacy.apply(name)).storage == Storage::DeclaredGlobal;
        match parent.kind {
            _ if is_global => name.clone(),
            UnitKind::Function | UnitKind::Lambda => format!("{}.<locals>.{name}", parent.tables.qualified_name).into(),
            _ => format!("{}.{name}", parent.tables.qualified_name).into(),
        }
    }

    /// The flags that follow from the scope.
    pub(super) fn flags(&self) -> u32 {
        let scope = self.scope();
        let is_function = scope.kind.is_optimized();
        let in_class = scope.parent.is_some_and(|parent| self.scopes[parent].kind == ScopeKind::Class);
        let flags = [
            (is_function, code_flag::OPTIMIZED | code_flag::NEW_LOCALS),
            (is_function && scope.is_nested, code_flag::NESTED),
            (is_function && scope.is_generator && !scope.is_coroutine, code_flag::GENERATOR),
            (is_function && scope.is_generator && scope.is_coroutine, code_flag::ASYNC_GENERATOR),
            // Outside a function, a `yield` is refused unless it is in an `assert` that is left out.
            (!(is_function && scope.is_generator) && scope.is_coroutine, code_flag::COROUTINE),
            (scope.kind == ScopeKind::Function && in_class, code_flag::METHOD),
        ];
        flags.into_iter().filter(|&(holds, _)| holds).fold(self.future.flags, |all, (_, flag)| all | flag)
    }
}
