// What the hosts of tools/load share: opening the library, checks, and watching that the process stays flat.

#ifndef LOAD_H
#define LOAD_H

#define _GNU_SOURCE
#define RVM_NO_PROTOTYPES

#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <rvm.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// Other threads are running, so a failure skips the exit handlers.
#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, "", __FILE__, __LINE__))
#define CHECK_STATUS(vm, call, status) \
    ((call) == (status) ? (void)0 : fail(#call " to give " #status, api->rvm_error_text(vm), __FILE__, __LINE__))
#define CHECK_OK(vm, call) CHECK_STATUS(vm, call, RVM_OK)

static const rvm_api *api;

static inline _Noreturn void fail(const char *claim, const char *detail, const char *file, int line) {
    dprintf(STDERR_FILENO, "%s:%d: expected %s\n%s\n", file, line, claim, detail ? detail : "");
    _exit(1);
}

static inline void *open_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) fail("the library to open", dlerror(), __FILE__, __LINE__);
    api = ((const rvm_api *(*)(uint32_t))dlsym(library, "rvm_get_api"))(RVM_API_VERSION);
    CHECK(api);
    return library;
}

static inline void nap(long microseconds) {
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
}

static inline rvm_status run(rvm_vm *vm, const char *source) {
    return api->rvm_eval(vm, source, RVM_NUL_TERMINATED, NULL, NULL);
}

// A loop that gets hot enough to be compiled, and the same in C.
#define MIX_SOURCE                                      \
    "def mix(value, count):\n"                          \
    "    for step in range(count):\n"                   \
    "        value = (value * 31 + step) % 1_000_003\n" \
    "    return value\n"

static inline int64_t mix(int64_t value, int64_t count) {
    for (int64_t step = 0; step < count; step++) value = (value * 31 + step) % 1000003;
    return value;
}

// Calls a global function that must give what `mix` does, unless it is stopped.
static inline rvm_status call_mixer(rvm_vm *vm, const char *name, int64_t value, int64_t count) {
    rvm_value function, result, args[] = {rvm_int(value), rvm_int(count)};
    rvm_status status = api->rvm_get_global(vm, name, &function);
    if (status != RVM_OK) return status;
    status = api->rvm_call(vm, &function, args, 2, &result);
    CHECK(status != RVM_OK || (result.kind == RVM_INT && result.as.i == mix(value, count)));
    api->rvm_release(vm, &function);
    return status;
}

typedef struct footprint {
    long resident_kibibytes, allocated_kibibytes, mappings, descriptors, threads;
} footprint;

static inline long count_entries(const char *path) {
    long count = 0;
    DIR *folder = opendir(path);
    CHECK(folder);
    for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

// Measures a process in which no instance is left. rvm's helper threads have some seconds to end.
static inline footprint measure(void) {
    footprint found = {0};
    for (int tries = 0; tries < 10000 && (found.threads = count_entries("/proc/self/task")) > 1; tries++) nap(1000);
    malloc_trim(0);
    found.allocated_kibibytes = (mallinfo2().uordblks + mallinfo2().hblkhd) / 1024;
    found.descriptors = count_entries("/proc/self/fd");
    FILE *sizes = fopen("/proc/self/status", "r"), *maps = fopen("/proc/self/maps", "r");
    CHECK(sizes && maps);
    // The pages of the library's own file come and go with what has been run.
    for (char line[256]; fgets(line, sizeof line, sizes);) sscanf(line, "RssAnon: %ld", &found.resident_kibibytes);
    for (int next; (next = getc(maps)) != EOF;) found.mappings += next == '\n';
    fclose(sizes), fclose(maps);
    return found;
}

static inline void show(const char *unit, long progress, footprint now) {
    printf("%8ld %s: %6ld KiB resident, %5ld KiB allocated, %4ld mappings, %ld descriptors, %ld threads\n", progress,
           unit, now.resident_kibibytes, now.allocated_kibibytes, now.mappings, now.descriptors, now.threads);
    fflush(stdout);
}

static inline void check_growth(footprint first, footprint now, footprint allowed) {
    CHECK(now.resident_kibibytes - first.resident_kibibytes <= allowed.resident_kibibytes);
    CHECK(now.allocated_kibibytes - first.allocated_kibibytes <= allowed.allocated_kibibytes);
    CHECK(now.mappings - first.mappings <= allowed.mappings);
    CHECK(now.descriptors == first.descriptors);
    CHECK(now.threads == 1);
}

#endif
