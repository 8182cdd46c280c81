// Gives each input of a batch to one target of targets.py, in a restricted instance with limits.
//
//   host FOLDER TARGET JIT MILLISECONDS PATIENCE_SECONDS JOURNAL < BATCH
//
// A batch is a run of inputs, each after its size as a uint32_t. The journal gets a letter as the target becomes ready
// and one after each input, so its length tells which input the process died of.
#define _XOPEN_SOURCE 700

#include <rvm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum { MEMORY_BYTES = 64 << 20, RECURSION_DEPTH = 200, SLACK_FOR_WAITING = 20 };

static rvm_vm *vm;

static void require(rvm_status status) {
    if (status == RVM_OK) return;
    fprintf(stderr, "status %d: %s\n", (int)status, rvm_error_text(vm));
    exit(EXIT_FAILURE);
}

static rvm_status discard(rvm_vm *from, void *data, uint32_t stream, const char *text, size_t size) {
    (void)from, (void)data, (void)stream, (void)text, (void)size;
    return RVM_OK;
}

// What these do is how the tool is shown to notice a fault.
static rvm_status crash(rvm_vm *from, void *data, const rvm_value *args, size_t count, rvm_value *out) {
    (void)from, (void)data, (void)args, (void)count, (void)out;
    abort();
}

static rvm_status hang(rvm_vm *from, void *data, const rvm_value *args, size_t count, rvm_value *out) {
    (void)from, (void)data, (void)args, (void)count, (void)out;
    for (volatile int forever = 1; forever;) {}
    return RVM_OK;
}

// Has a signal end the process after so much work, which a busy machine does not change, or after a far longer wait.
static void allow(unsigned seconds) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
    alarm(seconds * SLACK_FOR_WAITING);
}

static rvm_value start(const char *folder, const char *target, const char *jit) {
    rvm_config *config;
    require(rvm_config_new(&config));
    require(rvm_config_set(config, "restricted", "1"));
    require(rvm_config_set(config, "path", folder));
    require(rvm_config_set(config, "jit", jit));
    require(rvm_config_set_output(config, discard, NULL, NULL));
    require(rvm_new(config, &vm));
    rvm_config_free(config);

    rvm_value module, prepare, args[2], run;
    require(rvm_import(vm, "targets", &module));
    if (strcmp(target, "faulty") == 0) {
        require(rvm_define(vm, &module, RVM_DEFINE_FUNCTION, "crash()", crash, NULL, NULL));
        require(rvm_define(vm, &module, RVM_DEFINE_FUNCTION, "hang()", hang, NULL, NULL));
    }
    require(rvm_get_attr(vm, &module, "prepare", &prepare));
    require(rvm_str_new(vm, target, RVM_NUL_TERMINATED, &args[0]));
    require(rvm_str_new(vm, jit, RVM_NUL_TERMINATED, &args[1]));
    require(rvm_call(vm, &prepare, args, 2, &run));
    return run;
}

// 'a' if the target accepted the input, 'r' if it refused it, and 'l' if a limit was reached.
static char try_input(const rvm_value *run, const void *data, size_t size) {
    rvm_value input, result;
    int32_t is_accepted;
    rvm_status status = rvm_bytes_new(vm, data, size, &input);
    if (status == RVM_OK) {
        status = rvm_call(vm, run, &input, 1, &result);
        if (status != RVM_LIMIT) require(status);
        rvm_release(vm, &input);
    }
    if (status == RVM_LIMIT) return 'l';
    require(status);
    require(rvm_to_bool(vm, &result, &is_accepted));
    return is_accepted ? 'a' : 'r';
}

int main(int count, char **args) {
    FILE *journal = count == 7 ? fopen(args[6], "w") : NULL;
    if (!journal) return fputs("usage: host FOLDER TARGET JIT MILLISECONDS PATIENCE_SECONDS JOURNAL\n", stderr), 2;
    setbuf(journal, NULL);
    unsigned patience = strtoul(args[5], NULL, 10);

    allow(patience * SLACK_FOR_WAITING);
    rvm_value run = start(args[1], args[2], args[3]);
    require(rvm_set_limit(vm, RVM_LIMIT_MEMORY_BYTES, MEMORY_BYTES));
    require(rvm_set_limit(vm, RVM_LIMIT_RECURSION_DEPTH, RECURSION_DEPTH));
    require(rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, strtoul(args[4], NULL, 10)));
    fputc('>', journal);

    for (uint32_t size; fread(&size, sizeof size, 1, stdin) == 1;) {
        void *data = malloc(size);
        if (!data || fread(data, 1, size, stdin) != size) return fputs("the batch cannot be read\n", stderr), 2;
        allow(patience);
        fputc(try_input(&run, data, size), journal);
        free(data);
    }
    allow(patience);
    require(rvm_free(vm));
    return fclose(journal) != 0;
}
