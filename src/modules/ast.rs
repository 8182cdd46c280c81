//! `_ast`: the classes of syntax trees.

use crate::prelude::*;
use crate::runtime::compiling::compile_flag::{ONLY_AST, OPTIMIZED_AST, TOP_LEVEL_AWAIT, TYPE_COMMENTS};
use crate::types::ast::{Classes, Node};

pub struct Ast;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Node>()?;
    module.add("PyCF_ONLY_AST", ONLY_AST)?;
    module.add("PyCF_TYPE_COMMENTS", TYPE_COMMENTS)?;
    module.add("PyCF_ALLOW_TOP_LEVEL_AWAIT", TOP_LEVEL_AWAIT)?;
    module.add("PyCF_OPTIMIZED_AST", OPTIMIZED_AST | ONLY_AST)?;
    Classes::get()?.all().entries().try_for_each(|(name, class)| module.add(name.extract()?, class))
}

/// The classes of syntax trees.
#[module(name = "_ast", exec = exec)]
impl Ast {}
