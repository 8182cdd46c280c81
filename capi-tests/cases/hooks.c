// Hooks, and samples of other threads' stacks.

#include "../suite.h"

enum { ALL_EVENTS = RVM_EVENT_CALL | RVM_EVENT_RETURN | RVM_EVENT_LINE | RVM_EVENT_EXCEPTION };

#define HOOK(name)                                                                           \
    static rvm_status name(rvm_vm *vm, void *data MAYBE_UNUSED, uint32_t event MAYBE_UNUSED, \
                           const rvm_value *value MAYBE_UNUSED)

static char heard[1024];

// A line is its number, a call `f(`, a return `)value` and an exception `!value`.
HOOK(record) {
    rvm_frame frame = {.struct_size = sizeof frame};
    rvm_value shown;
    const char *text;
    CHECK_OK(vm, rvm_frame_info(vm, 0, &frame));
    CHECK(rvm_repr(vm, value, &shown) == RVM_OK && rvm_to_utf8(vm, &shown, &text, NULL) == RVM_OK);
    size_t used = strlen(heard), room = sizeof heard - used;
    if (event == RVM_EVENT_LINE) snprintf(heard + used, room, "%d ", (int)frame.line);
    if (event == RVM_EVENT_CALL) snprintf(heard + used, room, "%s( ", frame.function);
    if (event == RVM_EVENT_RETURN) snprintf(heard + used, room, ")%s ", text);
    if (event == RVM_EVENT_EXCEPTION) snprintf(heard + used, room, "!%s ", text);
    return run(vm, "'this has no events'");
}

#define CHECK_HEARD(expected) (check(!strcmp(heard, expected), expected, heard, __FILE__, __LINE__), *heard = 0)

static const char script[] = "def fail(): raise KeyError\n"
                             "def count(): yield 7\n"
                             "def main():\n"
                             "    try: fail()\n"
                             "    except KeyError: pass\n"
                             "    for n in count():\n"
                             "        pass\n"
                             "    for _ in 'ab': pass\n"
                             "    return n\n"
                             "main";

CASE(a_hook_hears_what_settrace_would) {
    rvm_value function = eval(vm, script);
    CHECK_OK(vm, rvm_set_hook(vm, ALL_EVENTS, record, NULL, NULL));
    CHECK_OK(vm, rvm_call(vm, &function, NULL, 0, NULL));
    CHECK_HEARD("main( 4 fail( 1 !KeyError() )None !KeyError() 5 6 count( 2 )7 7 6 count( )None 8 8 8 9 )7 ");
    CHECK_OK(vm, rvm_set_hook(vm, RVM_EVENT_CALL, record, NULL, NULL));
    CHECK_OK(vm, rvm_call(vm, &function, NULL, 0, NULL));
    CHECK_HEARD("main( fail( count( count( ");
    CHECK_OK(vm, rvm_set_hook(vm, 0, NULL, NULL, NULL));
    CHECK_OK(vm, rvm_call(vm, &function, NULL, 0, NULL));
    CHECK_HEARD("");
}

CALLBACK(attach) { return rvm_set_hook(vm, RVM_EVENT_LINE, record, NULL, NULL); }

CASE(a_hook_reaches_hot_running_frames_and_stays) {
    define(vm, "attach", "attach()", attach, NULL);
    CHECK_OK(vm, run(vm, "import sys\n"
                         "for n in range(5000):\n"
                         "    if n == 4999: attach()\n"
                         "sys.settrace(None)\n"
                         "hidden = sys.gettrace() is None"));
    CHECK_HEARD("2 4 5 ");
    CHECK_PYTHON(vm, "hidden");
}

static void call_main(void *vm) { CHECK_OK(vm, run(vm, "fail")); }

CASE(a_hook_hears_every_thread) {
    eval(vm, script);
    CHECK_OK(vm, rvm_set_hook(vm, RVM_EVENT_CALL, record, NULL, NULL));
    thread_join(thread_start(call_main, vm));
    CHECK_HEARD("<module>( ");
}

HOOK(end_loop) {
    rvm_value truth = rvm_bool(1);
    return ++*(int *)data == 50 ? rvm_frame_set_local(vm, 0, "done", &truth) : RVM_OK;
}

HOOK(refuse) { return rvm_raise(vm, "PermissionError", "not here"); }

CASE(a_hook_steers_the_frame) {
    int lines = 0;
    rvm_value spin = eval(vm, "def spin(done=False):\n    while not done: pass\nspin");
    CHECK_OK(vm, rvm_set_hook(vm, RVM_EVENT_LINE, end_loop, &lines, NULL));
    CHECK(rvm_call(vm, &spin, NULL, 0, NULL) == RVM_OK && lines == 50);
    CHECK_OK(vm, rvm_set_hook(vm, RVM_EVENT_LINE, refuse, NULL, NULL));
    CHECK_FAILS(vm, rvm_call(vm, &spin, NULL, 0, NULL), RVM_EXCEPTION, "while not done: pass\nPermissionError");
}

HOOK(detach) {
    CHECK_OK(vm, rvm_set_hook(vm, 0, NULL, NULL, NULL));
    CHECK(*(int *)data == 0);
    return RVM_OK;
}

BARE_CASE(a_hooks_data_is_freed_once) {
    rvm_vm *vm = start();
    int frees = 0;
    CHECK_OK(vm, rvm_set_hook(vm, ALL_EVENTS, detach, &frees, count_call));
    CHECK(run(vm, "1\n2") == RVM_OK && frees == 1);
    CHECK_FAILS(vm, rvm_set_hook(vm, 16, record, &frees, count_call), RVM_MISUSE, "unknown flags: 0x10");
    CHECK_FAILS(vm, rvm_set_hook(vm, RVM_EVENT_LINE, NULL, &frees, count_call), RVM_MISUSE, "hook is NULL");
    CHECK(rvm_set_hook(vm, RVM_EVENT_EXCEPTION, record, &frees, count_call) == RVM_OK && frees == 3);
    CHECK(rvm_free(vm) == RVM_OK && frees == 4);
}

static uint64_t worker;

static void work(void *vm) {
    rvm_value id = eval(vm, "import _thread; _thread.get_ident()");
    uint64_t own;
    CHECK(rvm_thread_id(vm, &own) == RVM_OK && rvm_to_uint(vm, &id, &worker) == RVM_OK && own == worker);
    CHECK_OK(vm, run(vm, "outer()"));
}

static rvm_status note(rvm_vm *vm MAYBE_UNUSED, void *data MAYBE_UNUSED, uint64_t id, size_t depth,
                       const rvm_frame *frame) {
    size_t used = strlen(heard);
    CHECK(id == worker && frame->struct_size >= sizeof *frame);
    snprintf(heard + used, sizeof heard - used, "%d:%s:%d ", (int)depth, frame->function, (int)frame->line);
    return data ? rvm_raise(vm, "EOFError", "enough") : RVM_OK;
}

CASE(a_busy_threads_stack_is_sampled) {
    uint64_t own;
    CHECK_OK(vm, run(vm, "state = 'new'\n"
                         "def inner():\n"
                         "    global state\n"
                         "    while state != 'done': state = 'busy' if state == 'new' else state\n"
                         "def outer(): inner()"));
    thread *busy = thread_start(work, vm);
    while (!is_true(eval(vm, "state == 'busy'"))) sleep_milliseconds(1);
    CHECK_OK(vm, rvm_sample(vm, 0, note, NULL));
    CHECK_HEARD("0:inner:4 1:outer:5 2:<module>:1 ");
    CHECK_FAILS(vm, rvm_sample(vm, worker, note, "fail"), RVM_EXCEPTION, "enough");
    CHECK_HEARD("0:inner:4 ");
    CHECK(rvm_thread_id(vm, &own) == RVM_OK && own != worker && rvm_sample(vm, own, note, NULL) == RVM_OK);
    CHECK_HEARD("");
    CHECK_FAILS(vm, rvm_sample(vm, 0, NULL, NULL), RVM_MISUSE, "sampler is NULL");
    CHECK_OK(vm, run(vm, "state = 'done'"));
    thread_join(busy);
}
