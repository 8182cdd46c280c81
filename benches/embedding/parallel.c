// Measures how many times the work of one instance two do, on two threads, for scripts that use what a process shares:
// the supply of pages, built-in types, `malloc`, and the thread that keeps time limits.
//
// Beside the wall clock's ratio stands that of CPU time, which shows shared cache lines even on a busy machine, and
// that of two processes, which is as much as the machine gives. These have no bar: the harness's `parallel` has.

#include <pthread.h>
#include <rvm.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 15 };

static const char *const scripts[][2] = {
    {"Arithmetic", "sum(n * n % 7 for n in range(3_000_000))"},
    {"Growing and freeing", "for _ in range(15): [(n, str(n)) for n in range(50_000)]"},
    {"A large heap", "[(n, str(n)) for n in range(700_000)]"},
    {"Classes", "for _ in range(20_000): type('A', (dict,), {})().get"},
    {"Exceptions", "for _ in range(200_000):\n    try: int('x')\n    except ValueError: pass"},
    {"Compiling", "for _ in range(10_000): eval('[a + 1 for a in (1, 2)]')"},
};

static void *work(void *source) {
    rvm_vm *vm;
    if (rvm_new(NULL, &vm) || rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, 1000000) ||
        rvm_eval(vm, source, RVM_NUL_TERMINATED, NULL, NULL) || rvm_free(vm)) {
        exit(2);
    }
    return NULL;
}

static double seconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

typedef struct times {
    double wall, processor;
} times;

static void keep_best(times *best, int count, const char *source) {
    pthread_t threads[2];
    times before = {seconds(CLOCK_MONOTONIC), seconds(CLOCK_PROCESS_CPUTIME_ID)};
    for (int at = 0; at < count; at++) {
        if (pthread_create(&threads[at], NULL, work, (void *)source) != 0) exit(2);
    }
    for (int at = 0; at < count; at++) pthread_join(threads[at], NULL);
    times taken = {seconds(CLOCK_MONOTONIC) - before.wall, seconds(CLOCK_PROCESS_CPUTIME_ID) - before.processor};
    taken.processor /= count;
    if (taken.wall < best->wall) best->wall = taken.wall;
    if (taken.processor < best->processor) best->processor = taken.processor;
}

// A child of `fork` has to copy the pages that it writes, so both sides of this ratio are children.
static void keep_best_of_processes(double *best, int count, const char *source) {
    double before = seconds(CLOCK_MONOTONIC);
    for (int at = 0; at < count; at++) {
        pid_t child = fork();
        if (child < 0) exit(2);
        if (child == 0) _exit(work((void *)source) != NULL);
    }
    for (int status; wait(&status) > 0;) {
        if (status != 0) exit(2);
    }
    double taken = seconds(CLOCK_MONOTONIC) - before;
    if (taken < *best) *best = taken;
}

int main(void) {
    printf("%-32s%10s%10s%10s\n", "Two threads against one", "wall", "CPU", "processes");
    for (size_t index = 0; index < sizeof scripts / sizeof *scripts; index++) {
        times one = {1e9, 1e9}, two = one;
        double one_process = 1e9, two_processes = 1e9;
        for (int round = 0; round < ROUNDS; round++) {
            keep_best(&one, 1, scripts[index][1]);
            keep_best(&two, 2, scripts[index][1]);
            keep_best_of_processes(&one_process, 1, scripts[index][1]);
            keep_best_of_processes(&two_processes, 2, scripts[index][1]);
        }
        printf("%-32s%10.2f%10.2f%10.2f\n", scripts[index][0], 2 * one.wall / two.wall,
               2 * one.processor / two.processor, 2 * one_process / two_processes);
        fflush(stdout);
    }
    return 0;
}
