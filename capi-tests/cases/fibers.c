// Calls from stacks that the host has made. Windows makes its fibers' stacks itself.

#define _GNU_SOURCE

#include "../suite.h"

#ifdef __linux__

#include <sys/mman.h>
#include <ucontext.h>

// An unoptimized build needs this much to import.
enum { AMPLE = 8 << 20 };

static rvm_vm *subject;
static ucontext_t outside, fiber;

static void run_on_stack(void (*work)(void), size_t size, bool is_declared) {
    enum { GUARD = 1 << 20 };
    char *guard = mmap(NULL, GUARD + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *stack = guard + GUARD;
    CHECK(guard != MAP_FAILED && mprotect(stack, size, PROT_READ | PROT_WRITE) == 0);
    CHECK(getcontext(&fiber) == 0);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    fiber.uc_link = &outside;
    makecontext(&fiber, work, 0);
    if (is_declared) CHECK_OK(NULL, rvm_stack_declare(stack, size));
    CHECK(swapcontext(&outside, &fiber) == 0);
    if (is_declared) CHECK_OK(NULL, rvm_stack_forget(stack));
    munmap(guard, GUARD + size);
}

static void work_and_recurse(void) {
    CHECK_PYTHON(subject, "import json\njson.loads('[1]') == [1]");
    CHECK_FAILS(subject, run(subject, "json.loads('[' * 1_000_000)"), RVM_EXCEPTION, "RecursionError");
}

CASE(a_declared_stack_works) {
    subject = vm;
    run_on_stack(work_and_recurse, AMPLE, true);
}

CALLBACK(switch_stacks) {
    run_on_stack(work_and_recurse, AMPLE, true);
    return RVM_OK;
}

CASE(a_callback_may_switch_stacks) {
    define(subject = vm, "switch", "switch()", switch_stacks, NULL);
    CHECK_PYTHON(vm, "switch()\nlen(repr(json.loads('[' * 200 + ']' * 200))) == 400");
}

static void be_unknown(void) { CHECK_FAILS(subject, run(subject, "1"), RVM_MISUSE, "rvm_stack_declare"); }

static void be_small(void) {
    rvm_vm *vm;
    CHECK_FAILS(subject, run(subject, "1"), RVM_MISUSE, "too small");
    CHECK_FAILS(NULL, rvm_new(NULL, &vm), RVM_MISUSE, "too small");
}

CASE(an_unknown_or_small_stack_is_refused) {
    subject = vm;
    run_on_stack(be_unknown, 1 << 20, false);
    run_on_stack(be_small, 48 << 10, true);
}

static rvm_value execute, statement;
static rvm_status outcome;

static void execute_statement(void) { outcome = rvm_call(subject, &execute, &statement, 1, NULL); }

CASE(sqlite_keeps_within_a_small_stack) {
    require_modules(subject = vm, "_sqlite3");
    CHECK_OK(vm, run(vm, "import sqlite3\n"
                         "db = sqlite3.connect(':memory:', cached_statements=0)\n"
                         "db.executescript('''pragma recursive_triggers = 1; create table t(n);\n"
                         "    create trigger more after insert on t begin insert into t values (1); end''')\n"
                         "deep = ['select n' + ' + n' * 990 + ' from t', 'select 1' + ' union select 1' * 490,\n"
                         "        'select ' + '(select ' * 400 + '1' + ')' * 400, 'insert into t values (1)',\n"
                         "        f\"select json('{'[' * 990}{']' * 990}')\",\n"
                         "        f\"select '{'a' * 20000}' like '{'%a' * 20000}'\",\n"
                         "        'with c0 as (select 1)'\n"
                         "        + ''.join(f', c{n + 1} as (select * from c{n})' for n in range(5000))\n"
                         "        + ' select * from c5000']"));
    execute = eval(vm, "db.execute");
    while ((statement = eval(vm, "deep.pop() if deep else None")).kind != RVM_NONE) {
        for (size_t size = 192 << 10; size <= 4 << 20; size += size / 8) {
            run_on_stack(execute_statement, size, true);
            CHECK(outcome == RVM_OK || outcome == RVM_EXCEPTION);
        }
    }
    statement = eval(vm, "'select 1'");
    // An unoptimized build asks for three times the room that a release does.
    run_on_stack(execute_statement, 768 << 10, true);
    CHECK_OK(vm, outcome);
    CHECK_OK(vm, run(vm, "db.close()"));
}

#endif
