// Threads, interrupts, forks, and instances that come and go, all at once:  crowd LIBRARY SECONDS SCRIPT
//
// The time is divided into spells. Between two, every thread and instance ends, and the process is measured.

#include "load.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { SPELLS = 10, WARMING_SPELLS = 3, PATIENCE_SECONDS = 120 };

// The functions of the script. Each works out `mix` in some roundabout way.
static const char *const jobs[] = {
    "mix", "through_objects", "through_threads", "through_pipe", "through_socket", "through_libraries",
    "through_process_state", "through_fork", "through_program",
};
// The first few are safe to stop anywhere.
enum { STOPPABLE_JOBS = 2 };

static const char *script;
static atomic_bool is_over;
static atomic_uint next_seed;

static rvm_vm *_Atomic shared;
// An instance that is interrupted all the time, and is replaced now and then.
static rvm_remote *target;
static pthread_mutex_t target_lock = PTHREAD_MUTEX_INITIALIZER;

static atomic_long calls, instances, interrupts, timeouts, forks;

static rvm_vm *start(const char *source) {
    rvm_vm *vm;
    CHECK_OK(NULL, api->rvm_new(NULL, &vm));
    CHECK_OK(vm, run(vm, MIX_SOURCE));
    CHECK_OK(vm, run(vm, source));
    instances++;
    return vm;
}

static rvm_status do_job(rvm_vm *vm, size_t choices, unsigned *seed) {
    calls++;
    return call_mixer(vm, jobs[rand_r(seed) % choices], rand_r(seed), 1 + rand_r(seed) % 30000);
}

static void time_out(rvm_vm *vm, unsigned *seed) {
    CHECK_OK(vm, api->rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, 1 + rand_r(seed) % 5));
    CHECK_STATUS(vm, run(vm, "while True: mix(1, 1000)"), RVM_LIMIT);
    CHECK_OK(vm, api->rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, PATIENCE_SECONDS * 1000));
    timeouts++;
}

static void live_briefly(unsigned *seed) {
    rvm_vm *vm = start("");
    if (rand_r(seed) % 2) time_out(vm, seed);
    CHECK_OK(vm, do_job(vm, 1, seed));
    CHECK_OK(NULL, api->rvm_free(vm));
}

static void live_fully(unsigned *seed) {
    rvm_vm *vm = start(script);
    time_out(vm, seed);
    for (int left = rand_r(seed) % 20; left > 0; left--) CHECK_OK(vm, do_job(vm, COUNT(jobs), seed));
    CHECK_OK(vm, run(vm, "leave_a_mess()"));
    CHECK_OK(NULL, api->rvm_free(vm));
}

static void use_shared(unsigned *seed) { CHECK_OK(shared, do_job(shared, COUNT(jobs), seed)); }

static void live_with_interrupts(unsigned *seed) {
    rvm_vm *vm = start(script);
    rvm_remote *remote;
    CHECK_OK(vm, api->rvm_remote_new(vm, &remote));
    pthread_mutex_lock(&target_lock);
    api->rvm_remote_free(target);
    target = remote;
    pthread_mutex_unlock(&target_lock);
    for (int left = 20; left > 0; left--) {
        rvm_status status = do_job(vm, STOPPABLE_JOBS, seed);
        CHECK(status == RVM_OK || status == RVM_INTERRUPTED);
        CHECK_STATUS(vm, run(vm, rand_r(seed) % 2 ? "while True: mix(1, 1000)" : "wait_for_ever()"), RVM_INTERRUPTED);
        interrupts++;
    }
    CHECK_OK(NULL, api->rvm_free(vm));
}

static void interrupt(unsigned *seed) {
    nap(rand_r(seed) % 10000);
    pthread_mutex_lock(&target_lock);
    rvm_status status = target ? api->rvm_remote_interrupt(target) : RVM_OK;
    CHECK(status == RVM_OK || status == RVM_CLOSED);
    pthread_mutex_unlock(&target_lock);
}

// The child uses an instance that it inherits, and makes another.
static void fork_host(unsigned *seed) {
    rvm_vm *vm = start(script);
    time_out(vm, seed);
    for (int left = 10; left > 0; left--) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            alarm(PATIENCE_SECONDS / 2);
            time_out(vm, seed);
            CHECK_OK(vm, call_mixer(vm, "through_process_state", left, 30000));
            live_briefly(seed);
            _exit(0);
        }
        CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
        forks++;
    }
    CHECK_OK(NULL, api->rvm_free(vm));
}

// A host reads the environment whenever it likes.
static void read_environment(unsigned *seed) {
    for (int left = 100; left > 0; left--) CHECK(!getenv("RVM_LOAD_ABSENT"));
    nap(rand_r(seed) % 1000);
}

typedef struct role {
    void (*step)(unsigned *seed);
    pthread_t thread;
} role;

static atomic_bool needs_interrupts;

static void *play(void *argument) {
    role *own = argument;
    unsigned seed = ++next_seed;
    do own->step(&seed);
    while (own->step == interrupt ? needs_interrupts : !is_over);
    return NULL;
}

static void run_spell(long microseconds) {
    role roles[] = {
        {.step = interrupt},  {.step = live_with_interrupts}, {.step = live_briefly}, {.step = live_fully},
        {.step = use_shared}, {.step = use_shared},           {.step = fork_host},    {.step = read_environment},
    };
    is_over = false;
    needs_interrupts = true;
    alarm(microseconds / 1000000 + PATIENCE_SECONDS);
    shared = start(script);
    for (size_t at = 0; at < COUNT(roles); at++) CHECK(pthread_create(&roles[at].thread, NULL, play, &roles[at]) == 0);
    nap(microseconds);
    is_over = true;
    for (size_t at = COUNT(roles); at-- > 0;) {
        needs_interrupts = roles[at].step != interrupt;
        CHECK(pthread_join(roles[at].thread, NULL) == 0);
    }
    CHECK_OK(NULL, api->rvm_free(shared));
    api->rvm_remote_free(target);
    target = NULL;
}

// Makes all that a process makes once and keeps, such as the built-in types, the libraries' tables and spare pages.
static void warm_up(void) {
    rvm_vm *vm = start(script);
    for (size_t at = 0; at < COUNT(jobs); at++) CHECK_OK(vm, call_mixer(vm, jobs[at], 1, 30000));
    CHECK_OK(vm, run(vm, "pages = [bytes(400) for _ in range(60_000)]"));
    CHECK_OK(NULL, api->rvm_free(vm));
}

int main(int count, char **arguments) {
    CHECK(count == 4);
    open_library(arguments[1]);
    script = arguments[3];
    warm_up();
    footprint first = {0};
    for (int spell = 1; spell <= SPELLS; spell++) {
        run_spell(atol(arguments[2]) * 1000000 / SPELLS);
        footprint now = measure();
        show("calls", calls, now);
        if (spell <= WARMING_SPELLS) first = now;
        // The C library keeps stacks, and an arena for each thread of the busiest moment.
        check_growth(first, now, (footprint){.resident_kibibytes = 8192, .allocated_kibibytes = 256, .mappings = 64});
    }
    printf("%ld instances, %ld interrupts, %ld time limits, %ld forks by the host\n", instances, interrupts, timeouts,
           forks);
    return 0;
}
