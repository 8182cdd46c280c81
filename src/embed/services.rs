//! The callbacks through which a host stands in for the standard streams, and for files that are imported.
//!
//! A configuration shares each with all the instances that it starts, which may call it from several threads at once.
//! Its `free_data` runs once the configuration and those instances have all been freed, on the thread that frees the
//! last. If one of these functions fails, `rvm_error_text(NULL)` says why.

use std::ffi::{c_char, c_void};
use std::ptr;
use std::sync::Arc;

use super::arguments::{Outcome, misuse, not_null};
use super::data::blame;
use super::vm::call_without_instance;
use super::*;
use crate::prelude::*;
use crate::runtime::host::{self, Found, Services};

/// The output is from `sys.stdout`.
pub const RVM_STDOUT: u32 = 1;
/// It is from `sys.stderr`, where warnings and the exceptions of threads and finalizers go too.
pub const RVM_STDERR: u32 = 2;

/// The module is a package, and the importer will be asked for its submodules.
pub const RVM_IMPORT_PACKAGE: u32 = 1;

/// Takes what a script writes, at once and in pieces: `print` makes several. They are whole characters of UTF-8, unless
/// the script writes bytes to `sys.stdout.buffer`. `text` has no NUL after it, and lasts until the callback returns.
pub type rvm_output = Option<
    unsafe extern "C" fn(
        vm: *mut rvm_vm,
        data: *mut c_void,
        stream: u32,
        text: *const c_char,
        size: usize,
    ) -> rvm_status,
>;

/// Puts up to `capacity` bytes of UTF-8 in `buffer`, and their number in `*size`; 0 means the end of the input. To wait
/// for them while other threads run, use `rvm_without_lock`.
pub type rvm_input = Option<
    unsafe extern "C" fn(
        vm: *mut rvm_vm,
        data: *mut c_void,
        buffer: *mut c_char,
        capacity: usize,
        size: *mut usize,
    ) -> rvm_status,
>;

/// An importer's answer. rvm hands it over zeroed, with `struct_size` set, and takes over the values that are left in
/// it.
#[repr(C)]
#[derive(Default)]
pub struct rvm_import_result {
    pub struct_size: usize,
    /// The module's source as `str` or `bytes`, its code object, or the finished module. `None` lets the search go on.
    pub content: rvm_value,
    /// A `str` for `__file__` and tracebacks, or `None`.
    pub filename: rvm_value,
    /// Any of `RVM_IMPORT_*`.
    pub flags: u32,
    /// Must be zero.
    pub reserved: u32,
}

/// Is asked for each module that is neither loaded nor built in, by its full name, before `sys.path` is searched; so
/// for those of the standard library too. `importlib.reload` asks again.
pub type rvm_importer = Option<
    unsafe extern "C" fn(
        vm: *mut rvm_vm,
        data: *mut c_void,
        name: *const c_char,
        result: *mut rvm_import_result,
    ) -> rvm_status,
>;

struct Shared {
    data: *mut c_void,
    free_data: rvm_destructor,
}

// SAFETY: the header tells hosts that any thread may use the data and free it.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: the host gave the two together.
        self.free_data.inspect(|free_data| unsafe { free_data(self.data) });
    }
}

type Callback<F> = (F, Option<Arc<Shared>>);

/// A configuration's callbacks. An instance has a copy, which keeps their data alive.
#[derive(Clone, Default)]
pub(super) struct Callbacks {
    output: Callback<rvm_output>,
    input: Callback<rvm_input>,
    importer: Callback<rvm_importer>,
}

fn parts<F: Copy>((function, shared): &Callback<Option<F>>) -> Option<(F, *mut c_void)> {
    function.zip(shared.as_ref().map(|shared| shared.data))
}

impl Callbacks {
    pub fn is_empty(&self) -> bool {
        self.output.0.is_none() && self.input.0.is_none() && self.importer.0.is_none()
    }
}

impl rvm_import_result {
    fn read(&self, vm: &rvm_vm) -> Outcome<Option<Found>> {
        super::arguments::known_flags(self.flags, RVM_IMPORT_PACKAGE)?;
        if self.reserved != 0 {
            return Err(misuse(format_args!("the reserved field of its result is not zero")));
        }
        let (content, filename) =
            (vm.handles.import(&self.content, "the content")?, vm.handles.import(&self.filename, "the file name")?);
        let filename = filename.unless_none().map(|name| name.extract().map(Str::retain)).transpose()?;
        Ok((!content.is_none()).then(|| Found { content, filename, is_package: self.flags != 0 }))
    }
}

impl rvm_vm {
    /// Has the runtime use the callbacks.
    ///
    /// # Safety
    /// The instance stays where it is until it has been finished, which withdraws them.
    pub(super) unsafe fn provide_services(&self) -> PyResult<()> {
        // SAFETY: as the caller promises.
        let vm = unsafe { &*ptr::from_ref(self) };
        let write = parts(&self.callbacks.output).map(|(output, data)| -> host::Write {
            Box::new(move |stream, bytes| {
                // SAFETY: the host gave the function and its data together.
                let run = |vm| unsafe { output(vm, data, stream as u32, bytes.as_ptr().cast(), bytes.len()) };
                vm.call_back("output callback", run)
            })
        });
        let read = parts(&self.callbacks.input).map(|(input, data)| -> host::Read {
            Box::new(move |buffer| {
                let (capacity, mut size) = (buffer.len(), 0);
                // SAFETY: as above.
                let run = |vm| unsafe { input(vm, data, buffer.as_mut_ptr().cast(), capacity, &mut size) };
                vm.call_back("input callback", run)?;
                let complain = || blame("input callback", misuse(format_args!("it gave {size} bytes of {capacity}")));
                if size <= capacity { Ok(size) } else { Err(complain()) }
            })
        });
        let find = parts(&self.callbacks.importer).map(|(importer, data)| -> host::Find {
            Box::new(move |name| {
                let mut result =
                    rvm_import_result { struct_size: size_of::<rvm_import_result>(), ..Default::default() };
                // SAFETY: as above.
                let asked = vm.call_back("importer", |vm| unsafe { importer(vm, data, name.as_ptr(), &mut result) });
                let found = asked.and_then(|()| result.read(vm).map_err(|fault| blame("importer", fault)));
                [result.content, result.filename].iter().for_each(|value| vm.handles.release(value));
                found
            })
        });
        host::provide(Services { write, read, find })
    }
}

/// # Safety
/// `config` is null or a configuration.
unsafe fn set<F>(
    config: *mut rvm_config,
    select: fn(&mut Callbacks) -> &mut Callback<Option<F>>,
    function: Option<F>,
    shared: Shared,
) -> rvm_status {
    // SAFETY: as the caller promises.
    call_without_instance(|| unsafe {
        not_null(config, "the configuration")?;
        *select(&mut (*config).callbacks) = (function, Some(Arc::new(shared)));
        Ok(())
    })
}

/// Sends `sys.stdout` and `sys.stderr` to a callback, or with NULL to the process's own streams again. What extensions
/// and child processes write to those is not affected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_config_set_output(
    config: *mut rvm_config,
    output: rvm_output,
    data: *mut c_void,
    free_data: rvm_destructor,
) -> rvm_status {
    // SAFETY: the pointer is as the header says.
    unsafe { set(config, |callbacks| &mut callbacks.output, output, Shared { data, free_data }) }
}

/// Has `sys.stdin`, and so `input()`, read from a callback; or with NULL from the process's own stream again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_config_set_input(
    config: *mut rvm_config,
    input: rvm_input,
    data: *mut c_void,
    free_data: rvm_destructor,
) -> rvm_status {
    // SAFETY: the pointer is as the header says.
    unsafe { set(config, |callbacks| &mut callbacks.input, input, Shared { data, free_data }) }
}

/// Lets a callback provide modules, from an archive or a database for example; or with NULL takes that back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rvm_config_set_importer(
    config: *mut rvm_config,
    importer: rvm_importer,
    data: *mut c_void,
    free_data: rvm_destructor,
) -> rvm_status {
    // SAFETY: the pointer is as the header says.
    unsafe { set(config, |callbacks| &mut callbacks.importer, importer, Shared { data, free_data }) }
}
