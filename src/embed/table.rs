//! The same functions as a table, for plugins that are handed rvm rather than linked to it.

use std::ffi::{c_char, c_void};

use super::*;

/// The version of `rvm_api` that this header describes.
pub const RVM_API_VERSION: u32 = 1;

/// Every function of this header. Each is named without its `rvm_`, but for `vm_new`, `vm_free` and `raise_error`.
/// Later versions only add to the end.
#[repr(C)]
pub struct rvm_api {
    pub struct_size: usize,
    pub config_new: unsafe extern "C" fn(out: *mut *mut rvm_config) -> rvm_status,
    pub config_set:
        unsafe extern "C" fn(config: *mut rvm_config, key: *const c_char, value: *const c_char) -> rvm_status,
    pub config_free: unsafe extern "C" fn(config: *mut rvm_config),
    pub vm_new: unsafe extern "C" fn(config: *const rvm_config, out: *mut *mut rvm_vm) -> rvm_status,
    pub vm_free: unsafe extern "C" fn(vm: *mut rvm_vm) -> rvm_status,
    pub error_text: unsafe extern "C" fn(vm: *mut rvm_vm) -> *const c_char,
    pub release: unsafe extern "C" fn(vm: *mut rvm_vm, value: *mut rvm_value),
    pub retain: unsafe extern "C" fn(vm: *mut rvm_vm, value: *const rvm_value, out: *mut rvm_value) -> rvm_status,
    pub eval: unsafe extern "C" fn(
        vm: *mut rvm_vm,
        source: *const c_char,
        size: usize,
        options: *const rvm_eval_options,
        out: *mut rvm_value,
    ) -> rvm_status,
    pub call: unsafe extern "C" fn(
        vm: *mut rvm_vm,
        callable: *const rvm_value,
        args: *const rvm_value,
        count: usize,
        out: *mut rvm_value,
    ) -> rvm_status,
    pub set_global: unsafe extern "C" fn(vm: *mut rvm_vm, name: *const c_char, value: *const rvm_value) -> rvm_status,
    pub str_new:
        unsafe extern "C" fn(vm: *mut rvm_vm, utf8: *const c_char, size: usize, out: *mut rvm_value) -> rvm_status,
    pub to_utf8: unsafe extern "C" fn(
        vm: *mut rvm_vm,
        text: *const rvm_value,
        data: *mut *const c_char,
        size: *mut usize,
    ) -> rvm_status,
    pub function_new: unsafe extern "C" fn(
        vm: *mut rvm_vm,
        signature: *const c_char,
        function: rvm_function,
        data: *mut c_void,
        free_data: rvm_destructor,
        out: *mut rvm_value,
    ) -> rvm_status,
    pub raise_error: unsafe extern "C" fn(vm: *mut rvm_vm, r#type: *const c_char, message: *const c_char) -> rvm_status,
    pub marshal_loads: unsafe extern "C" fn(
        vm: *mut rvm_vm,
        data: *const c_void,
        size: usize,
        flags: u32,
        out: *mut rvm_value,
    ) -> rvm_status,
    pub run_code: unsafe extern "C" fn(
        vm: *mut rvm_vm,
        code: *const rvm_value,
        globals: *const rvm_value,
        out: *mut rvm_value,
    ) -> rvm_status,
    pub frame_count: unsafe extern "C" fn(vm: *mut rvm_vm, out: *mut usize) -> rvm_status,
    pub frame_info: unsafe extern "C" fn(vm: *mut rvm_vm, depth: usize, out: *mut rvm_frame) -> rvm_status,
    pub frame_get_local:
        unsafe extern "C" fn(vm: *mut rvm_vm, depth: usize, name: *const c_char, out: *mut rvm_value) -> rvm_status,
    pub set_limit: unsafe extern "C" fn(vm: *mut rvm_vm, limit: u32, value: u64) -> rvm_status,
}

/// cbindgen:ignore
static API: rvm_api = rvm_api {
    struct_size: size_of::<rvm_api>(),
    config_new: rvm_config_new,
    config_set: rvm_config_set,
    config_free: rvm_config_free,
    vm_new: rvm_new,
    vm_free: rvm_free,
    error_text: rvm_error_text,
    release: rvm_release,
    retain: rvm_retain,
    eval: rvm_eval,
    call: rvm_call,
    set_global: rvm_set_global,
    str_new: rvm_str_new,
    to_utf8: rvm_to_utf8,
    function_new: rvm_function_new,
    raise_error: rvm_raise,
    marshal_loads: rvm_marshal_loads,
    run_code: rvm_run_code,
    frame_count: rvm_frame_count,
    frame_info: rvm_frame_info,
    frame_get_local: rvm_frame_get_local,
    set_limit: rvm_set_limit,
};

/// The table of functions, which lasts for ever; or NULL if this library is older than `version`.
#[unsafe(no_mangle)]
pub extern "C" fn rvm_get_api(version: u32) -> Option<&'static rvm_api> {
    (1..=RVM_API_VERSION).contains(&version).then_some(&API)
}
