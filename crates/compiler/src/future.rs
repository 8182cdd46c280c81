//! `from __future__ import ...`

use rvm_bytecode::code_flag;

use crate::ast::{Alias, Mod, Span, Stmt, StmtKind};
use crate::docstring::docstring;
use crate::{Error, Result};

/// Features that can still be imported, and change nothing.
const MANDATORY: [&str; 8] = [
    "nested_scopes",
    "generators",
    "division",
    "absolute_import",
    "with_statement",
    "print_function",
    "unicode_literals",
    "generator_stop",
];

#[derive(Clone, Copy, Debug)]
pub struct Future {
    /// Bits of `co_flags`.
    pub flags: u32,
    /// The last of the future imports with which the module starts.
    last_import: Option<Span>,
}

impl Future {
    pub fn of(tree: &Mod, inherited: u32) -> Result<Future> {
        let mut future = Future { flags: inherited & code_flag::ANY_FUTURE, last_import: None };
        let (Mod::Module { body, .. } | Mod::Interactive { body }) = tree else { return Ok(future) };
        for stmt in &body[usize::from(docstring(body).is_some())..] {
            let Some(features) = imported_features(stmt) else { break };
            for feature in features {
                future.flags |= flag(feature)?;
            }
            future.last_import = Some(stmt.span);
        }
        Ok(future)
    }

    /// Whether annotations are kept as strings.
    pub fn annotations(self) -> bool {
        self.flags & code_flag::FUTURE_ANNOTATIONS != 0
    }

    /// Refuses a future import that comes too late to have counted.
    pub fn check_placement(self, stmt: &Stmt) -> Result<()> {
        let start = (stmt.span.line, stmt.span.column);
        let is_late = self.last_import.is_none_or(|last| start > (last.end_line, last.end_column));
        if is_late && imported_features(stmt).is_some() {
            return Err(Error::syntax("from __future__ imports must occur at the beginning of the file", stmt.span));
        }
        Ok(())
    }
}

fn imported_features(stmt: &Stmt) -> Option<&[Alias]> {
    match &stmt.kind {
        StmtKind::ImportFrom { module: Some(module), names, level: None | Some(0) } if &**module == "__future__" => {
            Some(names)
        }
        _ => None,
    }
}

fn flag(feature: &Alias) -> Result<u32> {
    match &*feature.name {
        "annotations" => Ok(code_flag::FUTURE_ANNOTATIONS),
        "barry_as_FLUFL" => Ok(code_flag::FUTURE_BARRY_AS_BDFL),
        "braces" => Err(Error::syntax("not a chance", feature.span)),
        name if MANDATORY.contains(&name) => Ok(0),
        name => Err(Error::syntax(format!("future feature {name:.100} is not defined"), feature.span)),
    }
}
