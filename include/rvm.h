// rvm: a Python 3.14 runtime. docs/embedding.md is the guide to this header, which is generated from src/embed.
//
// These rules hold wherever a declaration does not say otherwise.
//
// Statuses.   Every fallible call returns one, and `rvm_error_text` then tells more. Any call can give RVM_MISUSE (a
//             NULL, a stale or foreign handle, an unknown kind or flag, a short struct, a name that is not UTF-8) or
//             RVM_PANIC. One that runs Python or allocates can give RVM_EXCEPTION, RVM_EXIT, RVM_INTERRUPTED or
//             RVM_LIMIT. An object of the wrong type is a `TypeError`, as in Python.
// Results.    They come through out-parameters, which may be NULL when unwanted, and are zero after a failure.
// Ownership.  Arguments are borrowed: rvm copies what it keeps. Values that are results are yours, until `rvm_release`
//             or `rvm_free`. Text is UTF-8, and a result's text lasts as long as the value or frame that it came from.
// Threads.    Any thread may call, and takes the instance's lock for the call. Only `rvm_free` must not race.
// Callbacks.  They run with the lock held, on the thread that needs them, and may call rvm again. They must not throw
//             or `longjmp`. To fail, one returns the status of `rvm_raise` or of another call that failed.
// Data.       Each `free_data` may be NULL. Otherwise it runs exactly once: before the call that was given it returns,
//             if that fails; or else with the lock held, on the thread that drops the last use or calls `rvm_free`.
// Structs.    Zero one that starts with `struct_size`, and set that to its size.
// Growth.     The ABI only grows: a program built with this header runs with any later library.

#ifndef RVM_H
#define RVM_H

#include <assert.h>
#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// As a size: the text ends at its first NUL.
#define RVM_NUL_TERMINATED SIZE_MAX

// An instance of Python. It shares nothing that a script can change with any other.
typedef struct rvm_vm rvm_vm;
typedef struct rvm_api rvm_api;

// ---------------------------------------------------------------------------------------------------------------------
// The constants and plain types that cross the ABI. They can only ever be added to.
// ---------------------------------------------------------------------------------------------------------------------

// The value is `None`.
#define RVM_NONE 0

// The value is `True` if `as.i` is not zero, and else `False`.
#define RVM_BOOL 1

// The value is the `int` in `as.i`.
#define RVM_INT 2

// The value is the `float` in `as.f`.
#define RVM_FLOAT 3

// The value is the object that `as.handle` stands for: also any larger `int`, and any instance of a subclass.
#define RVM_OBJECT 4

// What a fallible call returns. Treat a status that you do not know as a failure.
typedef int32_t rvm_status;

// The part of a value that its kind selects.
typedef union rvm_payload {
    int64_t i;
    double f;
    uint64_t handle;
} rvm_payload;

// A Python value; all zero is `None`. Arguments are borrowed. Results are owned, until `rvm_release` or `rvm_free`.
typedef struct rvm_value {
    uint32_t kind;
    // Must be zero.
    uint32_t reserved;
    rvm_payload as;
} rvm_value;

// One unit of a code object's bytecode.
typedef union rvm_code_unit {
    // An instruction: its opcode, then its argument.
    uint8_t bytes[2];
    // A unit of an instruction's inline cache.
    uint16_t cache;
} rvm_code_unit;

// The call succeeded.
#define RVM_OK 0

// Python raised an exception.
#define RVM_EXCEPTION 1

// Python raised `SystemExit`. The instance goes on working.
#define RVM_EXIT 2

// The host interrupted the call.
#define RVM_INTERRUPTED 3

// The call reached a limit that `rvm_set_limit` set.
#define RVM_LIMIT 4

// The instance is in use.
#define RVM_BUSY 5

// The instance has been freed.
#define RVM_CLOSED 6

// The call broke a rule of this header, and did nothing.
#define RVM_MISUSE 7

// rvm found a fault in itself. All that this instance can still do is `rvm_error_text` and `rvm_free`.
#define RVM_PANIC 8

#if __cplusplus >= 201103L || __STDC_VERSION__ >= 201112L
static_assert(sizeof(rvm_code_unit) == 2 && alignof(rvm_code_unit) == 2, "a code unit is two aligned bytes");
static_assert(sizeof(rvm_value) == 16, "a value is two words");
#endif

static inline rvm_value rvm_none(void) {
    rvm_value value = {RVM_NONE, 0, {0}};
    return value;
}

static inline rvm_value rvm_bool(int truth) {
    rvm_value value = {RVM_BOOL, 0, {truth != 0}};
    return value;
}

static inline rvm_value rvm_int(int64_t number) {
    rvm_value value = {RVM_INT, 0, {number}};
    return value;
}

static inline rvm_value rvm_float(double number) {
    rvm_value value = {RVM_FLOAT, 0, {0}};
    value.as.f = number;
    return value;
}

// ---------------------------------------------------------------------------------------------------------------------
// What a host can say before an instance starts.
// ---------------------------------------------------------------------------------------------------------------------

// Options for `rvm_new`. One configuration can start any number of instances.
typedef struct rvm_config rvm_config;

#ifndef RVM_NO_PROTOTYPES

// Makes a configuration with every option at its default.
rvm_status rvm_config_new(rvm_config **out);

// Sets an option, copying the value. If it fails, `rvm_error_text(NULL)` says why.
//
//   "path"            Adds a folder to `sys.path`, before the standard library.
//   "argv"            Adds an item to `sys.argv`.
//   "stdlib"          A folder to take the standard library from, before the embedded one.
//   "executable"      `sys.executable`.
//   "optimize"        "0", "1" or "2", as `python -O` counts.
//   "write_bytecode"  "1" or "0": whether imports write `.pyc` files.
//   "restricted"      "1" to keep scripts from files, sockets, processes, signals, the environment, ctypes and
//                     extensions. They can still read what is under "path" and "stdlib". See docs/limits.md.
//   "extensions"      "1" for the one instance that can load any extension. If an earlier one was that and has been
//                     freed, it is revived with its modules. If it has not been freed, `rvm_new` is `RVM_BUSY`.
rvm_status rvm_config_set(rvm_config *config, const char *key, const char *value);

// Frees a configuration, or does nothing with NULL. Instances that it started are not affected.
void rvm_config_free(rvm_config *config);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Making and freeing an instance, and reading its errors.
// ---------------------------------------------------------------------------------------------------------------------

#ifndef RVM_NO_PROTOTYPES

// Starts an instance. `config` may be NULL. If it fails, `*out` is NULL and `rvm_error_text(NULL)` says why.
rvm_status rvm_new(const rvm_config *config, rvm_vm **out);

// Ends an instance as Python does at exit: it waits for threads, runs `atexit` functions and finalizers, and flushes
// files. Then it releases the host's values, and calls each `free_data` that is still due.
//
// Daemon threads are stopped. A time limit or an interrupt cuts the scripts' part short, and the status is still
// `RVM_OK`. No other thread may be calling the instance, but under `rvm_remote_pin`, which this waits for. From one of
// its own callbacks, or with its lock or a pin held, this is `RVM_MISUSE` and frees nothing; NULL is `RVM_OK`.
rvm_status rvm_free(rvm_vm *vm);

// Why the calling thread's last fallible call to this instance failed, as UTF-8: for an exception, its traceback. It
// is empty after a success, and lasts until the thread's next fallible call. With NULL, it tells of a call that had no
// instance, such as `rvm_new`.
const char *rvm_error_text(rvm_vm *vm);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Making, reading and releasing values.
// ---------------------------------------------------------------------------------------------------------------------

// Lets `rvm_marshal_loads` read code objects.
#define RVM_MARSHAL_ALLOW_CODE 1

#ifndef RVM_NO_PROTOTYPES

// Releases a value and sets it to `None`. It leaves the error alone, and ignores NULL and stale handles.
void rvm_release(rvm_vm *vm, rvm_value *value);

// Copies a value, such as a callback's argument that the host wants to keep. The copy is released separately.
rvm_status rvm_retain(rvm_vm *vm, const rvm_value *value, rvm_value *out);

// Makes a `str` of UTF-8 text. `size` may be `RVM_NUL_TERMINATED`. Invalid text raises `UnicodeDecodeError`.
rvm_status rvm_str_new(rvm_vm *vm, const char *utf8, size_t size, rvm_value *out);

// Gives the UTF-8 form of a `str`, with a NUL after it. It lasts as long as the value.
rvm_status rvm_to_utf8(rvm_vm *vm, const rvm_value *text, const char **data, size_t *size);

// Reads one value from marshal data of any version, such as CPython 3.14 writes. Code objects need
// `RVM_MARSHAL_ALLOW_CODE`, and their bytecode is verified at once.
rvm_status rvm_marshal_loads(rvm_vm *vm, const void *data, size_t size, uint32_t flags, rvm_value *out);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Running source, code objects and calls.
// ---------------------------------------------------------------------------------------------------------------------

// Options for `rvm_eval`. Set `struct_size` to the struct's size, and leave what you do not need zero.
typedef struct rvm_eval_options {
    size_t struct_size;
    // The name that tracebacks show, instead of `<string>`.
    const char *filename;
    // A dict to run in, instead of that of `__main__`.
    const rvm_value *globals;
} rvm_eval_options;

#ifndef RVM_NO_PROTOTYPES

// Runs statements in `__main__`. The source is read as a file is: UTF-8, unless a coding line says otherwise. If the
// last statement is an expression, its value is the result. `size` may be `RVM_NUL_TERMINATED`, and `options` NULL.
rvm_status rvm_eval(rvm_vm *vm,
                    const char *source,
                    size_t size,
                    const rvm_eval_options *options,
                    rvm_value *out);

// Runs the code of a module or an expression, in `globals` or with NULL in `__main__`.
rvm_status rvm_run_code(rvm_vm *vm, const rvm_value *code, const rvm_value *globals, rvm_value *out);

// Calls an object with positional arguments. `args` may be NULL if `count` is 0.
rvm_status rvm_call(rvm_vm *vm, const rvm_value *callable, const rvm_value *args, size_t count, rvm_value *out);

// Binds a name in `__main__`.
rvm_status rvm_set_global(rvm_vm *vm, const char *name, const rvm_value *value);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// The host's functions, as Python calls them.
// ---------------------------------------------------------------------------------------------------------------------

// A function of the host. It runs on the calling thread, with the instance's lock held, and may call rvm again. It
// must not throw or `longjmp`.
//
// `args` last until it returns. `*out` starts as `None`; rvm takes over the value that is left there, which may be one
// of `args`. To fail, return the status of `rvm_raise` or of another call that failed.
typedef rvm_status (*rvm_function)(rvm_vm *vm, void *data, const rvm_value *args, size_t count, rvm_value *out);

// Releases the `data` of a host's function.
typedef void (*rvm_destructor)(void *data);

#ifndef RVM_NO_PROTOTYPES

// Makes a Python callable of a host's function. `signature` is Python's, such as "move(x, y=0)". Keywords and
// defaults are bound first, so the function gets one value for each parameter, in the signature's order: `*args` is
// spread in its place, and `**kwargs` is a dict.
//
// `free_data` may be NULL. Otherwise it runs exactly once: before this returns, if it fails; or with the lock held, on
// the thread that drops the last reference to the callable or calls `rvm_free`.
rvm_status rvm_function_new(rvm_vm *vm,
                            const char *signature,
                            rvm_function function,
                            void *data,
                            rvm_destructor free_data,
                            rvm_value *out);

// Makes the built-in exception of that name, such as "ValueError", the calling thread's error. A callback raises it by
// returning the status that this returns. `message` is UTF-8, or NULL for none.
rvm_status rvm_raise(rvm_vm *vm, const char *type, const char *message);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Looking at the calling thread's Python stack.
// ---------------------------------------------------------------------------------------------------------------------

// A Python frame. Set `struct_size` before `rvm_frame_info`. The text is UTF-8, and lasts until that frame returns.
typedef struct rvm_frame {
    size_t struct_size;
    // The function's name, or `<module>`.
    const char *function;
    const char *filename;
    // The line under way, or -1 if the instruction has none.
    int32_t line;
    // The line where the function starts.
    int32_t first_line;
    // The function's name, with the classes and functions around it.
    const char *qualified_name;
} rvm_frame;

#ifndef RVM_NO_PROTOTYPES

// Counts the calling thread's Python frames. Outside a callback there are none.
rvm_status rvm_frame_count(rvm_vm *vm, size_t *out);

// Describes a frame. Depth 0 is the innermost; one past the outermost is `RVM_MISUSE`.
rvm_status rvm_frame_info(rvm_vm *vm, size_t depth, rvm_frame *out);

// Reads a local variable of a frame. One that does not exist or is not bound raises `NameError`.
rvm_status rvm_frame_get_local(rvm_vm *vm, size_t depth, const char *name, rvm_value *out);

#endif
// ---------------------------------------------------------------------------------------------------------------------
// The limits of an instance.
// ---------------------------------------------------------------------------------------------------------------------

// The most bytes that the instance may have in use, as `rvm_memory_used` counts them. Past it, scripts get an ordinary
// `MemoryError`.
#define RVM_LIMIT_MEMORY_BYTES 1

// The longest that each later call may take, `rvm_free` included, by the wall clock. What a callback calls is part of
// the call that led to it. At the limit the call is stopped, as by `rvm_remote_interrupt`, and so are the threads that
// scripts have started. While any instance has this limit, the process has one more thread.
#define RVM_LIMIT_CALL_MILLISECONDS 2

// The most Python frames that a thread may have. It becomes `sys.getrecursionlimit()`, which scripts can then lower but
// not raise. Past it, they get an ordinary `RecursionError`.
#define RVM_LIMIT_RECURSION_DEPTH 3

#ifndef RVM_NO_PROTOTYPES

// Sets one of the `RVM_LIMIT_*` limits, or lifts it with 0. A call that ends because of one returns `RVM_LIMIT`, and the
// instance goes on working. Limits do not bind the host's callbacks, native extensions or ctypes, and rvm is not a
// security boundary: see docs/limits.md.
//
// Any thread may call this, and so may a callback. An unknown limit is `RVM_MISUSE`. If the thread for a time limit
// cannot be started, the status is `RVM_EXCEPTION` and there is no such limit.
rvm_status rvm_set_limit(rvm_vm *vm,
                         uint32_t limit,
                         uint64_t value);

// The bytes that count towards `RVM_LIMIT_MEMORY_BYTES` now, whether or not that is set: the instance's objects, garbage
// that has yet to be collected included, and what libraries hold for its scripts. Any thread may call this.
rvm_status rvm_memory_used(rvm_vm *vm,
                           uint64_t *out);

// For a callback that works for long, since nothing can stop it from outside: `RVM_OK` to go on, or else the status to
// return, which is `RVM_INTERRUPTED` or `RVM_LIMIT` if the call has been stopped. It also runs any signal handlers that
// are due, and gives their exception. Outside a callback there is no call to stop.
rvm_status rvm_poll(rvm_vm *vm);

#endif
// ---------------------------------------------------------------------------------------------------------------------
// The instance's lock in the host's hands, and the stacks that the host calls from.
// ---------------------------------------------------------------------------------------------------------------------

// Work of the host's that may block. It must not throw or `longjmp`.
typedef void (*rvm_work)(void *data);

#ifndef RVM_NO_PROTOTYPES

// Takes the instance's lock and keeps it until `rvm_unlock`. The calls in between are cheaper, and no other thread gets
// in between two of them. Other threads still have their turns while Python code runs, and while this thread calls
// another instance. Each call has its own time limit.
//
// It nests, and is allowed in a callback of the same instance, where it changes nothing. The thread that locks must
// unlock, before it ends or calls `rvm_free`. Inside another instance or `rvm_without_lock` it is `RVM_MISUSE`.
rvm_status rvm_lock(rvm_vm *vm);

// Undoes this thread's last `rvm_lock`. It is `RVM_MISUSE` if there is none, or if a callback tries to give up the lock
// that it was called under.
rvm_status rvm_unlock(rvm_vm *vm);

// Calls `work(data)` on this thread with the instance's lock released, so that other threads can use the instance while
// a callback blocks. The work may call rvm. Values stay valid, though other threads may change the objects.
//
// Nothing interrupts the work. Afterwards the status is that of `rvm_poll`; with `RVM_MISUSE` the work has not run.
rvm_status rvm_without_lock(rvm_vm *vm, rvm_work work, void *data);

// Tells rvm of a stack that the host has made itself, for a fiber or a coroutine: its lowest address and its size.
// Any thread may then call any instance from it, until `rvm_stack_forget`. A call from a stack that rvm does not know,
// or with less than 64 KiB of room, is `RVM_MISUSE`. 256 KiB is enough for most scripts, and deep recursion is a
// `RecursionError` on any stack.
//
// A thread's calls to one instance must return in the reverse order of their beginning, so a fiber that is suspended
// inside a callback must be resumed on the same thread, and only after later calls have returned. A stack that overlaps
// a declared one is `RVM_MISUSE`, and `rvm_error_text(NULL)` says so.
rvm_status rvm_stack_declare(const void *lowest, size_t size);

// Undoes `rvm_stack_declare`, before the stack's memory is reused. An address that was not declared is `RVM_MISUSE`.
rvm_status rvm_stack_forget(const void *lowest);

#endif
// ---------------------------------------------------------------------------------------------------------------------
// The handle through which a thread reaches an instance that another may free at any moment.
// ---------------------------------------------------------------------------------------------------------------------

// A handle to an instance that stays valid after `rvm_free`, and from then on says `RVM_CLOSED`. Any number of threads
// may use one at once, but no signal handler. Its functions leave their errors with `rvm_error_text(NULL)`.
typedef struct rvm_remote rvm_remote;

#ifndef RVM_NO_PROTOTYPES

// Makes a remote handle, which the host owns until `rvm_remote_free`. `out` must not be NULL. This is a call to the
// instance like any other, so make the handle before it is needed.
rvm_status rvm_remote_new(rvm_vm *vm, rvm_remote **out);

// Frees a remote handle, before or after its instance, or does nothing with NULL. No thread may still be using it.
void rvm_remote_free(rvm_remote *remote);

// Stops every call to the instance that is under way, `rvm_free` included, and every thread that its scripts have
// started. It waits neither for them nor for the instance's lock, and has no effect on calls that begin later.
//
// A stopped script unwinds with the exception `rvm.Stopped`, and has a few milliseconds for its `finally` blocks.
// Whatever it catches, its call returns `RVM_INTERRUPTED`, with a traceback of where it was; only a call that finishes
// before it notices returns as usual. The instance goes on working. The status is `RVM_OK` or `RVM_CLOSED`.
rvm_status rvm_remote_interrupt(rvm_remote *remote);

// Gives the instance, and keeps it alive until this thread calls `rvm_remote_unpin`: `rvm_free` waits for that. In
// between, the thread may make any call but `rvm_free`. Pins nest, and do not hold the instance's lock.
//
// Once `rvm_free` has begun the status is `RVM_CLOSED`, `*out` is NULL, and there is nothing to unpin.
rvm_status rvm_remote_pin(rvm_remote *remote, rvm_vm **out);

// Undoes one of this thread's pins, after which the instance and its values may be gone at any moment. Without a pin
// the status is `RVM_MISUSE`.
rvm_status rvm_remote_unpin(rvm_remote *remote);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// The same functions as a table, for hosts that open rvm at run time and plugins that are handed it.
// ---------------------------------------------------------------------------------------------------------------------

// The version of `rvm_api` that this header describes.
#define RVM_API_VERSION 1

#ifndef RVM_NO_PROTOTYPES

// The table of functions, which lasts for ever; or NULL if this library is older than `version`.
const rvm_api *rvm_get_api(uint32_t version);

#endif

// Applies a macro to the result, name and parameters of each function of the table, in order. With RVM_NO_PROTOTYPES
// defined, this header declares no functions, so a host that opens rvm at run time can give its pointers their names.
#define RVM_FUNCTIONS(X) \
    X(rvm_status, rvm_config_new, (rvm_config **out)) \
    X(rvm_status, rvm_config_set, (rvm_config *config, const char *key, const char *value)) \
    X(void, rvm_config_free, (rvm_config *config)) \
    X(rvm_status, rvm_new, (const rvm_config *config, rvm_vm **out)) \
    X(rvm_status, rvm_free, (rvm_vm *vm)) \
    X(const char *, rvm_error_text, (rvm_vm *vm)) \
    X(void, rvm_release, (rvm_vm *vm, rvm_value *value)) \
    X(rvm_status, rvm_retain, (rvm_vm *vm, const rvm_value *value, rvm_value *out)) \
    X(rvm_status, rvm_eval, (rvm_vm *vm, const char *source, size_t size, const rvm_eval_options *options, rvm_value *out)) \
    X(rvm_status, rvm_call, (rvm_vm *vm, const rvm_value *callable, const rvm_value *args, size_t count, rvm_value *out)) \
    X(rvm_status, rvm_set_global, (rvm_vm *vm, const char *name, const rvm_value *value)) \
    X(rvm_status, rvm_str_new, (rvm_vm *vm, const char *utf8, size_t size, rvm_value *out)) \
    X(rvm_status, rvm_to_utf8, (rvm_vm *vm, const rvm_value *text, const char **data, size_t *size)) \
    X(rvm_status, rvm_function_new, (rvm_vm *vm, const char *signature, rvm_function function, void *data, rvm_destructor free_data, rvm_value *out)) \
    X(rvm_status, rvm_raise, (rvm_vm *vm, const char *type, const char *message)) \
    X(rvm_status, rvm_marshal_loads, (rvm_vm *vm, const void *data, size_t size, uint32_t flags, rvm_value *out)) \
    X(rvm_status, rvm_run_code, (rvm_vm *vm, const rvm_value *code, const rvm_value *globals, rvm_value *out)) \
    X(rvm_status, rvm_frame_count, (rvm_vm *vm, size_t *out)) \
    X(rvm_status, rvm_frame_info, (rvm_vm *vm, size_t depth, rvm_frame *out)) \
    X(rvm_status, rvm_frame_get_local, (rvm_vm *vm, size_t depth, const char *name, rvm_value *out)) \
    X(rvm_status, rvm_set_limit, (rvm_vm *vm, uint32_t limit, uint64_t value)) \
    X(rvm_status, rvm_memory_used, (rvm_vm *vm, uint64_t *out)) \
    X(rvm_status, rvm_poll, (rvm_vm *vm)) \
    X(rvm_status, rvm_remote_new, (rvm_vm *vm, rvm_remote **out)) \
    X(void, rvm_remote_free, (rvm_remote *remote)) \
    X(rvm_status, rvm_remote_interrupt, (rvm_remote *remote)) \
    X(rvm_status, rvm_remote_pin, (rvm_remote *remote, rvm_vm **out)) \
    X(rvm_status, rvm_remote_unpin, (rvm_remote *remote)) \
    X(rvm_status, rvm_lock, (rvm_vm *vm)) \
    X(rvm_status, rvm_unlock, (rvm_vm *vm)) \
    X(rvm_status, rvm_without_lock, (rvm_vm *vm, rvm_work work, void *data)) \
    X(rvm_status, rvm_stack_declare, (const void *lowest, size_t size)) \
    X(rvm_status, rvm_stack_forget, (const void *lowest))

// Every function but `rvm_get_api`, under its own name: `api->rvm_eval(...)`. Later versions only add to the end.
struct rvm_api {
    size_t struct_size;
#define RVM_FIELD(result, name, parameters) result (*name) parameters;
    RVM_FUNCTIONS(RVM_FIELD)
#undef RVM_FIELD
};

#ifdef __cplusplus
}
#endif

#endif  // RVM_H
