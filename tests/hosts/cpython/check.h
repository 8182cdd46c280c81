// What the hosts that are written for CPython share. Each is given the folder of the test extensions.

#ifndef CHECK_H
#define CHECK_H

#include <Python.h>

#define CHECK(condition) check(!!(condition), #condition, __FILE__, __LINE__)
#define RUN(source) CHECK(PyRun_SimpleString(source) == 0)

static inline void check(int holds, const char *claim, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: expected %s\n", file, line, claim);
        exit(1);
    }
}

#endif
