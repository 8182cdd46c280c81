//! `_contextvars`: variables with a value for each context.

use crate::prelude::*;
use crate::types::context::{Context, ContextVar, Token};

pub struct ContextVars;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Context>()?;
    module.add_class::<ContextVar>()?;
    module.add_class::<Token>()
}

/// Variables with a value for each context.
#[module(name = "_contextvars", exec = exec)]
impl ContextVars {
    /// A copy of the current context.
    #[function]
    fn copy_context() -> PyResult<Owned<Context>> {
        Context::current()?.copy()
    }
}
