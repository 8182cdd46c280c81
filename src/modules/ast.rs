//! `_ast`: the classes of syntax trees.

use crate::prelude::*;
use crate::types::ast::{Classes, Node};

pub struct Ast;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Node>()?;
    module.add("PyCF_ONLY_AST", 0x400)?;
    module.add("PyCF_TYPE_COMMENTS", 0x1000)?;
    module.add("PyCF_ALLOW_TOP_LEVEL_AWAIT", 0x2000)?;
    module.add("PyCF_OPTIMIZED_AST", 0x8400)?;
    Classes::get()?.all().entries().try_for_each(|(name, class)| module.add(name.extract()?, class))
}

/// The classes of syntax trees.
#[module(name = "_ast", exec = exec)]
impl Ast {}
