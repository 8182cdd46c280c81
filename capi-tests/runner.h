// What the runner and its reports share.

#ifndef RUNNER_H
#define RUNNER_H

#include "suite.h"

// A child's exit statuses. Passing is not 0, so that a library which calls exit(0) fails.
enum { FAILED = 1, PASSED = 42, SKIPPED = 43 };

typedef struct result {
    const test_case *test;
    int verdict;
    char reason[64];
    char *output;
    int64_t milliseconds;
} result;

// The option `jit` of the instances that `start` makes, or NULL.
extern const char *jit_mode;

void load_library(const char *path);

void tap_begin(size_t count);
void tap_result(size_t number, const result *);
void junit_report(const result *results, size_t count);

#endif
