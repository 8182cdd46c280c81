//! Decides where each variable lives, once every scope's use of names is known.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::{CLASS_CELLS, CLASS_DICT, ComprehensionKind, Scope, ScopeId, ScopeKind, Scopes, Storage, Symbol, usage};
use crate::ast::Name;
use crate::{Error, Host, Result};

type Names = IndexSet<Name, RandomState>;

impl Scopes {
    /// Resolves a scope and all those inside it, and returns the variables that they need from further out.
    pub(super) fn resolve(&mut self, id: ScopeId, host: &dyn Host) -> Result<Names> {
        host.check_stack()?;
        host.poll()?;
        let mut free = Names::default();
        for index in 0..self[id].symbols.len() {
            let (name, &symbol) = self[id].symbols.get_index(index).expect("the index is in range");
            let storage = self.classify(id, name, symbol)?;
            if storage == Storage::Free {
                free.insert(name.clone());
            }
            self[id].symbols[index].storage = storage;
        }

        let mut captured = Names::default();
        for child in std::mem::take(&mut self[id].children) {
            let mut needed = self.resolve(child, host)?;
            let is_eager = self[child].comprehension.is_some_and(|kind| kind != ComprehensionKind::Generator);
            if is_eager && !self[id].sees_class {
                self.inline(child, id, &mut needed);
            } else {
                self[id].children.push(child);
            }
            captured.extend(needed);
        }

        self[id].capture(&mut captured);
        for name in &captured {
            self.pass_through(id, name);
        }
        free.extend(captured);
        Ok(free)
    }

    fn classify(&self, id: ScopeId, name: &Name, symbol: Symbol) -> Result<Storage> {
        let refuse = |message: String| {
            let declaration = self[id].declarations.iter().find(|(declared, _)| declared == name);
            Err(Error::syntax(message, declaration.map(|&(_, span)| span).unwrap_or_default()))
        };
        if symbol.is(usage::NONLOCAL) {
            return if symbol.is(usage::GLOBAL) {
                refuse(format!("name '{name}' is nonlocal and global"))
            } else if id == ScopeId::MODULE {
                refuse("nonlocal declaration not allowed at module level".to_owned())
            } else if !self.is_bound_outside(id, name) {
                refuse(format!("no binding for nonlocal '{name}' found"))
            } else if self.is_type_parameter_outside(id, name) {
                refuse(format!("nonlocal binding not allowed for type parameter '{name}'"))
            } else {
                Ok(Storage::Free)
            };
        }
        let in_class = self
            .visible_class(id)
            .filter(|_| &**name != CLASS_DICT)
            .map(|class| class.symbol(name))
            .unwrap_or_default();
        Ok(if symbol.is(usage::GLOBAL) {
            Storage::DeclaredGlobal
        } else if symbol.is(usage::BOUND) {
            Storage::Local
        } else if in_class.is(usage::GLOBAL) {
            Storage::DeclaredGlobal
        } else if in_class.is(usage::BOUND) && !in_class.is(usage::NONLOCAL) || !self.is_bound_outside(id, name) {
            Storage::Global
        } else {
            Storage::Free
        })
    }

    fn visible_class(&self, id: ScopeId) -> Option<&Scope> {
        let first_blind = self.outwards(Some(id)).find(|&outer| !self[outer].sees_class)?;
        (first_blind != id && self[first_blind].kind == ScopeKind::Class).then(|| &self[first_blind])
    }

    /// Whether a scope around this one has a variable of this name that it could share.
    fn is_bound_outside(&self, id: ScopeId, name: &str) -> bool {
        let verdict = |scope: &Scope| match scope.kind {
            ScopeKind::Module => None,
            ScopeKind::Class => CLASS_CELLS.contains(&name).then_some(true),
            _ => {
                let symbol = scope.symbols.get(name).filter(|symbol| !symbol.is_inlined)?;
                symbol.is(usage::GLOBAL | usage::BOUND).then_some(!symbol.is(usage::GLOBAL))
            }
        };
        self.outwards(self[id].parent).find_map(|outer| verdict(&self[outer])).unwrap_or(false)
    }

    fn is_type_parameter_outside(&self, id: ScopeId, name: &str) -> bool {
        self.outwards(self[id].parent)
            .map(|outer| self[outer].symbol(name))
            .find(|symbol| symbol.is(usage::BOUND) && !symbol.is(usage::GLOBAL | usage::NONLOCAL) && !symbol.is_inlined)
            .is_some_and(|symbol| symbol.is(usage::TYPE_PARAMETER))
    }

    /// Merges a comprehension into the scope whose frame it will run in. What it `needed` from there is then at hand.
    fn inline(&mut self, comprehension: ScopeId, id: ScopeId, needed: &mut Names) {
        let in_class = self[id].kind == ScopeKind::Class;
        let children = self[comprehension].children.clone();
        let inner = children.iter().flat_map(|&child| &self[child].symbols);
        let captured: Names =
            inner.filter(|(_, symbol)| symbol.storage == Storage::Free).map(|(name, _)| name.clone()).collect();
        let mut symbols = std::mem::take(&mut self[comprehension].symbols);
        for (name, symbol) in symbols.iter_mut().filter(|(_, symbol)| !symbol.is(usage::PARAMETER)) {
            let is_class_cell = in_class && symbol.storage == Storage::Free && CLASS_CELLS.contains(&&**name);
            if is_class_cell {
                symbol.storage = Storage::Global;
            }
            let own = self[id].symbols.entry(name.clone()).or_insert(Symbol { is_inlined: true, ..*symbol });
            if symbol.storage == Storage::Cell || symbol.is(usage::INLINED_CELL) {
                own.usage |= usage::INLINED_CELL;
            }
            if (is_class_cell || !in_class && own.is(usage::BOUND)) && !captured.contains(name) {
                needed.swap_remove(name);
            }
        }
        self[comprehension].symbols = symbols;
        self[comprehension].is_inlined = true;
        self[id].children.extend(children);
    }

    /// Lets a variable from further out reach the scopes inside this one.
    fn pass_through(&mut self, id: ScopeId, name: &Name) {
        let has_mapping = self[id].kind == ScopeKind::Class || self[id].sees_class;
        match self[id].symbols.get_mut(name) {
            Some(symbol) if has_mapping => symbol.usage |= usage::PASSED_THROUGH,
            Some(_) => {}
            None => _ = self[id].symbols.insert(name.clone(), Symbol { storage: Storage::Free, ..Symbol::default() }),
        }
    }
}

impl Scope {
    /// Makes cells of the variables that inner scopes use, and takes them out of `captured`.
    fn capture(&mut self, captured: &mut Names) {
        if self.kind == ScopeKind::Class {
            for cell in CLASS_CELLS.into_iter().filter(|&cell| captured.swap_remove(cell)) {
                self.provide(cell);
            }
        } else if self.kind.is_optimized() {
            for (name, symbol) in self.symbols.iter_mut().filter(|(_, symbol)| symbol.storage == Storage::Local) {
                if captured.swap_remove(name) || symbol.is(usage::INLINED_CELL) {
                    symbol.storage = Storage::Cell;
                }
            }
        }
    }
}
