// Opens, uses and closes the library again and again:  reopening LIBRARY ROUNDS

#include "load.h"

#include <pthread.h>

enum { REPORTS = 10, WARMING_ROUNDS = 20, PATIENCE_SECONDS = 120 };

static const char *path;

// Some rounds import, and all leave a cycle, a time limit and compiled code for `rvm_free` to deal with.
static void *use(void *number) {
    long round = *(long *)number;
    void *library = open_library(path);
    rvm_vm *vm;
    CHECK_OK(NULL, api->rvm_new(NULL, &vm));
    CHECK_OK(vm, api->rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, PATIENCE_SECONDS * 1000));
    CHECK_OK(vm, run(vm, MIX_SOURCE "class Own(dict): pass\ncycle = Own(); cycle[0] = cycle"));
    CHECK_OK(vm, call_mixer(vm, "mix", round, 50000));
    if (round % 10 < 2) {
        CHECK_OK(vm, run(vm, "import faulthandler, json\nfaulthandler.enable()\nassert json.loads('[1]') == [1]"));
    }
    CHECK_STATUS(vm, run(vm, "1 / 0"), RVM_EXCEPTION);
    CHECK_OK(NULL, api->rvm_free(vm));
    CHECK(dlclose(library) == 0);
    return NULL;
}

// Every other round has a thread of its own, which ends after the library has been closed.
static void do_round(long round) {
    pthread_t thread;
    alarm(PATIENCE_SECONDS);
    if (round % 2) use(&round);
    else CHECK(pthread_create(&thread, NULL, use, &round) == 0 && pthread_join(thread, NULL) == 0);
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    path = arguments[1];
    long rounds = atol(arguments[2]), done = 0;
    for (long round = 0; round < WARMING_ROUNDS; round++) do_round(round);
    footprint first = measure();
    for (int report = 1; report <= REPORTS; report++) {
        while (done < rounds * report / REPORTS) do_round(done++);
        footprint now = measure();
        show("rounds", done, now);
        // Over 10,000 rounds, that is less than the smallest block for each.
        check_growth(first, now, (footprint){.resident_kibibytes = 1024, .allocated_kibibytes = 128, .mappings = 16});
    }
    return 0;
}
