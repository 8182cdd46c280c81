//! The operations that are too rare to have an opcode.

use rvm_bytecode::{Intrinsic1, Intrinsic2, code_flag};

use crate::interp::generator::WrappedValue;
use crate::interp::machine::{Machine, Step};
use crate::interp::{Frame, Function};
use crate::object::number;
use crate::prelude::*;
use crate::runtime::{self, importing};
use crate::types::{exception, typing};

/// An exception that would look like the end of the generator that it leaves becomes a `RuntimeError`.
fn disguise_stop(frame: &Frame, exception: &BaseException) -> PyResult<Owned> {
    let is_async = frame.code().has(code_flag::ASYNC_GENERATOR);
    let stop = match () {
        () if exception.has_type(exc::StopIteration) => "StopIteration",
        () if exception.has_type(exc::StopAsyncIteration) && is_async => "StopAsyncIteration",
        () => return Ok(exception.to_object()),
    };
    let kind = match () {
        () if is_async => "async generator",
        () if frame.code().has(code_flag::COROUTINE) => "coroutine",
        () => "generator",
    };
    Ok(raise!(RuntimeError, "{kind} raised {stop}").caused_by(exception.retain()).take().into_object())
}

fn unknown() -> Raised {
    raise!(SystemError, "bad bytecode: no such intrinsic")
}

impl Machine<'_> {
    pub fn call_intrinsic_1(&mut self) -> Step {
        self.compute(1, |it| {
            let operand = it.peek(0);
            match Intrinsic1::from_arg(it.arg as u32).ok_or_else(unknown)? {
                Intrinsic1::Print => runtime::required_sys_attribute(name!("displayhook"))?.call(&[operand]),
                Intrinsic1::ImportStar => importing::import_all(&*it.frame.namespace()?, operand).into_py(),
                Intrinsic1::StopIterationError => disguise_stop(it.frame, it.operand(0)?),
                Intrinsic1::AsyncGenWrap => WrappedValue::new(operand).into_py(),
                Intrinsic1::UnaryPositive => number::positive(operand),
                Intrinsic1::ListToTuple => operand.to_tuple().into_py(),
                Intrinsic1::TypeVar => typing::type_var(it.operand(0)?, None, None),
                Intrinsic1::ParamSpec => typing::param_spec(it.operand(0)?),
                Intrinsic1::TypeVarTuple => typing::type_var_tuple(it.operand(0)?),
                Intrinsic1::SubscriptGeneric => typing::subscript_generic(it.operand(0)?),
                Intrinsic1::TypeAlias => typing::type_alias(it.operand(0)?),
            }
        })
    }

    pub fn call_intrinsic_2(&mut self) -> Step {
        self.compute(2, |it| {
            let (first, second) = (it.peek(1), it.peek(0));
            match Intrinsic2::from_arg(it.arg as u32).ok_or_else(unknown)? {
                Intrinsic2::PrepareReraiseStar => exception::prepare_reraise_star(first, it.operand(0)?),
                Intrinsic2::TypeVarWithBound => typing::type_var(it.operand(1)?, Some(second), None),
                Intrinsic2::TypeVarWithConstraints => typing::type_var(it.operand(1)?, None, Some(second)),
                Intrinsic2::SetFunctionTypeParams => {
                    it.operand::<Function>(1)?.type_parameters.set(it.operand::<Tuple>(0)?.retain());
                    Ok(first.retain())
                }
                Intrinsic2::SetTypeParamDefault => typing::set_default(first, second).map(|()| first.retain()),
            }
        })
    }
}
