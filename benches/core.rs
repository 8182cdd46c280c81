//! What a host pays for start-up, calls, frames and marshal data, through the functions of `rvm.h`.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use criterion::{Criterion, criterion_group, criterion_main};
use rvm::embed::*;

struct Host(*mut rvm_vm);

impl Host {
    fn new() -> Self {
        let mut vm = null_mut();
        // SAFETY: the pointers are as the header says, here and in all that follows.
        assert_eq!(unsafe { rvm_new(null(), &mut vm) }, RVM_OK);
        Self(vm)
    }

    fn value(&self, call: impl FnOnce(*mut rvm_vm, *mut rvm_value) -> rvm_status) -> rvm_value {
        let mut value = rvm_value::default();
        // SAFETY: as in `new`.
        assert_eq!(call(self.0, &mut value), RVM_OK, "{:?}", unsafe { CStr::from_ptr(rvm_error_text(self.0)) });
        value
    }

    fn eval(&self, source: &str) -> rvm_value {
        // SAFETY: as in `new`.
        self.value(|vm, out| unsafe { rvm_eval(vm, source.as_ptr().cast(), source.len(), null(), out) })
    }

    fn call(&self, callable: &rvm_value, args: &[rvm_value]) -> rvm_value {
        // SAFETY: as in `new`.
        self.value(|vm, out| unsafe { rvm_call(vm, callable, args.as_ptr(), args.len(), out) })
    }

    fn function(&self, signature: &CStr, function: rvm_function) -> rvm_value {
        // SAFETY: as in `new`.
        self.value(|vm, out| unsafe { rvm_function_new(vm, signature.as_ptr(), function, null_mut(), None, out) })
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // SAFETY: as in `new`.
        unsafe { rvm_free(self.0) };
    }
}

fn start_up(criterion: &mut Criterion) {
    criterion.bench_function("create, evaluate, destroy", |bencher| bencher.iter(|| Host::new().eval("1 + 1")));
    criterion
        .bench_function("create, import json, destroy", |bencher| bencher.iter(|| Host::new().eval("import json")));
}

fn calls(criterion: &mut Criterion) {
    extern "C" fn nothing(
        _: *mut rvm_vm,
        _: *mut c_void,
        _: *const rvm_value,
        _: usize,
        _: *mut rvm_value,
    ) -> rvm_status {
        RVM_OK
    }
    let host = Host::new();
    let (add, repeat) =
        (host.eval("lambda a, b: a + b"), host.eval("def repeat(f):\n for n in range(1000): f(n, 1)\nrepeat"));
    let callback = host.function(c"nothing(a, b)", Some(nothing));
    criterion
        .bench_function("host calls Python", |bencher| bencher.iter(|| host.call(&add, &[1, 2].map(rvm_value::int))));
    criterion.bench_function("Python calls Python 1000 times", |bencher| bencher.iter(|| host.call(&repeat, &[add])));
    criterion
        .bench_function("Python calls the host 1000 times", |bencher| bencher.iter(|| host.call(&repeat, &[callback])));
}

fn frames(criterion: &mut Criterion) {
    extern "C" fn outermost_n(
        vm: *mut rvm_vm,
        _: *mut c_void,
        _: *const rvm_value,
        _: usize,
        out: *mut rvm_value,
    ) -> rvm_status {
        let mut count = 0;
        // SAFETY: as in `Host::new`.
        unsafe { rvm_frame_count(vm, &mut count) | rvm_frame_get_local(vm, count - 1, c"n".as_ptr(), out) }
    }
    let host = Host::new();
    let down = host.eval("def down(n, f): return down(n - 1, f) if n else f()\ndown");
    let args = [rvm_value::int(100), host.function(c"outermost_n()", Some(outermost_n))];
    criterion.bench_function("read a local under 100 frames", |bencher| bencher.iter(|| host.call(&down, &args)));
}

fn marshal(criterion: &mut Criterion) {
    let host = Host::new();
    host.eval(
        "import marshal\ncode = __import__('argparse').__loader__.get_code('argparse')\ndata = marshal.dumps(code)",
    );
    let (dump, load) = (host.eval("lambda: not marshal.dumps(code)"), host.eval("lambda: not marshal.loads(data)"));
    criterion.bench_function("dump the code of argparse", |bencher| bencher.iter(|| host.call(&dump, &[])));
    criterion.bench_function("load the code of argparse", |bencher| bencher.iter(|| host.call(&load, &[])));
}

criterion_group!(benches, start_up, calls, frames, marshal);
criterion_main!(benches);
