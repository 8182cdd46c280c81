// Measures what it costs to embed a runtime. The file that includes this defines the functions that are declared below.
//
//   PROGRAM GROUP COUNT     prints that group's figure
//
// Times are CPU time, but for that of threads.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: failed\n", __FILE__, __LINE__), exit(1)))

typedef struct instance instance;

// Makes an instance, and evaluates `1 + 2` in it.
static instance *start(void);
static void finish(instance *);
// The host calls the script's `add(i, 1000)`, for each `i` up to `count`.
static void call_script(instance *, long count);
// A loop in the script does the same with the host's `add`.
static void call_host(instance *, long count);

enum { ROUNDS = 7 };

static double nanoseconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static double resident_kibibytes(void) {
    long size, resident;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%ld %ld", &size, &resident) == 2);
    fclose(file);
    return resident * (sysconf(_SC_PAGESIZE) / 1024.0);
}

// The time of one step, in the fastest of several rounds of `count`.
static double fastest(void (*steps)(instance *, long), instance *subject, long count, clockid_t clock) {
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double before = nanoseconds(clock);
        steps(subject, count);
        double each = (nanoseconds(clock) - before) / count;
        if (round == 0 || each < best) best = each;
    }
    return best;
}

static void cycles(instance *unused, long count) {
    (void)unused;
    while (count--) finish(start());
}

static double cycle(long count) { return fastest(cycles, NULL, count, CLOCK_PROCESS_CPUTIME_ID) / 1e3; }

static double idle(long count) {
    start();
    double before = resident_kibibytes();
    for (long made = 0; made < count; made++) start();
    return (resident_kibibytes() - before) / count;
}

static double host_to_script(long count) { return fastest(call_script, start(), count, CLOCK_PROCESS_CPUTIME_ID); }

static double script_to_host(long count) { return fastest(call_host, start(), count, CLOCK_PROCESS_CPUTIME_ID); }

static void *work_alone(void *count) {
    instance *own = start();
    call_host(own, *(long *)count);
    finish(own);
    return NULL;
}

static void work_on_threads(int number, long count) {
    pthread_t threads[2];
    for (int index = 0; index < number; index++) CHECK(pthread_create(&threads[index], NULL, work_alone, &count) == 0);
    for (int index = 0; index < number; index++) pthread_join(threads[index], NULL);
}

static void one_thread(instance *unused, long count) { (void)unused, work_on_threads(1, count); }

static void two_threads(instance *unused, long count) { (void)unused, work_on_threads(2, count); }

// How many times the work of one instance two do, on two threads.
static double parallel(long count) {
    finish(start());
    return 2 * fastest(one_thread, NULL, count, CLOCK_MONOTONIC) / fastest(two_threads, NULL, count, CLOCK_MONOTONIC);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        double (*measure)(long);
    } groups[] = {{"cycle", cycle},
                  {"idle", idle},
                  {"host_to_script", host_to_script},
                  {"script_to_host", script_to_host},
                  {"parallel", parallel}};
    for (size_t index = 0; argc == 3 && index < sizeof groups / sizeof *groups; index++) {
        if (strcmp(argv[1], groups[index].name) == 0 && atol(argv[2]) > 0) {
            printf("%f\n", groups[index].measure(atol(argv[2])));
            return 0;
        }
    }
    fprintf(stderr, "usage: %s GROUP COUNT\n", argv[0]);
    return 2;
}
