// Fails each allocation of some work in turn, and stops it at each poll. It needs a build with `fault-injection`.
//
// The work runs once. At each point the process forks, and the child has the fault there. It must get the status for
// that or the right result, be able to do the work again, keep no block for it, and free the instance whole.

#define _GNU_SOURCE
#include "sweep.h"

#include <execinfo.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum { CHARGE, RESERVE_CHARGE, BEFORE_POLL, POLL } point;
void rvm_inject_faults(bool (*hook)(point));

// With `EXHAUSTION` every later allocation fails too, but for those that may pass a limit.
typedef enum { REFUSAL, EXHAUSTION, STOP } fault;
static const char *const FAULT_NAMES[] = {"refusal", "exhaustion", "stop"};

enum { SECONDS_ALLOWED = 120, WARM_UPS = 4, REPEATS = 3, MOST_VALUES = 128, MOST_REPORTS = 20 };
// In bytes. `malloc` rounds a block up by more or less, depending on what it is cut from.
enum { MALLOC_SLACK = 512 };

static struct {
    fault fault;
    bool is_hot, is_begun, is_armed, is_child;
    long stride, phase, passed, tried, failed, target;
    void *trace[48];
    int trace_depth;
} sweep;

static rvm_value values[MOST_VALUES];
static size_t value_count;
static long debts;

rvm_value *fresh(void) {
    EXPECT(value_count < MOST_VALUES);
    return &values[value_count++];
}

static void pay(void *data) {
    (void)data;
    debts--;
}

rvm_destructor owed(void) {
    debts++;
    return pay;
}

_Noreturn void fail(const char *what, const char *detail) {
    fprintf(stderr, "%s at point %ld: %s: %s\n", FAULT_NAMES[sweep.fault], sweep.target, what, detail);
    backtrace_symbols_fd(sweep.trace, sweep.trace_depth, STDERR_FILENO);
    _exit(1);
}

static void fail_on_signal(int number) { fail("a signal", strsignal(number)); }

static bool has_fault_at(point point) {
    if (point == BEFORE_POLL) return sweep.is_armed && sweep.fault == STOP;
    if (!sweep.is_armed || (point == POLL) != (sweep.fault == STOP)) return false;
    long number = sweep.passed++;
    if (sweep.is_child) {
        return number == sweep.target || (number > sweep.target && sweep.fault == EXHAUSTION && point == CHARGE);
    }
    if (number % sweep.stride != sweep.phase || sweep.failed >= MOST_REPORTS) return false;
    // rvm's own handlers for `fork` would wait for locks that this thread may hold. There is no other thread.
    // The C library's `_Fork` would give the thread a new id, and so take from it the recursive locks of SQLite.
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        sweep.is_child = true;
        sweep.target = number;
        sweep.trace_depth = backtrace(sweep.trace, sizeof sweep.trace / sizeof *sweep.trace);
        alarm(SECONDS_ALLOWED);
        return true;
    }
    int status = 1;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status)) fprintf(stderr, "point %ld: %s\n", number, strsignal(WTERMSIG(status)));
    sweep.tried++;
    sweep.failed += status != 0;
    return false;
}

static void arm(void) {
    sweep.passed = 0;
    sweep.is_armed = sweep.is_begun;
}

static void require(rvm_vm *vm, rvm_status status, const char *what) {
    if (status != RVM_OK) fail(what, rvm_error_text(vm));
}

// Disarms, and checks the status of work that may have had the fault.
static void judge(rvm_vm *vm, rvm_status status) {
    const char *text = rvm_error_text(vm);
    sweep.is_armed = false;
    bool is_for_memory = status == RVM_LIMIT || (status == RVM_EXCEPTION && strstr(text, "MemoryError"));
    if (sweep.is_child && (sweep.fault == STOP ? status == RVM_INTERRUPTED : is_for_memory)) return;
    if (status != RVM_OK) fail("another failure than the fault's", text);
}

static void release_values(rvm_vm *vm) {
    while (value_count > 0) rvm_release(vm, &values[--value_count]);
}

static void run(rvm_vm *vm, scenario work, const char *argument) {
    judge(vm, work(vm, argument));
    release_values(vm);
}

static int64_t count_blocks(rvm_vm *vm) {
    rvm_value count;
    const char *source = "import gc, sys\nsys._clear_internal_caches()\ngc.collect(), gc.collect()\nsys.getallocatedblocks()";
    require(vm, rvm_eval(vm, source, RVM_NUL_TERMINATED, NULL, &count), "counting");
    return count.as.i;
}

static rvm_status start(rvm_vm **vm) {
    rvm_config *config;
    TRY(rvm_config_new(&config));
    // There must be no other thread. Compiled code does not run while polls are heard of: its own are exits.
    require(NULL, rvm_config_set(config, "jit", sweep.is_hot && sweep.fault != STOP ? "stress" : "0"), "configuring");
    provide_services(config);
    rvm_status status = rvm_new(config, vm);
    rvm_config_free(config);
    return status;
}

static size_t malloc_used(void) {
    struct mallinfo2 usage = mallinfo2();
    return usage.uordblks + usage.hblkhd;
}

static void finish(rvm_vm *vm) {
    require(NULL, rvm_free(vm), "freeing");
    sweep.is_armed = false;
    if (debts != 0) fail("a leak", "a free_data was not called once");
}

// The whole life of an instance, which imports what it needs on the way.
static void live(scenario work, const char *argument) {
    rvm_vm *vm;
    arm();
    rvm_status status = start(&vm);
    if (status == RVM_OK) status = define_everything(vm, NULL);
    bool is_defined = status == RVM_OK;
    judge(vm, is_defined ? work(vm, argument) : status);
    release_values(vm);
    if (sweep.is_child && is_defined) {
        require(vm, work(vm, argument), "the work, afterwards");
        release_values(vm);
    }
    sweep.is_armed = sweep.is_begun && !sweep.is_child;
    finish(vm);
}

// Work that the instance has done before, so that it should keep nothing more. A fault can fill a cache, but only once.
static void repeat(scenario work, const char *argument) {
    rvm_vm *vm;
    require(NULL, start(&vm), "starting");
    run(vm, define_everything, NULL);
    for (int turn = 0; turn < WARM_UPS; turn++) run(vm, work, argument);
    int64_t before = count_blocks(vm);
    for (int turn = 0;; turn++) {
        if (turn == 0 || sweep.is_child) arm();
        run(vm, work, argument);
        int64_t after = count_blocks(vm);
        if (after <= before) break;
        if (turn == REPEATS) fail("a leak", "the instance keeps more blocks each time");
        before = after;
    }
    require(vm, work(vm, argument), "the work, afterwards");
    release_values(vm);
    finish(vm);
}

// Work on each native module, in an instance that has yet to import it. What they import in Python is there already.
static void try_each_module(scenario work, const char *unused) {
    (void)unused;
    const char *source = "import collections.abc, numbers, sys\nsys.builtin_module_names";
    sweep.passed = 0;
    for (size_t index = 0, count = 1; index < count && !(sweep.is_child && sweep.passed > sweep.target); index++) {
        rvm_vm *vm;
        rvm_value names, name, position = rvm_int((int64_t)index);
        const char *text;
        require(NULL, start(&vm), "starting");
        require(vm, rvm_eval(vm, source, RVM_NUL_TERMINATED, NULL, &names), "preparing");
        EXPECT(!rvm_length(vm, &names, &count) && !rvm_get_item(vm, &names, &position, &name));
        EXPECT(!rvm_to_utf8(vm, &name, &text, NULL));
        sweep.is_armed = sweep.is_begun;
        run(vm, work, text);
        require(vm, work(vm, text), "the work, afterwards");
        release_values(vm);
        finish(vm);
    }
}

static rvm_status run_script(rvm_vm *vm, const char *source) {
    rvm_value *globals = fresh();
    TRY(rvm_dict_new(vm, NULL, NULL, 0, globals));
    rvm_eval_options options = {.struct_size = sizeof options, .filename = "script.py", .globals = globals};
    return rvm_eval(vm, source, RVM_NUL_TERMINATED, &options, NULL);
}

static bool sweep_over(const char *name, scenario work, const char *argument, void (*pass)(scenario, const char *)) {
    // The process keeps the built-in types that an instance has needed, and a fault may need others.
    sweep.is_begun = false;
    pass(work, argument);
    sweep.is_begun = true;
    long failed = 0;
    for (sweep.fault = REFUSAL; sweep.fault <= STOP; sweep.fault++) {
        sweep.tried = sweep.failed = 0;
        for (int turn = 0;; turn++) {
            size_t before = malloc_used();
            pass(work, argument);
            if (!sweep.is_child || malloc_used() <= before + MALLOC_SLACK) break;
            if (turn == REPEATS) fail("a leak", "each instance leaves memory from malloc");
        }
        if (sweep.is_child) _exit(0);
        printf("%-28s %-10s %7ld points, %7ld tried, %2ld failed\n", name, FAULT_NAMES[sweep.fault], sweep.passed,
               sweep.tried, sweep.failed);
        fflush(stdout);
        // With no point at all, the hook is not being called.
        failed += sweep.failed + (sweep.fault != STOP && sweep.passed == 0);
    }
    sweep.fault = REFUSAL;
    return failed == 0;
}

static char *read_script(const char *path) {
    char *source = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&source, &capacity, '\0', file) < 0) fail("no such scenario or script", path);
    fclose(file);
    return source;
}

static const struct {
    const char *name;
    scenario work;
} SCENARIOS[] = {
    {"values", use_values}, {"containers", use_containers}, {"host_objects", use_host_objects}, {"code", use_code},
    {"frames", use_frames}, {"errors", use_errors},         {"coroutines", use_coroutines},
};

static bool sweep_named(const char *name) {
    sweep.is_hot = strstr(name, "/hot/");
    if (strcmp(name, "life") == 0) return sweep_over(name, use_services, NULL, live);
    if (strcmp(name, "imports") == 0) return sweep_over(name, import_module, NULL, try_each_module);
    for (size_t index = 0; index < sizeof SCENARIOS / sizeof *SCENARIOS; index++) {
        if (strcmp(name, SCENARIOS[index].name) == 0) return sweep_over(name, SCENARIOS[index].work, NULL, repeat);
    }
    char *source = read_script(name);
    bool has_passed = sweep_over(basename(name), run_script, source, repeat);
    free(source);
    return has_passed;
}

// Most children would have to, and would then go round again to tell that from a leak.
static void make_common_types(void) {
    rvm_vm *vm;
    require(NULL, start(&vm), "starting");
    require(vm, rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, 64 << 20), "limiting");
    const char *source = "def ready(kind):\n for other in type.__subclasses__(kind): dir(other), ready(other)\n"
                         "ready(object)\nbytes(1 << 30)";
    EXPECT(rvm_eval(vm, source, RVM_NUL_TERMINATED, NULL, NULL) == RVM_LIMIT && *rvm_error_text(vm));
    finish(vm);
}

int main(int count, char **arguments) {
    if (count < 4 || (sweep.stride = atol(arguments[1])) < 1) {
        fputs("usage: sweep STRIDE SEED SCENARIO...\n", stderr);
        return 2;
    }
    sweep.phase = labs(atol(arguments[2])) % sweep.stride;
    // The first trace loads a library.
    backtrace(sweep.trace, 1);
    int signals[] = {SIGSEGV, SIGABRT, SIGILL, SIGALRM};
    for (size_t index = 0; index < sizeof signals / sizeof *signals; index++) signal(signals[index], fail_on_signal);
    make_common_types();
    rvm_inject_faults(has_fault_at);
    bool have_passed = true;
    for (int index = 3; index < count; index++) have_passed &= sweep_named(arguments[index]);
    return !have_passed;
}
