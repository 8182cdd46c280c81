//! The host's functions, as Python calls them.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_void};
use std::mem::offset_of;
use std::ptr;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use rvm_bytecode::code_flag;

use super::arguments::{Fault, Outcome, misuse, text, word};
use super::visitor::Error;
use super::vm::{call, produce};
use super::*;
use crate::interp::Function;
use crate::object::slots::VectorcallFunction;
use crate::object::{Unboxed, borrow_all, instance};
use crate::prelude::*;
use crate::runtime::{self, snippets};
use crate::types::codecs;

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

/// Releases the `data` of a host's function.
pub type rvm_destructor = Option<unsafe extern "C" fn(data: *mut c_void)>;

struct Callback {
    /// Empty once the data has been freed.
    function: Cell<rvm_function>,
    data: *mut c_void,
    free_data: Cell<rvm_destructor>,
}

impl Callback {
    fn revoke(&self) {
        self.function.set(None);
        // SAFETY: the host gave the two together, and the function is taken so that it runs once.
        self.free_data.take().inspect(|free_data| unsafe { free_data(self.data) });
    }
}

impl Drop for Callback {
    fn drop(&mut self) {
        self.revoke();
    }
}

/// The callbacks that have an object. An object may outlive `rvm_free`, in a cycle or an extension, and its data not.
#[derive(Default)]
pub(super) struct Callbacks(RefCell<FxHashMap<*const Callback, Rc<Callback>>>);

impl Callbacks {
    pub fn revoke_all(&self) {
        while !self.0.borrow().is_empty() {
            self.0.take().values().for_each(|callback| callback.revoke());
        }
    }
}

#[layout]
struct HostFunction {
    base: Object,
    /// A Python function with the same signature and an empty body, which binds the arguments.
    template: Owned<Function>,
    /// How many parameters there are, if all are positional: that many arguments need no binding.
    #[untraced]
    plain_count: Option<usize>,
    /// Alive for as long as the callback is not revoked.
    #[untraced]
    vm: *const rvm_vm,
    #[untraced]
    callback: Rc<Callback>,
    #[weaklist]
    weaklist: WeakList,
    #[untraced]
    vectorcall: VectorcallFunction,
}

impl HostFunction {
    fn vm(&self) -> Option<&rvm_vm> {
        // SAFETY: `rvm_free` revokes every callback before the instance goes.
        self.callback.function.get().map(|_| unsafe { &*self.vm })
    }

    fn invoke(&self, args: Args<'_>) -> PyResult<Owned> {
        if args.has_keywords() { self.bind_and_pass(args) } else { self.call_unboxed(args.values()) }.into_py()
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
        self.pass(&HeapVec::collect([positional, rest, keyword_only, surplus].into_iter().flatten().copied())?)
    }

    #[inline(always)]
    fn pass(&self, objects: &[&Object]) -> PyResult<Unboxed> {
        let vm = self.vm().ok_or_else(|| raise!(RuntimeError, "{}() has been freed by the host", self.__name__()))?;
        let (mut few, mut many);
        let values: &mut [rvm_value] = if objects.len() <= 8 {
            few = [rvm_value::default(); 8];
            &mut few[..objects.len()]
        } else {
            many = HeapVec::collect(objects.iter().map(|_| rvm_value::default()))?;
            &mut many
        };
        let exported = values
            .iter_mut()
            .zip(objects)
            .try_for_each(|(value, object)| vm.handles.export(object).map(|it| *value = it));
        let result = exported.and_then(|()| self.run(vm, values));
        values.iter().for_each(|value| vm.handles.release(value));
        result
    }

    #[inline(always)]
    fn run(&self, vm: &rvm_vm, values: &[rvm_value]) -> PyResult<Unboxed> {
        let (function, mut out) = (self.callback.function.get().expect("it is not revoked"), rvm_value::default());
        // A finalizer can bring us here while the host has yet to read an earlier error.
        let (visitor, _) = vm.visitors.current();
        let earlier = visitor.has_error().then(|| visitor.error.take());
        // SAFETY: the host gave the function and its data together.
        let status =
            unsafe { function(self.vm.cast_mut(), self.callback.data, values.as_ptr(), values.len(), &mut out) };
        let error =
            (earlier.is_some() || visitor.has_error()).then(|| visitor.error.replace(earlier.unwrap_or_default()));
        let result = match status {
            RVM_OK => vm.handles.import_unboxed(&out, "its result"),
            _ => Err(fault_of(status, error.unwrap_or_default())),
        };
        vm.handles.release(&out);
        result.map_err(|fault| match fault {
            Fault::Raised => Raised,
            Fault::Misuse(complaint) => {
                raise!(SystemError, "the host's function {}() failed: {complaint}", self.__name__())
            }
        })
    }
}

/// What a callback meant by returning a status other than `RVM_OK`.
#[cold]
fn fault_of(status: rvm_status, error: Error) -> Fault {
    match error {
        Error { exception: Some(exception), .. } => exception.restore().into(),
        Error { text: Some(text), .. } => Fault::Misuse(text.to_string_lossy().into_owned()),
        _ => misuse(format_args!("it returned status {status} without an error")),
    }
}

impl Drop for HostFunction {
    fn drop(&mut self) {
        self.vm().inspect(|vm| drop(vm.callbacks.0.borrow_mut().remove(&Rc::as_ptr(&self.callback))));
    }
}

/// A function of the program that embeds Python.
#[class(name = "host_function", flags(DISALLOW_INSTANTIATION), vectorcall_offset = offset_of!(HostFunction, vectorcall))]
impl HostFunction {
    #[slot]
    fn call_unboxed(&self, values: &[&Object]) -> PyResult<Unboxed> {
        if self.plain_count == Some(values.len()) { self.pass(values) } else { self.bind_and_pass(Args::new(values)) }
    }

    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("<host function {}>", self.__name__()))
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
    fn __signature__(&self) -> PyResult<Owned> {
        runtime::import_from("inspect", name!("signature"))?.call(&[&self.template])
    }
}

/// Makes a Python callable of a host's function. `signature` is Python's, such as "move(x, y=0)". Keywords and
/// defaults are bound first, so the function gets one value for each parameter, in the signature's order: `*args` is
/// spread in its place, and `**kwargs` is a dict.
///
/// `free_data` may be NULL. Otherwise it runs exactly once: before this returns, if it fails; or with the lock held, on
/// the thread that drops the last reference to the callable or calls `rvm_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_function_new(
    vm: *mut rvm_vm,
    signature: *const c_char,
    function: rvm_function,
    data: *mut c_void,
    free_data: rvm_destructor,
    out: *mut rvm_value,
) -> rvm_status {
    let callback = Rc::new(Callback { function: Cell::new(function), data, free_data: Cell::new(free_data) });
    let make = |vm: &rvm_vm| -> Outcome<Owned> {
        function.ok_or_else(|| misuse(format_args!("the function is NULL")))?;
        // SAFETY: the pointer is as the header says.
        let template = snippets::empty_function(unsafe { word(signature, "the signature") }?)?;
        vm.callbacks.0.borrow_mut().insert(Rc::as_ptr(&callback), callback.clone());
        let (weaklist, vectorcall) = (WeakList::empty(), vectorcall!(HostFunction::invoke));
        let code = template.code.get();
        let is_plain =
            code.keyword_only_count == 0 && !code.has(code_flag::VARARGS) && !code.has(code_flag::VARKEYWORDS);
        let (plain_count, vm) = (is_plain.then_some(code.argument_count as usize), ptr::from_ref(vm));
        let object = HostFunction { base: Object::blank(), template, plain_count, vm, callback, weaklist, vectorcall };
        Ok(object.allocate().into_py()?)
    };
    // SAFETY: the pointers are as the header says.
    unsafe { produce(vm, out, make) }
}

/// Makes the built-in exception of that name, such as "ValueError", the calling thread's error. A callback raises it by
/// returning the status that this returns. `message` is UTF-8, or NULL for none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_raise(vm: *mut rvm_vm, r#type: *const c_char, message: *const c_char) -> rvm_status {
    // SAFETY: the pointers are as the header says.
    unsafe {
        call(vm, |_| {
            let name = Str::new(word(r#type, "the type")?)?;
            let class =
                instance().builtins.get().and_then(|builtins| builtins.get_str(&name)?.downcast_into::<Type>().ok());
            let class = class.filter(|class| class.is_exception_class());
            let class = class.ok_or_else(|| misuse(format_args!("'{name}' is not a built-in exception")))?;
            if message.is_null() {
                return Err(class.raise(&[]).into());
            }
            let message = codecs::decode(text(message, RVM_NUL_TERMINATED, "the message")?, "utf-8", "replace")?;
            Err(class.raise(&[&message]).into())
        })
    }
}
