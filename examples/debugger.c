// A small debugger, on the hook and the frame functions. It stops at the script's first line, and reads commands.
//
//     debugger SCRIPT
//
//     break LINE     stop at that line           where            list the frames
//     step           go to the next line         locals           list the variables
//     next           the same, over calls        print CODE       evaluate it in the frame
//     continue       go to a breakpoint          set NAME CODE    assign to a variable

#include <rvm.h>
#include <string.h>

#include "files.h"

#define TRY(call)                              \
    do {                                       \
        rvm_status status_ = (call);           \
        if (status_ != RVM_OK) return status_; \
    } while (0)

typedef struct debugger {
    const char *path;
    // It stops at any line of a stack no deeper than this.
    size_t stop_depth;
    int breakpoints[32];
    size_t breakpoint_count;
} debugger;

// Prints a value, and releases it.
static rvm_status show(rvm_vm *vm, const char *name, rvm_value *value) {
    rvm_value repr;
    const char *text;
    rvm_status status = rvm_repr(vm, value, &repr);
    if (status == RVM_OK) status = rvm_to_utf8(vm, &repr, &text, NULL);
    if (status == RVM_OK) printf("  %s = %s\n", name, text);
    rvm_release(vm, &repr);
    rvm_release(vm, value);
    return status;
}

static rvm_status show_frames(rvm_vm *vm, size_t count) {
    for (size_t depth = 0; depth < count; depth++) {
        rvm_frame frame = {.struct_size = sizeof frame};
        TRY(rvm_frame_info(vm, depth, &frame));
        printf("  #%zu %s at %s:%d\n", depth, frame.qualified_name, frame.filename, frame.line);
    }
    return RVM_OK;
}

static rvm_status show_locals(rvm_vm *vm) {
    rvm_value locals, key, value;
    size_t position = 0;
    rvm_status status = rvm_frame_locals(vm, 0, &locals);
    while (status == RVM_OK) {
        int32_t found;
        const char *name;
        status = rvm_dict_next(vm, &locals, &position, &key, &value, &found);
        if (!found) break;
        status = rvm_to_utf8(vm, &key, &name, NULL);
        if (status == RVM_OK && strncmp(name, "__", 2) != 0) status = show(vm, name, &value);
        rvm_release(vm, &key);
        rvm_release(vm, &value);
    }
    rvm_release(vm, &locals);
    return status;
}

static rvm_status evaluate(rvm_vm *vm, const char *code, rvm_value *out) {
    rvm_value globals, locals = rvm_none();
    rvm_eval_options options = {.struct_size = sizeof options, .globals = &globals, .locals = &locals};
    rvm_status status = rvm_frame_globals(vm, 0, &globals);
    if (status == RVM_OK) status = rvm_frame_locals(vm, 0, &locals);
    if (status == RVM_OK) status = rvm_eval(vm, code, RVM_NUL_TERMINATED, &options, out);
    rvm_release(vm, &globals);
    rvm_release(vm, &locals);
    return status;
}

// Carries out a command that leaves the script where it is.
static rvm_status obey(debugger *self, rvm_vm *vm, const char *command, size_t depth) {
    char name[100];
    int line, code = 0;
    rvm_value value;
    if (strcmp(command, "where") == 0) return show_frames(vm, depth);
    if (strcmp(command, "locals") == 0) return show_locals(vm);
    if (strncmp(command, "print ", 6) == 0) {
        TRY(evaluate(vm, command + 6, &value));
        return show(vm, command + 6, &value);
    }
    if (sscanf(command, "set %99s %n", name, &code) == 1) {
        TRY(evaluate(vm, command + code, &value));
        rvm_status status = rvm_frame_set_local(vm, 0, name, &value);
        rvm_release(vm, &value);
        return status;
    }
    if (sscanf(command, "break %9d", &line) != 1) return rvm_raise(vm, "ValueError", "no such command");
    if (self->breakpoint_count == sizeof self->breakpoints / sizeof line) {
        return rvm_raise(vm, "ValueError", "too many breakpoints");
    }
    self->breakpoints[self->breakpoint_count++] = line;
    return RVM_OK;
}

// Reads commands until one lets the script go on. When the input ends, the script runs to its end.
static rvm_status converse(debugger *self, rvm_vm *vm, size_t depth) {
    char command[1000];
    while (fflush(stdout), fgets(command, sizeof command, stdin)) {
        command[strcspn(command, "\r\n")] = '\0';
        int is_step = strcmp(command, "step") == 0, is_next = strcmp(command, "next") == 0;
        if (is_step || is_next || strcmp(command, "continue") == 0) {
            self->stop_depth = is_step ? SIZE_MAX : is_next ? depth : 0;
            return RVM_OK;
        }
        if (obey(self, vm, command, depth) != RVM_OK) {
            rvm_error error = {.struct_size = sizeof error};
            TRY(rvm_error_info(vm, &error));
            printf("  %s: %s\n", error.type_name, error.message);
        }
    }
    return rvm_set_hook(vm, 0, NULL, NULL, NULL);
}

static rvm_status on_line(rvm_vm *vm, void *data, uint32_t event, const rvm_value *value) {
    (void)event, (void)value;
    debugger *self = data;
    rvm_frame frame = {.struct_size = sizeof frame};
    size_t depth;
    TRY(rvm_frame_info(vm, 0, &frame));
    if (strcmp(frame.filename, self->path) != 0) return RVM_OK;
    TRY(rvm_frame_count(vm, &depth));

    int must_stop = depth <= self->stop_depth;
    for (size_t at = 0; at < self->breakpoint_count; at++) must_stop |= self->breakpoints[at] == frame.line;
    if (!must_stop) return RVM_OK;
    printf("Stopped in %s at %s:%d\n", frame.function, frame.filename, frame.line);
    return converse(self, vm, depth);
}

// This keeps what the script prints in order with what the debugger does.
static rvm_status write_output(rvm_vm *vm, void *data, uint32_t stream, const char *text, size_t size) {
    (void)vm, (void)data;
    fwrite(text, 1, size, stream == RVM_STDOUT ? stdout : stderr);
    return RVM_OK;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: debugger SCRIPT\n", stderr);
        return 2;
    }
    size_t size;
    char *source = read_file(argv[1], &size);
    if (!source) {
        perror(argv[1]);
        return 1;
    }
    debugger self = {.path = argv[1], .stop_depth = SIZE_MAX};
    rvm_eval_options options = {.struct_size = sizeof options, .filename = self.path};
    rvm_config *config;
    rvm_vm *vm = NULL;
    rvm_status status = rvm_config_new(&config);
    if (status == RVM_OK) status = rvm_config_set_output(config, write_output, NULL, NULL);
    if (status == RVM_OK) status = rvm_new(config, &vm);
    if (status == RVM_OK) status = rvm_set_hook(vm, RVM_EVENT_LINE, on_line, &self, NULL);
    if (status == RVM_OK) status = rvm_eval(vm, source, size, &options, NULL);
    if (status != RVM_OK) fprintf(stderr, "%s\n", rvm_error_text(vm));
    rvm_free(vm);
    rvm_config_free(config);
    free(source);
    return status != RVM_OK;
}
