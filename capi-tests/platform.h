// All that the suite needs from the system, for POSIX and for Windows.

#ifndef PLATFORM_H
#define PLATFORM_H

#include <stdbool.h>
#include <stdint.h>

// Defines a function that runs before `main`.
#define BEFORE_MAIN(name) __attribute__((constructor)) static void name(void)
#define MAYBE_UNUSED __attribute__((unused))

typedef void (*any_function)(void);

// Ends the process with a message if the library cannot be opened.
void *library_open(const char *path);
void library_close(void *library);
any_function library_find(void *library, const char *name);

typedef struct thread thread;
thread *thread_start(void (*work)(void *), void *argument);
void thread_join(thread *);

void sleep_milliseconds(int milliseconds);
// Since some moment in the past. The clock never goes back.
int64_t now_milliseconds(void);

void set_environment(const char *name, const char *value);

typedef struct ending {
    enum { EXITED, CRASHED, TIMED_OUT } how;
    // The exit status, or the signal or exception that ended the process.
    unsigned long code;
    // What it wrote to both streams. The caller frees it.
    char *output;
} ending;

// Runs this program again, with `--child name` after its own arguments.
ending run_child(char **own_arguments, const char *name, int seconds_allowed);

#endif
