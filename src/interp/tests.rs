//! The invariants of `docs/invariants.md` that Python code cannot see.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use rvm_bytecode::{instructions, op};

use super::machine::Machine;
use super::table::{base_of, quick};
use super::*;
use crate::heap::tests::ALLOCATIONS;
use crate::object::{Pending, boundary};
use crate::prelude::*;
use crate::runtime::{JitMode, Runtime, Settings, rendering, snippets};
use crate::types::{Code, code::CodeParts};

struct Probes;

/// What the tests' scripts can call.
#[module(name = "probes")]
impl Probes {
    #[function]
    fn panic() {
        panic!("a planted fault")
    }
}

pub struct Script(Owned<Dict>);

impl Script {
    pub fn eval(&self, source: &str) -> Owned {
        let result = snippets::evaluate(source.as_bytes(), name!("<test>"), &self.0, None);
        result.unwrap_or_else(|raised| panic!("{}", rendering::render(&raised.take())))
    }

    fn code(&self, function: &str) -> Owned<Code> {
        self.eval(function).extract::<&Function>().unwrap().code.get()
    }
}

pub fn with_script(source: &str, test: impl FnOnce(&Script) + Send) {
    // Unoptimized, the loop has a very large native frame.
    let roomy = std::thread::Builder::new().stack_size(64 << 20);
    std::thread::scope(|scope| roomy.spawn_scoped(scope, || in_new_instance(source, test)).unwrap().join().unwrap());
}

fn in_new_instance(source: &str, test: impl FnOnce(&Script)) {
    let runtime = Runtime::new(Settings { jit: JitMode::Off, ..Settings::default() }).unwrap();
    let body = || {
        let module = Module::of_native(&Probes::DEFINITION).unwrap();
        let script = Script(module.namespace().unwrap());
        script.eval(source);
        test(&script);
    };
    // SAFETY: nothing else knows of the instance.
    unsafe { runtime.enter(|| catch_unwind(AssertUnwindSafe(body))) }.unwrap_or_else(|failure| resume_unwind(failure));
}

/// The opcodes that run now where the code has this one.
fn forms_of(code: &Code, base: u8) -> Vec<u8> {
    let sites = instructions(code.units()).filter(|it| it.opcode.byte() == base);
    sites.map(|it| code.running_unit(it.offset).unwrap().opcode).collect()
}

/// What a call must leave as it found it.
fn thread_snapshot() -> (usize, i32, usize, usize) {
    let thread = thread();
    (
        thread.frame.get().addr(),
        thread.recursion_remaining.get(),
        thread.handled.get().addr(),
        thread.data_stack.top().addr(),
    )
}

const CALLS: &str = "
class Box:
    def __init__(self): pass
    def get(self, a, b=2, *, c=3): return a
    def __getitem__(self, key): return key
    def __add__(self, other): return other
    size = property(lambda self: 1)
def leaf(a): return a
box = Box()
def calls(rounds):
    for _ in rounds:
        leaf(None); box.get(1); box.get(1, c=4); box[0]; box + 1; box.size; len(())
rounds = (None,) * 1000
calls(rounds)
";

#[test]
fn f3_frames_leave_the_data_stack_last_in_first_out() {
    with_script("def down(n): return n and down(n - 1)\ndown(1)", |script| {
        let before = thread_snapshot();
        script.eval("down(900)");
        assert_eq!(thread_snapshot(), before);
    });
    // The contract is one that only `unsafe` code can take on, and the result is no reference.
    let _: unsafe fn(&crate::object::ThreadState, slot::Slot, &Code, usize) -> std::ptr::NonNull<Frame> =
        Frame::new_on_datastack;
}

#[test]
fn f4_calls_allocate_nothing() {
    with_script(CALLS, |script| {
        let (calls, rounds) = (script.eval("calls"), script.eval("rounds"));
        let before = ALLOCATIONS.get();
        calls.call(&[&rounds]).unwrap();
        assert_eq!(ALLOCATIONS.get() - before, 1, "the loop's iterator is all");
    });
}

#[test]
fn f5_nothing_is_handed_over_beside_the_registers() {
    assert_eq!(size_of::<Machine<'_>>(), 4 * size_of::<usize>());
}

#[test]
fn f6_every_kind_of_callee_gets_a_frame_inside_the_loop() {
    with_script(CALLS, |script| {
        let code = script.code("calls");
        assert_eq!(forms_of(&code, op::BINARY_OP), [quick::SUBSCRIPT_PYTHON, quick::OPERATOR_PYTHON]);
        assert_eq!(forms_of(&code, op::CALL)[..2], [quick::CALL_PYTHON; 2]);
        assert!(forms_of(&code, op::LOAD_ATTR).contains(&quick::LOAD_ATTR_PROPERTY));
    });
}

#[test]
fn f8_a_frame_too_large_is_an_exception() {
    with_script("def f(): pass", |script| {
        let code =
            Code::new(CodeParts { stack_size: i32::MAX as u32, is_trusted: true, ..script.code("f").parts() }).unwrap();
        assert!(code.prepare().unwrap_err().take().has_type(exc::OverflowError));
    });
}

const NESTED: &str = "
def generate(fault):
    try: raise KeyError
    except KeyError: yield fault()
def down(n, fault): return down(n - 1, fault) if n else [x for x in generate(fault)]
def start(fault): return list(map(down, [500], [fault]))
";

#[test]
fn f9_an_exception_or_a_panic_restores_the_thread() {
    for (fault, is_panic) in [("lambda: 1 / 0", false), ("panic", true)] {
        with_script(NESTED, |script| {
            let (start, fault) = (script.eval("start"), script.eval(fault));
            let before = thread_snapshot();
            boundary::contain(|| start.call(&[&fault])).unwrap_err().clear();
            assert_eq!(thread_snapshot(), before);
            assert!(thread().handled_exception().is_none());
            assert_eq!(thread().pending() & Pending::STOP != 0, is_panic);
        });
    }
}

#[test]
fn m1_specialization_stays_off_through_quickening() {
    with_script("def on(a): return a + a\ndef off(a): return a + a", |script| {
        script.code("off").executable.turn_specialization_off();
        script.eval("for n in range(100): on(n), off(n)");
        assert_eq!(forms_of(&script.code("on"), op::BINARY_OP), [quick::ADD_INT]);
        assert_eq!(forms_of(&script.code("off"), op::BINARY_OP), [op::BINARY_OP]);
    });
}

#[test]
fn a_disabled_event_leaves_its_instruction_at_full_speed() {
    let source = "
from sys import monitoring
def add(a):
    return a + a
monitoring.use_tool_id(1, 'coverage')
monitoring.register_callback(1, monitoring.events.INSTRUCTION, lambda *place: monitoring.DISABLE)
monitoring.set_local_events(1, add.__code__, monitoring.events.INSTRUCTION)
";
    with_script(source, |script| {
        assert_eq!(forms_of(&script.code("add"), op::BINARY_OP), [op::CACHE]);
        script.eval("for n in range(100): add(n)");
        assert_eq!(forms_of(&script.code("add"), op::BINARY_OP), [quick::ADD_INT]);
    });
}

#[test]
fn s2_safe_readers_check_their_bounds() {
    with_script("def f(a): return a.b + 1\ntry: f(0)\nexcept AttributeError: pass", |script| {
        let code = script.code("f");
        let units = code.units();
        assert!(code.running_unit(units.len() - 1).is_some() && code.running_unit(units.len()).is_none());
        assert!((0..units.len()).all(|end| instructions(&units[..end]).all(|it| it.offset < end)));
        assert_eq!(code.position_at(usize::MAX).line, -1);
    });
}

#[test]
fn s4_a_rewritten_instruction_always_has_its_cache() {
    let source = "
import sys, threading
sys.setswitchinterval(1e-6)
def read(it): return it.a + it.b
def work(names):
    it = type('Shape', (), {'__slots__': names})()
    it.a, it.b = 1, 2
    totals.append(sum(read(it) for _ in range(2000)))
totals, threads = [], [threading.Thread(target=work, args=[names]) for names in ('a b'.split(), 'A B a b'.split())]
for thread in threads: thread.start()
for thread in threads: thread.join()
";
    with_script(source, |script| {
        assert!(script.eval("totals == [6000] * 2").is_true().unwrap());
        let is_rewritten = |form| form != op::LOAD_ATTR && base_of(form) == op::LOAD_ATTR;
        assert!(forms_of(&script.code("read"), op::LOAD_ATTR).into_iter().all(is_rewritten));
    });
}
