//! Freeing what a large source leaves behind, in pieces between which the host can break off.

use crate::Host;
use crate::ast::{Mod, Stmt, StmtKind};

/// Each step frees a little, and dropping it frees the rest.
pub type Pieces = Box<dyn Iterator<Item = ()>>;

pub(crate) fn discard_items<T: 'static>(items: Vec<T>, host: &dyn Host) {
    host.discard(Box::new(items.into_iter().map(drop)));
}

pub(crate) fn discard_statements(mut statements: Vec<Stmt>, host: &dyn Host) {
    use StmtKind::{AsyncFunctionDef, ClassDef, FunctionDef};
    host.discard(Box::new(std::iter::from_fn(move || {
        if let FunctionDef { body, .. } | AsyncFunctionDef { body, .. } | ClassDef { body, .. } =
            &mut statements.pop()?.kind
        {
            statements.append(body);
        }
        Some(())
    })));
}

/// Drops a tree through [`Host::discard`].
pub fn discard_tree(tree: Mod, host: &dyn Host) {
    if let Mod::Module { body, .. } | Mod::Interactive { body } = tree {
        discard_statements(body, host);
    }
}
