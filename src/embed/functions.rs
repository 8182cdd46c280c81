//! The host's functions, as Python calls them.

use std::ffi::{c_char, c_void};
use std::mem::{MaybeUninit, offset_of};
use std::ptr;

use rvm_bytecode::code_flag;

use super::arguments::{Outcome, misuse, word};
use super::data::{Data, Use, blame, fault_of};
use super::visitor::Error;
use super::vm::produce;
use super::*;
use crate::interp::{Function, Operand};
use crate::object::slots::VectorcallFunction;
use crate::object::{Unboxed, borrow_all};
use crate::prelude::*;
use crate::runtime::{self, snippets};

/// A function of the host. It runs on the calling thread, with the instance's lock held, and may call rvm again. It
/// must not throw or `longjmp`.
///
/// `args` last until it returns. `*out` starts as `None`; rvm takes over the value that is left there, which may be one
/// of `args`. To fail, return the status of `rvm_raise` or of another call that failed.
pub type rvm_function = Option<
    unsafe extern "C" fn(
        vm: *mut rvm_vm,
        data: *mut c_void,
        args: *const rvm_value,
        count: usize,
        out: *mut rvm_value,
    ) -> rvm_status,
>;

#[layout]
pub(super) struct HostFunction {
    base: Object,
    /// A Python function with the same signature and an empty body, which binds the arguments.
    pub template: Owned<Function>,
    /// How many parameters there are, if all are positional: that many arguments need no binding.
    #[untraced]
    plain_count: Option<usize>,
    #[untraced]
    function: unsafe extern "C" fn(*mut rvm_vm, *mut c_void, *const rvm_value, usize, *mut rvm_value) -> rvm_status,
    #[untraced]
    pub data: Data,
    #[weaklist]
    weaklist: WeakList,
    #[untraced]
    vectorcall: VectorcallFunction,
}

impl HostFunction {
    /// # Safety
    /// `signature` is null or a C string.
    pub unsafe fn new(
        vm: &rvm_vm,
        signature: *const c_char,
        function: rvm_function,
        data: Data,
    ) -> Outcome<Owned<Self>> {
        let data = data.register(vm, Use::Callback);
        let function = function.ok_or_else(|| misuse(format_args!("the function is NULL")))?;
        // SAFETY: as the caller promises.
        let signature = unsafe { word(signature, "the signature") }?;
        let (signature, doc) = signature.split_once("\n\n").map_or((signature, None), |(it, doc)| (it, Some(doc)));
        let template = snippets::empty_function(signature)?;
        doc.map_or(Ok(()), |doc| template.set_attr(name!("__doc__"), &*Str::new(doc)?))?;
        let (weaklist, vectorcall) = (WeakList::empty(), vectorcall!(HostFunction::invoke));
        let code = template.code.get();
        let is_plain =
            code.keyword_only_count == 0 && !code.has(code_flag::VARARGS) && !code.has(code_flag::VARKEYWORDS);
        let plain_count = is_plain.then_some(code.argument_count as usize);
        Ok(Self { base: Object::blank(), template, plain_count, function, data, weaklist, vectorcall }.allocate()?)
    }

    fn invoke(&self, args: Args<'_>) -> PyResult<Owned> {
        if args.has_keywords() {
            self.bind_and_pass(args)
        } else {
            self.call_unboxed(Operand::of_objects(args.values()))
        }
        .into_py()
    }

    #[inline(never)]
    fn bind_and_pass(&self, args: Args<'_>) -> PyResult<Unboxed> {
        let code = self.template.code.get();
        // A frame has the keyword-only parameters before `*args`, and a signature has them after.
        let variables = self.template.bind_arguments(args)?;
        let (positional, later) = borrow_all(&variables).split_at(code.argument_count as usize);
        let (keyword_only, gathered) = later.split_at(code.keyword_only_count as usize);
        let (rest, surplus) = gathered.split_at(usize::from(code.has(code_flag::VARARGS)));
        let rest = rest.first().and_then(|rest| rest.downcast()).map_or(&[][..], Tuple::as_slice);
        let objects = HeapVec::collect([positional, rest, keyword_only, surplus].into_iter().flatten().copied())?;
        self.pass(Operand::of_objects(&objects))
    }

    #[inline(always)]
    fn pass(&self, objects: &[Operand<'_>]) -> PyResult<Unboxed> {
        let vm = self.data.vm().ok_or_else(|| raise!(ReferenceError, "the host has revoked {}()", self.__name__()))?;
        let (mut few, mut many) = ([MaybeUninit::uninit(); 8], HeapVec::new());
        let values = match few.get_mut(..objects.len()) {
            Some(values) => values,
            None => many.resize(objects.len(), MaybeUninit::uninit()).map(|()| &mut many[..])?,
        };
        let (mut count, mut kinds) = (0, 0);
        for (place, object) in values.iter_mut().zip(objects) {
            let exported = match object.object() {
                Ok(object) => vm.handles.export(object),
                Err(number) => vm.handles.export_unboxed(number),
            };
            let Ok(value) = exported else { break };
            (count, kinds) = (count + 1, kinds | place.write(value).kind);
        }
        // SAFETY: that many have been written.
        let values = unsafe { values[..count].assume_init_ref() };
        self.data.during_call(
            vm,
            #[inline(always)]
            || {
                let result = if count == objects.len() { self.run(vm, values) } else { Err(Raised) };
                // Of all the kinds, only that of a handle has this bit.
                if kinds & RVM_OBJECT != 0 {
                    values.iter().for_each(|value| vm.handles.release(value));
                }
                result
            },
        )
    }

    #[inline(always)]
    fn run(&self, vm: &rvm_vm, values: &[rvm_value]) -> PyResult<Unboxed> {
        let (host, mut out) = (ptr::from_ref(vm).cast_mut(), rvm_value::default());
        // A finalizer can bring us here while the host has yet to read an earlier error.
        let (visitor, _) = vm.visitors.current();
        let earlier = visitor.has_error().then(|| Box::new(visitor.error.take()));
        // SAFETY: the host gave the function and its data together.
        let status = unsafe { (self.function)(host, self.data.pointer(), values.as_ptr(), values.len(), &mut out) };
        match (status, out.kind, out.reserved) {
            (RVM_OK, RVM_INT, 0) if earlier.is_none() && !visitor.has_error() => {
                Ok(Unboxed::Integer(out.bits() as i64))
            }
            _ => self.conclude(vm, visitor.error.replace(earlier.map_or_else(Error::default, |it| *it)), status, &out),
        }
    }

    #[inline(never)]
    fn conclude(&self, vm: &rvm_vm, error: Error, status: rvm_status, out: &rvm_value) -> PyResult<Unboxed> {
        let result = match status {
            RVM_OK => {
                vm.handles.unboxed(out).map_or_else(|| vm.handles.import(out, "its result").map(Unboxed::Object), Ok)
            }
            _ => Err(fault_of(status, error)),
        };
        vm.handles.release(out);
        result.map_err(|fault| blame(format_args!("function {}()", self.__name__()), fault))
    }
}

/// A function of the program that embeds Python.
#[class(name = "host_function", flags(DISALLOW_INSTANTIATION), vectorcall_offset = offset_of!(HostFunction, vectorcall))]
impl HostFunction {
    #[slot]
    fn call_unboxed(&self, values: &[Operand<'_>]) -> PyResult<Unboxed> {
        #[inline(never)]
        fn box_and_bind(this: &HostFunction, values: &[Operand<'_>]) -> PyResult<Unboxed> {
            let objects = values.iter().map(|value| value.object().map_or_else(IntoPy::into_py, |it| Ok(it.retain())));
            this.bind_and_pass(Args::new(borrow_all(&HeapVec::try_collect(objects)?)))
        }
        if self.plain_count == Some(values.len()) { self.pass(values) } else { box_and_bind(self, values) }
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("<host function {}>", self.__name__()))
    }

    /// Like any function, it is copied and pickled by name.
    #[method]
    fn __reduce__(&self) -> Owned<Str> {
        self.__qualname__()
    }

    #[getter]
    fn __name__(&self) -> Owned<Str> {
        self.template.name.get()
    }

    #[getter]
    fn __qualname__(&self) -> Owned<Str> {
        self.template.qualified_name.get()
    }

    #[getter]
    fn __module__(&self) -> Owned {
        self.template.module.get_or_none()
    }

    #[getter]
    fn __doc__(&self) -> PyResult<Owned> {
        self.template.get_attr(name!("__doc__"))
    }

    #[getter]
    fn __signature__(&self) -> PyResult<Owned> {
        runtime::import_from("inspect", name!("signature"))?.call(&[&self.template])
    }
}

/// Makes a Python callable of a host's function. `signature` is Python's, such as "move(x, y=0)". Keywords and defaults
/// are bound first, so the function gets one value for each parameter, in the signature's order: `*args` is spread in
/// its place, and `**kwargs` is a dict. What follows a blank line in `signature` is the docstring. A signature that
/// Python would not accept raises `SyntaxError`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_function_new(
    vm: *mut rvm_vm,
    signature: *const c_char,
    function: rvm_function,
    data: *mut c_void,
    free_data: rvm_destructor,
    out: *mut rvm_value,
) -> rvm_status {
    let data = Data::new(data, free_data);
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, |vm| Ok(HostFunction::new(vm, signature, function, data)?.into_object())) }
}
