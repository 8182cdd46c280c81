//! `pyframe.h`, `frameobject.h`, and the part of `ceval.h` that looks at the running frame.

use rvm_bytecode::CodeUnit;

use super::prelude::*;
use crate::interp::{Frame, FrameLocalsProxy, FrameObject, current_frame};
use crate::runtime::current_builtins;
use crate::types::Code;

fn running_frame() -> PyResult<&'static Frame> {
    current_frame().ok_or_else(|| raise!(SystemError, "frame does not exist"))
}

#[export]
fn PyEval_GetFrame() -> Option<Borrowed> {
    current_frame()?.frame_object().map_err(Raised::clear).ok().map(|frame| Borrowed::of(&frame))
}

#[export]
fn PyEval_GetFrameLocals() -> PyResult<Owned> {
    running_frame()?.locals_snapshot()
}

/// A function's frame keeps one dict for this, which each call brings up to date.
#[export]
fn PyEval_GetLocals() -> PyResult<Borrowed> {
    let frame = running_frame()?;
    let namespace = frame.namespace()?;
    if !namespace.is_exact::<FrameLocalsProxy>() {
        return Ok(Borrowed::of(&namespace));
    }
    let snapshot = frame.frame_object()?.lent_locals.get_or_try_init(Dict::new)?;
    snapshot.update(&namespace).map(|()| Borrowed::of(&snapshot))
}

#[export]
fn PyEval_GetFrameGlobals() -> Option<Owned<Dict>> {
    current_frame().map(|frame| frame.globals().retain())
}

#[export]
fn PyEval_GetGlobals() -> Option<Borrowed> {
    current_frame().map(|frame| Borrowed::of(frame.globals()))
}

#[export]
fn PyEval_GetFrameBuiltins() -> Owned {
    current_builtins()
}

#[export]
fn PyEval_GetBuiltins() -> Borrowed {
    Borrowed::of(&current_builtins())
}

#[export]
fn PyFrame_New(
    _thread: *const c_void,
    code: &Code,
    globals: &Dict,
    locals: Option<&Object>,
) -> PyResult<Owned<FrameObject>> {
    // Extensions call this with the exception raised that the frame is for.
    let pending = thread().exception.take();
    FrameObject::detached(code, globals, locals).inspect(|_| thread().exception.set(pending))
}

#[export]
fn PyFrame_GetBack(frame: &FrameObject) -> PyResult<Option<Owned<FrameObject>>> {
    frame.back()
}

#[export]
fn PyFrame_GetBuiltins(frame: &FrameObject) -> Owned {
    frame.frame().builtins().retain()
}

#[export]
fn PyFrame_GetCode(frame: &FrameObject) -> Owned<Code> {
    frame.code()
}

#[export]
fn PyFrame_GetGenerator(frame: &FrameObject) -> Option<Owned> {
    frame.generator().map(|generator| generator.to_object())
}

#[export]
fn PyFrame_GetGlobals(frame: &FrameObject) -> Owned<Dict> {
    frame.frame().globals().retain()
}

#[export]
fn PyFrame_GetLasti(frame: &FrameObject) -> i32 {
    frame.f_lasti() as i32
}

#[export]
fn PyFrame_GetLineNumber(frame: &FrameObject) -> Option<i32> {
    frame.line()
}

#[export]
fn PyFrame_GetLocals(frame: &FrameObject) -> PyResult<Owned> {
    frame.f_locals()
}

#[export]
fn PyFrame_GetVar(frame: &FrameObject, name: &Object) -> PyResult<Owned> {
    let text = name.downcast().ok_or_else(|| raise!(TypeError, "name must be str, not {}", name.type_name()))?;
    match frame.frame().local(text)? {
        Some(value) => Ok(value),
        None => Err(raise!(NameError, "variable {} does not exist", name.repr()?)),
    }
}

#[export]
fn PyFrame_GetVarString(frame: &FrameObject, name: &str) -> PyResult<Owned> {
    PyFrame_GetVar(frame, &*Str::new(name)?)
}

/// `f_locals` writes through to the variables, so this and the next two have nothing to copy.
#[export]
fn PyFrame_FastToLocalsWithError(_frame: &FrameObject) -> PyResult<()> {
    Ok(())
}

#[export]
fn PyFrame_FastToLocals() {}

#[export]
fn PyFrame_LocalsToFast() {}

#[export]
unsafe fn PyUnstable_InterpreterFrame_GetCode(frame: *const Frame) -> Option<Owned<Code>> {
    // SAFETY: the frame is running.
    unsafe { frame.as_ref() }.map(|frame| frame.code().retain())
}

#[export]
unsafe fn PyUnstable_InterpreterFrame_GetLasti(frame: *const Frame) -> Option<i32> {
    // SAFETY: the frame is running.
    unsafe { frame.as_ref() }.map(|frame| (frame.offset() * size_of::<CodeUnit>()) as i32)
}

#[export]
unsafe fn PyUnstable_InterpreterFrame_GetLine(frame: *const Frame) -> Option<i32> {
    // SAFETY: the frame is running.
    unsafe { frame.as_ref() }.map(Frame::line)
}

/// The types of what a frame can run, by their `PyUnstable_EXECUTABLE_KIND_` numbers.
#[unsafe(no_mangle)]
static PyUnstable_ExecutableKinds: crate::object::Shared<[*const Type; 6]> = {
    use crate::types::descriptor::MethodDescriptor;
    use crate::types::{Code, NativeFunction, NoneType};
    let unused = std::ptr::null();
    crate::object::Shared([
        NoneType::TYPE.cast(),
        Code::TYPE.cast(),
        unused,
        NativeFunction::TYPE.cast(),
        MethodDescriptor::TYPE.cast(),
        unused,
    ])
};
