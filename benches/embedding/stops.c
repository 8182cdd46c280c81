// Measures the time from an interrupt to the call's return, for each of the conformance suite's endless scripts.
//
//   PROGRAM [PREFIX]     prints the worst of several stops for each script, and fails if one is past the bar
//
// Beside the wall clock stands the calling thread's CPU time, which a busy machine does not lengthen.

#include <pthread.h>
#include <rvm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../../capi-tests/cases/endless.h"

// In milliseconds of processor time.
enum { BAR = 10 };
// In milliseconds after the call begins, so that the stops find the work in different phases.
enum { FIRST_DELAY = 20, DELAY_STEP = 25, LAST_DELAY = 470 };

typedef struct times {
    double wall, processor;
} times;

static rvm_remote *remote;
static clockid_t callers_clock;
static times at_interrupt;

static double milliseconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static times now(void) { return (times){milliseconds(CLOCK_MONOTONIC), milliseconds(callers_clock)}; }

static times worse(times a, times b) {
    return (times){a.wall > b.wall ? a.wall : b.wall, a.processor > b.processor ? a.processor : b.processor};
}

static void *interrupt_later(void *delay) {
    usleep(*(const int *)delay * 1000);
    at_interrupt = now();
    rvm_remote_interrupt(remote);
    return NULL;
}

static void expect(rvm_vm *vm, rvm_status given, rvm_status expected) {
    if (given != expected) {
        fprintf(stderr, "the status is %d\n%s\n", (int)given, rvm_error_text(vm));
        exit(2);
    }
}

static times time_stop(const endless_script *script, const int *delay) {
    rvm_vm *vm;
    rvm_value work;
    pthread_t interrupter;
    expect(NULL, rvm_new(NULL, &vm), RVM_OK);
    expect(vm, rvm_remote_new(vm, &remote), RVM_OK);
    expect(vm, rvm_str_new(vm, script->work, RVM_NUL_TERMINATED, &work), RVM_OK);
    expect(vm, rvm_set_global(vm, "work", &work), RVM_OK);
    expect(vm, rvm_eval(vm, script->setup, RVM_NUL_TERMINATED, NULL, NULL), RVM_OK);

    if (pthread_create(&interrupter, NULL, interrupt_later, (void *)delay) != 0) exit(2);
    rvm_status status = rvm_eval(vm, "while True: exec(work)", RVM_NUL_TERMINATED, NULL, NULL);
    times at_return = now();
    expect(vm, status, RVM_INTERRUPTED);
    pthread_join(interrupter, NULL);

    // Some scripts leave endless finalizers.
    rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, 100);
    expect(NULL, rvm_free(vm), RVM_OK);
    rvm_remote_free(remote);
    return (times){at_return.wall - at_interrupt.wall, at_return.processor - at_interrupt.processor};
}

int main(int argc, char **argv) {
    const char *prefix = argc > 1 ? argv[1] : "";
    times worst_of_all = {0};
    pthread_getcpuclockid(pthread_self(), &callers_clock);
    printf("%-32s%10s%10s\n", "From a stop to the return (ms)", "wall", "CPU");
    for (size_t index = 0; index < sizeof endless_scripts / sizeof *endless_scripts; index++) {
        const endless_script *script = &endless_scripts[index];
        if (strncmp(script->name, prefix, strlen(prefix)) != 0) continue;
        times worst = {0};
        for (int delay = FIRST_DELAY; delay <= LAST_DELAY; delay += DELAY_STEP) {
            worst = worse(worst, time_stop(script, &delay));
        }
        printf("%-32s%10.1f%10.1f\n", script->name, worst.wall, worst.processor);
        fflush(stdout);
        worst_of_all = worse(worst_of_all, worst);
    }
    printf("%-32s%10.1f%10.1f\n", "The worst", worst_of_all.wall, worst_of_all.processor);
    return worst_of_all.processor > BAR;
}
