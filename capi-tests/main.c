// The runner. Each case gets a child process, so that a crash or a hang is one failure in a whole report.

#include "runner.h"

static const char usage[] = "usage: rvm-conformance [--junit] [--timeout SECONDS] [--jit MODE] LIBRARY [FILTER...]\n"
                            "       rvm-conformance --list [FILTER...]\n"
                            "Runs the cases whose names contain any FILTER, or all, and writes TAP or JUnit XML.\n";

// The name of the child that only opens the library.
static const char probe[] = "probe";

// In the order of their names.
static test_case *cases;

void add_case(test_case *test, const char *file, const char *name) {
    for (const char *at = file; *at; at++) {
        if (*at == '/' || *at == '\\') file = at + 1;
    }
    snprintf(test->name, sizeof test->name, "%.*s.%s", (int)strcspn(file, "."), file, name);
    test_case **place = &cases;
    while (*place && strcmp((*place)->name, test->name) < 0) place = &(*place)->next;
    test->next = *place;
    *place = test;
}

typedef struct options {
    bool lists, writes_junit;
    int seconds_allowed;
    const char *child;
    // The library, unless this is a listing, and then the filters. A null ends them.
    char **words;
} options;

static _Noreturn void refuse(const char *complaint, const char *word) {
    fprintf(stderr, "rvm-conformance: %s%s\n%s", complaint, word, usage);
    exit(2);
}

static options parse(int count, char **arguments) {
    static char **words;
    options chosen = {.seconds_allowed = 300, .words = words = calloc(count, sizeof *words)};
    for (int at = 1, found = 0; at < count; at++) {
        const char *word = arguments[at];
        if (!strcmp(word, "--help")) {
            fputs(usage, stdout);
            exit(0);
        } else if (!strcmp(word, "--list")) {
            chosen.lists = true;
        } else if (!strcmp(word, "--junit")) {
            chosen.writes_junit = true;
        } else if (!strcmp(word, "--child") && at + 1 < count) {
            chosen.child = arguments[++at];
        } else if (!strcmp(word, "--jit") && at + 1 < count) {
            jit_mode = arguments[++at];
        } else if (!strcmp(word, "--timeout") && at + 1 < count) {
            char *end;
            long seconds = strtol(arguments[++at], &end, 10);
            if (*end || seconds < 1 || seconds > 1000000) refuse("not a number of seconds: ", arguments[at]);
            chosen.seconds_allowed = (int)seconds;
        } else if (word[0] == '-') {
            refuse("unknown or incomplete option: ", word);
        } else {
            words[found++] = arguments[at];
        }
    }
    if (!chosen.lists && !*words) refuse("no library is given", "");
    return chosen;
}

// Drops the cases that no filter asks for, and counts the rest.
static size_t select_cases(char **filters) {
    size_t count = 0;
    for (test_case **place = &cases; *place;) {
        bool is_wanted = !*filters;
        for (char **filter = filters; *filter; filter++) is_wanted |= strstr((*place)->name, *filter) != NULL;
        if (is_wanted) {
            count++;
            place = &(*place)->next;
        } else {
            *place = (*place)->next;
        }
    }
    if (count == 0) refuse("no case matches ", *filters);
    return count;
}

static int run_here(const char *library, const char *name) {
    load_library(library);
    if (!strcmp(name, probe)) return PASSED;
    const test_case *test = cases;
    while (test && strcmp(test->name, name)) test = test->next;
    if (!test) refuse("there is no case ", name);
    rvm_vm *vm = test->needs_instance ? start() : NULL;
    test->body(vm);
    if (vm) CHECK_OK(NULL, rvm_free(vm));
    return PASSED;
}

static result run_apart(char **arguments, const char *name, int seconds_allowed) {
    int64_t began = now_milliseconds();
    ending end = run_child(arguments, name, seconds_allowed);
    result it = {.verdict = FAILED, .output = end.output, .milliseconds = now_milliseconds() - began};
    if (end.how == TIMED_OUT) {
        snprintf(it.reason, sizeof it.reason, "timed out after %d s", seconds_allowed);
    } else if (end.how == CRASHED) {
        snprintf(it.reason, sizeof it.reason, end.code < 256 ? "crashed: signal %lu" : "crashed: %#lx", end.code);
    } else if (end.code == PASSED || end.code == SKIPPED) {
        it.verdict = (int)end.code;
    } else {
        snprintf(it.reason, sizeof it.reason, "exited with status %lu", end.code);
    }
    return it;
}

int main(int count, char **arguments) {
    options chosen = parse(count, arguments);
    if (chosen.child) return run_here(chosen.words[0], chosen.child);
    size_t total = select_cases(chosen.words + !chosen.lists), done = 0;
    if (chosen.lists) {
        for (const test_case *test = cases; test; test = test->next) puts(test->name);
        return 0;
    }
    result opening = run_apart(arguments, probe, chosen.seconds_allowed);
    if (opening.verdict != PASSED) fprintf(stderr, "rvm-conformance: %s\n%s", opening.reason, opening.output);
    free(opening.output);
    if (opening.verdict != PASSED) return 2;

    result *results = calloc(total, sizeof *results);
    bool has_failed = false;
    if (!chosen.writes_junit) tap_begin(total);
    for (const test_case *test = cases; test; test = test->next, done++) {
        results[done] = run_apart(arguments, test->name, chosen.seconds_allowed);
        results[done].test = test;
        has_failed |= results[done].verdict == FAILED;
        if (!chosen.writes_junit) tap_result(done + 1, &results[done]);
    }
    if (chosen.writes_junit) junit_report(results, total);
    while (done--) free(results[done].output);
    free(results);
    return has_failed;
}
