//! `_typing`: the parts of `typing` that the syntax needs too.

use crate::prelude::*;
use crate::types::typing::{self, ParamSpec, ParamSpecArgs, ParamSpecKwargs, TypeAlias, TypeVar, TypeVarTuple};
use crate::types::union::Union;

pub struct Typing;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<TypeVar>()?;
    module.add_class::<TypeVarTuple>()?;
    module.add_class::<ParamSpec>()?;
    module.add_class::<ParamSpecArgs>()?;
    module.add_class::<ParamSpecKwargs>()?;
    module.add_class::<TypeAlias>()?;
    module.add_class::<Union>()?;
    module.add("Generic", typing::generic_class())?;
    module.add("NoDefault", typing::no_default())
}

/// The native classes behind `typing`.
#[module(name = "_typing", exec = exec)]
impl Typing {
    /// Returns its argument.
    #[function]
    fn _idfunc(x: &Object) -> &Object {
        x
    }
}
