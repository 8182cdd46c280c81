//! Scopes: which variable each name stands for.
//!
//! `collect` records what every scope does with its names, and `resolve` then decides where each one lives.

mod collect;
mod resolve;

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::ast::{Mod, Name, Span};
use crate::future::Future;
use crate::{Host, Result};

pub(crate) const CLASS: &str = "__class__";
pub(crate) const CLASS_DICT: &str = "__classdict__";
pub(crate) const CONDITIONAL_ANNOTATIONS: &str = "__conditional_annotations__";
/// The cells that a class body provides to the scopes inside it.
pub(crate) const CLASS_CELLS: [&str; 3] = [CLASS, CLASS_DICT, CONDITIONAL_ANNOTATIONS];

/// What a scope does with a name. The values are those of the `_symtable` module.
pub mod usage {
    pub const GLOBAL: u16 = 1;
    pub const ASSIGNED: u16 = 2;
    pub const PARAMETER: u16 = 4;
    pub const NONLOCAL: u16 = 8;
    pub const READ: u16 = 16;
    /// A class has the name for itself, and also passes an outer variable of that name on to its methods.
    pub const PASSED_THROUGH: u16 = 64;
    pub const IMPORTED: u16 = 128;
    pub const ANNOTATED: u16 = 256;
    /// Appears in the target of a comprehension.
    pub const ITERATED: u16 = 512;
    pub const TYPE_PARAMETER: u16 = 1024;
    /// Is a cell in an inlined comprehension.
    pub const INLINED_CELL: u16 = 2048;

    pub const BOUND: u16 = ASSIGNED | PARAMETER | IMPORTED;
}

/// Where a variable lives. The values are those of the `_symtable` module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    /// The scope does not mention the name.
    #[default]
    Unknown = 0,
    Local = 1,
    DeclaredGlobal = 2,
    Global = 3,
    Free = 4,
    Cell = 5,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Symbol {
    /// See [`usage`].
    pub usage: u16,
    pub storage: Storage,
    /// It came from an inlined comprehension, so other nested scopes cannot see it.
    is_inlined: bool,
}

impl Symbol {
    /// Whether it has any of these bits of [`usage`].
    pub fn is(self, usage: u16) -> bool {
        self.usage & usage != 0
    }
}

/// The values are those of the `_symtable` module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScopeKind {
    /// A `def`, a lambda or a comprehension.
    Function = 0,
    Class = 1,
    Module = 2,
    Annotation = 3,
    TypeAlias = 4,
    TypeParameters = 5,
    /// The bound, constraints or default of a type parameter.
    TypeVariable = 6,
}

impl ScopeKind {
    /// Whether its variables live in the frame rather than in a mapping.
    pub fn is_optimized(self) -> bool {
        !matches!(self, Self::Class | Self::Module)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ComprehensionKind {
    List,
    Set,
    Dict,
    Generator,
}

impl ComprehensionKind {
    pub fn code_name(self) -> &'static str {
        match self {
            Self::List => "<listcomp>",
            Self::Set => "<setcomp>",
            Self::Dict => "<dictcomp>",
            Self::Generator => "<genexpr>",
        }
    }
}

/// What `name` stands for in the body of `class`: `__x` becomes `_Class__x`.
pub fn mangle(class: &str, name: &Name) -> Name {
    let class = class.trim_start_matches('_');
    let is_private = name.starts_with("__") && !name.ends_with("__") && !name.contains('.');
    if is_private && !class.is_empty() { format!("_{class}{name}").into() } else { name.clone() }
}

/// Which private names a scope rewrites.
#[derive(Clone, Debug, Default)]
pub(crate) struct Privacy {
    class: Option<Name>,
    /// In the head of a generic class, only its type parameters are private.
    only: Option<Rc<[Name]>>,
}

impl Privacy {
    pub fn apply(&self, name: &Name) -> Name {
        match &self.class {
            Some(class) if self.only.as_ref().is_none_or(|names| names.contains(name)) => mangle(class, name),
            _ => name.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScopeId(pub usize);

impl ScopeId {
    pub const MODULE: ScopeId = ScopeId(0);
}

#[derive(Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub name: Name,
    pub line: i32,
    /// In the order in which they first appear.
    pub symbols: IndexMap<Name, Symbol, RandomState>,
    pub parameters: Vec<Name>,
    /// The scopes directly inside, in which those of inlined comprehensions stand for the comprehensions themselves.
    pub children: Vec<ScopeId>,
    /// Somewhere inside a function.
    pub is_nested: bool,
    pub(crate) parent: Option<ScopeId>,
    pub(crate) privacy: Privacy,
    pub(crate) comprehension: Option<ComprehensionKind>,
    /// A comprehension that runs in its parent's frame.
    pub(crate) is_inlined: bool,
    pub(crate) is_generator: bool,
    pub(crate) is_coroutine: bool,
    /// Looks names up in the enclosing class first, as annotations do.
    pub(crate) sees_class: bool,
    /// Which of [`CLASS_CELLS`] it makes.
    pub(crate) provides: [bool; 3],
    /// The scope of the annotations of its variables, if there are any.
    pub(crate) annotations: Option<ScopeId>,
    /// Where names were declared `global` or `nonlocal`.
    declarations: Vec<(Name, Span)>,
}

impl Scope {
    pub fn symbol(&self, name: &str) -> Symbol {
        self.symbols.get(name).copied().unwrap_or_default()
    }

    pub(crate) fn provides(&self, cell: &str) -> bool {
        CLASS_CELLS.iter().zip(self.provides).any(|(&name, provided)| provided && name == cell)
    }

    fn provide(&mut self, cell: &str) {
        CLASS_CELLS.iter().zip(&mut self.provides).for_each(|(&name, provided)| *provided |= name == cell);
    }
}

/// Every scope of one tree.
#[derive(Debug, Default)]
pub struct Scopes {
    scopes: Vec<Scope>,
    /// By the address of the node that opens them, which may open several.
    by_node: HashMap<(usize, ScopeKind), ScopeId>,
}

impl Scopes {
    pub(crate) fn of(tree: &mut Mod, future: Future, top_level_await: bool, host: &dyn Host) -> Result<Scopes> {
        let mut scopes = Scopes::default();
        let collected = collect::collect(&mut scopes, tree, future, top_level_await, host);
        if let Err(error) = collected.and_then(|()| scopes.resolve(ScopeId::MODULE, host)) {
            scopes.discard(host);
            return Err(error);
        }
        Ok(scopes)
    }

    pub(crate) fn discard(self, host: &dyn Host) {
        crate::discard::discard_items(self.scopes, host);
    }

    pub(crate) fn opened_by<Node>(&self, node: &Node, kind: ScopeKind) -> ScopeId {
        self.by_node[&(address(node), kind)]
    }

    /// A scope and those around it, from the inside out.
    fn outwards(&self, from: Option<ScopeId>) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(from, |&id| self[id].parent)
    }
}

fn address<Node>(node: &Node) -> usize {
    std::ptr::from_ref(node).addr()
}

impl Index<ScopeId> for Scopes {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.scopes[id.0]
    }
}

impl IndexMut<ScopeId> for Scopes {
    fn index_mut(&mut self, id: ScopeId) -> &mut Scope {
        &mut self.scopes[id.0]
    }
}
