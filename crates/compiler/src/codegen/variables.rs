//! Loading, storing and deleting variables.

use rvm_bytecode::Opcode::*;

use super::unit::UnitKind;
use super::{Generator, count};
use crate::ast::{ExprContext, Name, Span};
use crate::scopes::{CLASS_CELLS, CLASS_DICT, Storage};

impl Generator<'_> {
    pub(super) fn load(&mut self, span: Span, name: &Name) {
        self.variable(span, name, ExprContext::Load);
    }

    pub(super) fn store(&mut self, span: Span, name: &Name) {
        self.variable(span, name, ExprContext::Store);
    }

    pub(super) fn variable(&mut self, span: Span, name: &Name, context: ExprContext) {
        let name = self.mangled(name);
        let scope = self.scope();
        let (storage, is_optimized, sees_class) =
            (scope.symbol(&name).storage, scope.kind.is_optimized(), scope.sees_class);
        let in_class = self.unit.kind == UnitKind::Class;
        let is_inlined = self.unit.inlined_comprehensions > 0;
        let is_load = context == ExprContext::Load;
        let pick = |opcodes: [_; 3]| opcodes[context as usize];
        match storage {
            Storage::Free | Storage::Cell => {
                let opcode = if is_load && in_class && !is_inlined {
                    self.op(span, LoadLocals);
                    LoadFromDictOrDeref
                } else if is_load && sees_class {
                    self.load_class_dict(span);
                    LoadFromDictOrDeref
                } else {
                    pick([LoadDeref, StoreDeref, DeleteDeref])
                };
                let index = self.cell_index(&name, storage);
                self.emit(span, opcode, index);
            }
            Storage::Local if is_optimized || self.unit.tables.hidden.get(&name) == Some(&true) => {
                let index = self.unit.tables.locals.add(&name);
                self.emit(span, pick([LoadFast, StoreFast, DeleteFast]), index);
            }
            Storage::Global if is_load && sees_class => {
                self.load_class_dict(span);
                let index = self.unit.tables.names.add(&name);
                self.emit(span, LoadFromDictOrGlobals, index);
            }
            _ => {
                let is_global = storage == Storage::DeclaredGlobal
                    || storage == Storage::Global && is_optimized
                    || is_load && in_class && is_inlined;
                let opcode = pick(if is_global {
                    [LoadGlobal, StoreGlobal, DeleteGlobal]
                } else {
                    [LoadName, StoreName, DeleteName]
                });
                let index = self.unit.tables.names.add(&name);
                self.emit(span, opcode, index << u32::from(opcode == LoadGlobal));
            }
        }
    }

    fn load_class_dict(&mut self, span: Span) {
        let index = self.cell_index(&CLASS_DICT.into(), Storage::Free);
        self.emit(span, LoadDeref, index);
    }

    /// The argument with which an instruction names a cell, which is the code's own unless `storage` is `Free`.
    pub(super) fn cell_index(&mut self, name: &Name, storage: Storage) -> u32 {
        let tables = &mut self.unit.tables;
        if storage == Storage::Free {
            count(tables.cells.0.len()) + tables.free.add(name)
        } else {
            tables.cells.add(name)
        }
    }

    /// Where the variable is that an inner scope would share.
    pub(super) fn shared_storage(&self, name: &str) -> Storage {
        if self.unit.kind == UnitKind::Class && CLASS_CELLS.contains(&name) {
            Storage::Cell
        } else {
            self.scope().symbol(name).storage
        }
    }

    /// Pushes the cell itself.
    pub(super) fn load_closure(&mut self, span: Span, name: &Name) {
        let is_own = self.shared_storage(name) == Storage::Cell;
        let index = self.cell_index(name, if is_own { Storage::Cell } else { Storage::Free });
        self.emit(span, LoadClosure, index);
    }

    /// Unbinds the name in `except ... as name`, even if the handler has done so.
    pub(super) fn clear(&mut self, span: Span, name: &Name) {
        self.none(span);
        self.store(span, name);
        self.variable(span, name, ExprContext::Del);
    }
}
