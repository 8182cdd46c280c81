// rvm: a Python 3.14 runtime. docs/embedding.md is the guide to this header, which is generated from src/embed.
//
// These rules hold wherever a declaration does not say otherwise.
//
// Statuses.   Every fallible call returns one, and `rvm_error_text` then tells more. Any call can give RVM_MISUSE (a
//             NULL, a stale or foreign handle, an unknown kind or flag, a short struct, a name that is not UTF-8) or
//             RVM_PANIC. One that runs Python or allocates can give RVM_EXCEPTION, RVM_EXIT, RVM_INTERRUPTED or
//             RVM_LIMIT. An object of the wrong type is a `TypeError`, as in Python.
// Results.    They come through out-parameters, which may be NULL when unwanted, and are zero after a failure, but for
//             structs, which are then left alone. A value is written last, so it may replace an argument.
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
// The same type as CPython's `PyObject`.
typedef struct _object rvm_pyobject;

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

// The type of every `free_data`.
typedef void (*rvm_destructor)(void *data);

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

// The instance, or something of it, is in use.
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

// Options for `rvm_new`. One configuration can start any number of instances, on any threads; but while one thread
// changes or frees it, no other may use it.
typedef struct rvm_config rvm_config;

#ifndef RVM_NO_PROTOTYPES

// Makes a configuration with every option at its default, which the host owns until `rvm_config_free`.
rvm_status rvm_config_new(rvm_config **out);

// Sets an option, copying the value. An unknown key or a value that does not suit it is `RVM_MISUSE`, and
// `rvm_error_text(NULL)` says why.
//
//   "path"            Adds a folder to `sys.path`, before the standard library.
//   "argv"            Adds an item to `sys.argv`.
//   "stdlib"          A folder to take the standard library from, before the embedded one.
//   "executable"      `sys.executable`.
//   "site"            "1" to import `site` before the first other module. That adds site-packages to `sys.path`: those
//                     of the virtual environment, if "executable" is in one.
//   "warnings"        Adds a filter, as `python -W` takes it.
//   "jit"             "0" to keep to the interpreter, and never make machine code. "stress" is for tests, and what it
//                     does may change: see docs/jit.md.
//   "signals"         "1" to have Ctrl-C raise `KeyboardInterrupt` on the thread that calls `rvm_new`, and to ignore
//                     `SIGPIPE`, until `rvm_free`. One instance at a time can have the process's signals.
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
// The callbacks through which a host stands in for the standard streams, and for files that are imported.
//
// A configuration shares each with all the instances that it starts, which may call it from several threads at once.
// Its `free_data` runs once the configuration and those instances have all been freed, on the thread that frees the
// last. If one of these functions fails, `rvm_error_text(NULL)` says why.
// ---------------------------------------------------------------------------------------------------------------------

// The output is from `sys.stdout`.
#define RVM_STDOUT 1

// It is from `sys.stderr`, where warnings and the exceptions of threads and finalizers go too.
#define RVM_STDERR 2

// The module is a package, and the importer will be asked for its submodules.
#define RVM_IMPORT_PACKAGE 1

// Takes what a script writes, at once and in pieces: `print` makes several. They are whole characters of UTF-8, unless
// the script writes bytes to `sys.stdout.buffer`. `text` has no NUL after it, and lasts until the callback returns.
typedef rvm_status (*rvm_output)(rvm_vm *vm, void *data, uint32_t stream, const char *text, size_t size);

// Puts up to `capacity` bytes of UTF-8 in `buffer`, and their number in `*size`; 0 means the end of the input. To wait
// for them while other threads run, use `rvm_without_lock`.
typedef rvm_status (*rvm_input)(rvm_vm *vm, void *data, char *buffer, size_t capacity, size_t *size);

// An importer's answer. rvm hands it over zeroed, with `struct_size` set, and takes over the values that are left in
// it.
typedef struct rvm_import_result {
    size_t struct_size;
    // The module's source as `str` or `bytes`, its code object, or the finished module. `None` lets the search go on.
    rvm_value content;
    // A `str` for `__file__` and tracebacks, or `None`.
    rvm_value filename;
    // Any of `RVM_IMPORT_*`.
    uint32_t flags;
    // Must be zero.
    uint32_t reserved;
} rvm_import_result;

// Is asked for each module that is neither loaded nor built in, by its full name, before `sys.path` is searched; so
// for those of the standard library too. `importlib.reload` asks again.
typedef rvm_status (*rvm_importer)(rvm_vm *vm, void *data, const char *name, rvm_import_result *result);

#ifndef RVM_NO_PROTOTYPES

// Sends `sys.stdout` and `sys.stderr` to a callback, or with NULL to the process's own streams again. What extensions
// and child processes write to those is not affected.
rvm_status rvm_config_set_output(rvm_config *config, rvm_output output, void *data, rvm_destructor free_data);

// Has `sys.stdin`, and so `input()`, read from a callback; or with NULL from the process's own stream again.
rvm_status rvm_config_set_input(rvm_config *config, rvm_input input, void *data, rvm_destructor free_data);

// Lets a callback provide modules, from an archive or a database for example; or with NULL takes that back.
rvm_status rvm_config_set_importer(rvm_config *config, rvm_importer importer, void *data, rvm_destructor free_data);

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
//
// A stopped thread that is in a callback is waited for a second. After that it never returns to Python or from
// `rvm_without_lock`, and must not call rvm. Its function's `free_data` does not run, which tells the host that the
// data is still in use. In the instance that loads extensions, daemon threads go on running, and their callbacks are
// waited for however long they take.
rvm_status rvm_free(rvm_vm *vm);

// Why the calling thread's last fallible call to this instance failed, as UTF-8: for an exception, its traceback. It
// is empty after a success, and lasts until the thread's next fallible call, of which it may be an argument.
// `rvm_error_info` and `rvm_error_frame` count as such calls only if they fail. With NULL, it tells of a call that had
// no instance, such as `rvm_new`.
const char *rvm_error_text(rvm_vm *vm);

// Collects garbage now, as `gc.collect()` does, running any finalizers and destructors that are due.
rvm_status rvm_collect(rvm_vm *vm);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Making, reading and releasing values.
// ---------------------------------------------------------------------------------------------------------------------

// The bytes of an integer are in two's complement. Without this they have no sign.
#define RVM_INT_SIGNED 1

// The most significant byte comes first. Without this it comes last.
#define RVM_INT_BIG_ENDIAN 2

#ifndef RVM_NO_PROTOTYPES

// Releases a value and sets it to `None`. It leaves the error alone, and ignores NULL and stale handles.
void rvm_release(rvm_vm *vm, rvm_value *value);

// Copies a value, such as a callback's argument that the host wants to keep. The copy is released separately.
rvm_status rvm_retain(rvm_vm *vm, const rvm_value *value, rvm_value *out);

// Makes a `str` of UTF-8 text. `size` may be `RVM_NUL_TERMINATED`. Invalid text raises `UnicodeDecodeError`.
rvm_status rvm_str_new(rvm_vm *vm, const char *utf8, size_t size, rvm_value *out);

// Gives the UTF-8 form of a `str`, with a NUL after it. It lasts as long as the value. A string with lone surrogates
// has none, and raises `UnicodeEncodeError`.
rvm_status rvm_to_utf8(rvm_vm *vm, const rvm_value *text, const char **data, size_t *size);

// Makes a `bytes` of a copy of the data, which may be NULL if `size` is 0.
rvm_status rvm_bytes_new(rvm_vm *vm, const void *data, size_t size, rvm_value *out);

// Gives the content of a `bytes`, with a NUL after it. It lasts as long as the value, and must not be written. For a
// `bytearray` and the like, there is `rvm_buffer_get`.
rvm_status rvm_to_bytes(rvm_vm *vm, const rvm_value *bytes, const void **data, size_t *size);

// Gives 1 or 0, as `bool(value)` decides.
rvm_status rvm_to_bool(rvm_vm *vm, const rvm_value *value, int32_t *out);

// Reads an `int`, or anything with `__index__`. One that does not fit raises `OverflowError`.
rvm_status rvm_to_int(rvm_vm *vm, const rvm_value *value, int64_t *out);

// The same for an unsigned number.
rvm_status rvm_to_uint(rvm_vm *vm, const rvm_value *value, uint64_t *out);

// Reads a `float`, or anything with `__float__` or `__index__`. It does not parse text.
rvm_status rvm_to_float(rvm_vm *vm, const rvm_value *value, double *out);

// Makes an `int` of an unsigned number. Above `INT64_MAX` it is an object.
rvm_status rvm_uint_new(rvm_vm *vm, uint64_t number, rvm_value *out);

// Makes an `int` of any size, as `int(text, base)` does. `size` may be `RVM_NUL_TERMINATED`. A base other than 0 or 2
// to 36 is `RVM_MISUSE`. `rvm_str` goes the other way.
rvm_status rvm_int_parse(rvm_vm *vm, const char *digits, size_t size, uint32_t base, rvm_value *out);

// Makes an `int` of any size from its bytes, in the form that the `RVM_INT_*` flags describe.
rvm_status rvm_int_from_bytes(rvm_vm *vm, const void *data, size_t size, uint32_t flags, rvm_value *out);

// Fills `size` bytes with an `int`, in the same form. One that does not fit raises `OverflowError`: its `bit_length`
// method tells how much room it needs.
rvm_status rvm_int_to_bytes(rvm_vm *vm, const rvm_value *value, uint32_t flags, void *data, size_t size);

// Gives the `PyObject *` of a value, as a new reference. `out` must not be NULL. CPython's functions, `Py_DecRef`
// among them, work on it wherever the thread holds the instance's lock: in a callback, or under `rvm_lock`.
rvm_status rvm_to_pyobject(rvm_vm *vm, const rvm_value *value, rvm_pyobject **out);

// Makes a value of a `PyObject *`, whose reference stays the caller's. The object must be alive and belong to this
// instance, which rvm cannot check.
rvm_status rvm_from_pyobject(rvm_vm *vm, rvm_pyobject *object, rvm_value *out);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// What any value can be asked: its type, its text, its attributes, and how it compares.
// ---------------------------------------------------------------------------------------------------------------------

// The value is an `int` of any size, or a `bool`. Here and below, instances of subclasses count.
#define RVM_IS_INT 1

#define RVM_IS_FLOAT 2

#define RVM_IS_STR 4

#define RVM_IS_BYTES 8

#define RVM_IS_LIST 16

#define RVM_IS_TUPLE 32

#define RVM_IS_DICT 64

// A `set` or a `frozenset`.
#define RVM_IS_SET 128

#define RVM_IS_MODULE 256

#define RVM_IS_CLASS 512

#define RVM_IS_CODE 1024

// An instance of `BaseException`.
#define RVM_IS_EXCEPTION 2048

#define RVM_IS_CALLABLE 4096

#define RVM_IS_ITERABLE 8192

// Something for `rvm_buffer_get`.
#define RVM_IS_BUFFER 16384

// What calling an `async def` gives.
#define RVM_IS_COROUTINE 32768

// What `rvm_future_new` makes.
#define RVM_IS_FUTURE 65536

// For `rvm_compare`: `<`.
#define RVM_COMPARE_LESS 0

#define RVM_COMPARE_LESS_OR_EQUAL 1

#define RVM_COMPARE_EQUAL 2

#define RVM_COMPARE_NOT_EQUAL 3

#define RVM_COMPARE_GREATER 4

#define RVM_COMPARE_GREATER_OR_EQUAL 5

// `is`. Two handles of one object differ, so this is the way to tell. Inline numbers have no identity to speak of.
#define RVM_COMPARE_IDENTICAL 6

#ifndef RVM_NO_PROTOTYPES

// Gives all the `RVM_IS_*` bits that are true of a value. Later versions may set more. It runs no script code.
rvm_status rvm_traits(rvm_vm *vm, const rvm_value *value, uint32_t *out);

// `type(value)`.
rvm_status rvm_type_of(rvm_vm *vm, const rvm_value *value, rvm_value *out);

// The name of a value's class, as Python's messages have it. It lasts as long as the value has that class.
rvm_status rvm_type_name(rvm_vm *vm, const rvm_value *value, const char **out);

// Gives 1 or 0, as `isinstance(value, classes)` decides.
rvm_status rvm_is_instance(rvm_vm *vm, const rvm_value *value, const rvm_value *classes, int32_t *out);

// `repr(value)`, as a `str` for `rvm_to_utf8`.
rvm_status rvm_repr(rvm_vm *vm, const rvm_value *value, rvm_value *out);

// `str(value)`, in the same way.
rvm_status rvm_str(rvm_vm *vm, const rvm_value *value, rvm_value *out);

// Gives 1 or 0: the truth of one of the `RVM_COMPARE_*` relations between two values.
rvm_status rvm_compare(rvm_vm *vm, const rvm_value *left, uint32_t relation, const rvm_value *right, int32_t *out);

// `hash(value)`.
rvm_status rvm_hash(rvm_vm *vm, const rvm_value *value, int64_t *out);

// `getattr(object, name)`.
rvm_status rvm_get_attr(rvm_vm *vm, const rvm_value *object, const char *name, rvm_value *out);

// `setattr(object, name, value)`.
rvm_status rvm_set_attr(rvm_vm *vm, const rvm_value *object, const char *name, const rvm_value *value);

// `delattr(object, name)`.
rvm_status rvm_del_attr(rvm_vm *vm, const rvm_value *object, const char *name);

// Gives 1 or 0, as `hasattr(object, name)` decides.
rvm_status rvm_has_attr(rvm_vm *vm, const rvm_value *object, const char *name, int32_t *out);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Lists, tuples, dicts and sets; items and iteration. An array may be NULL if its `count` is 0.
// ---------------------------------------------------------------------------------------------------------------------

#ifndef RVM_NO_PROTOTYPES

// Makes a `list` of these items.
rvm_status rvm_list_new(rvm_vm *vm, const rvm_value *items, size_t count, rvm_value *out);

// Adds an item to the end of a `list`.
rvm_status rvm_list_append(rvm_vm *vm, const rvm_value *list, const rvm_value *item);

// Makes a `tuple` of these items.
rvm_status rvm_tuple_new(rvm_vm *vm, const rvm_value *items, size_t count, rvm_value *out);

// Makes a `set` of these items.
rvm_status rvm_set_new(rvm_vm *vm, const rvm_value *items, size_t count, rvm_value *out);

// Makes a `dict` of `count` keys, each with the value at the same index.
rvm_status rvm_dict_new(rvm_vm *vm, const rvm_value *keys, const rvm_value *values, size_t count, rvm_value *out);

// Gives a `dict`'s next key and value, and sets `*found` to 1; or at the end, to 0. `*position` starts as 0, and is
// otherwise opaque. It runs no script code. If keys are added or removed on the way, others may be missed or repeated.
rvm_status rvm_dict_next(rvm_vm *vm,
                         const rvm_value *dict,
                         size_t *position,
                         rvm_value *key,
                         rvm_value *value,
                         int32_t *found);

// `len(object)`.
rvm_status rvm_length(rvm_vm *vm, const rvm_value *object, size_t *out);

// `object[key]`.
rvm_status rvm_get_item(rvm_vm *vm, const rvm_value *object, const rvm_value *key, rvm_value *out);

// `object[key] = value`.
rvm_status rvm_set_item(rvm_vm *vm, const rvm_value *object, const rvm_value *key, const rvm_value *value);

// `del object[key]`.
rvm_status rvm_del_item(rvm_vm *vm, const rvm_value *object, const rvm_value *key);

// Gives 1 or 0, as `item in object` decides.
rvm_status rvm_contains(rvm_vm *vm, const rvm_value *object, const rvm_value *item, int32_t *out);

// `iter(iterable)`.
rvm_status rvm_iter(rvm_vm *vm, const rvm_value *iterable, rvm_value *out);

// Gives an iterator's next item and sets `*found` to 1; or at the end, to 0, with the status `RVM_OK`.
rvm_status rvm_next(rvm_vm *vm, const rvm_value *iterator, rvm_value *out, int32_t *found);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Memory that the host and scripts share, without copying.
// ---------------------------------------------------------------------------------------------------------------------

// The memory may be written.
#define RVM_BUFFER_WRITABLE 1

// For `rvm_buffer_get`: the host follows `strides`. Without this, only items that lie in C's order will do.
#define RVM_BUFFER_STRIDED 2

// An array of items in memory. For plain bytes, only `data` and `size` need setting.
typedef struct rvm_buffer {
    size_t struct_size;
    // The first item.
    void *data;
    // The bytes of all the items together.
    size_t size;
    // `RVM_BUFFER_WRITABLE` or 0.
    uint32_t flags;
    // How many numbers `shape` and `strides` have, up to 64.
    uint32_t dimensions;
    // An item's format for the `struct` module, such as "d" for `double`. NULL stands for "B".
    const char *format;
    // The bytes of one item. If the format is one letter, 0 stands for that letter's size.
    size_t item_size;
    // The extent of each dimension. If it is NULL, the items make one row and `dimensions` is 0.
    const ptrdiff_t *shape;
    // The bytes from one item to the next in each dimension. NULL stands for C's order, without gaps.
    const ptrdiff_t *strides;
} rvm_buffer;

#ifndef RVM_NO_PROTOTYPES

// Makes a `memoryview` of the host's memory, which scripts use in place, as does `numpy.asarray`. The description is
// copied. One whose numbers do not agree is `RVM_MISUSE`.
//
// The memory must stay until `free_data(owner)` runs: when the last view of it goes, or at the end of `rvm_free`.
// `rvm_revoke` asks for it back sooner. In the instance that loads extensions, modules outlive `rvm_free`, so none may
// be left with a view.
rvm_status rvm_buffer_new(rvm_vm *vm,
                          const rvm_buffer *buffer,
                          void *owner,
                          rvm_destructor free_data,
                          rvm_value *out);

// Describes the memory of a `bytes`, `bytearray`, `array`, `memoryview`, numpy array or the like, filling in every
// field of `buffer`. `flags` are `RVM_BUFFER_*`: an object that cannot meet them raises, mostly `BufferError`.
//
// The memory and the description stay in place until the host releases `*pin`, and meanwhile the object cannot be
// resized. Neither `buffer` nor `pin` may be NULL. Scripts on other threads can write to the memory at any time.
rvm_status rvm_buffer_get(rvm_vm *vm,
                          const rvm_value *object,
                          uint32_t flags,
                          rvm_buffer *buffer,
                          rvm_value *pin);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Running source, code objects and calls.
// ---------------------------------------------------------------------------------------------------------------------

// Options for `rvm_eval`.
typedef struct rvm_eval_options {
    size_t struct_size;
    // The name that tracebacks show, instead of `<string>`.
    const char *filename;
    // A dict to run in, instead of that of `__main__`.
    const rvm_value *globals;
    // A mapping for the names that the statements bind, instead of the globals.
    const rvm_value *locals;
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

// Calls an object with `count` arguments, of which the last `named` are keyword arguments with these `names`. More
// names than arguments, or the same name twice, is `RVM_MISUSE`.
rvm_status rvm_call_keywords(rvm_vm *vm,
                             const rvm_value *callable,
                             const rvm_value *args,
                             size_t count,
                             const char *const *names,
                             size_t named,
                             rvm_value *out);

// `object.name(*args)`.
rvm_status rvm_call_method(rvm_vm *vm,
                           const rvm_value *object,
                           const char *name,
                           const rvm_value *args,
                           size_t count,
                           rvm_value *out);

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

#ifndef RVM_NO_PROTOTYPES

// Makes a Python callable of a host's function. `signature` is Python's, such as "move(x, y=0)". Keywords and defaults
// are bound first, so the function gets one value for each parameter, in the signature's order: `*args` is spread in
// its place, and `**kwargs` is a dict. What follows a blank line in `signature` is the docstring. A signature that
// Python would not accept raises `SyntaxError`.
rvm_status rvm_function_new(rvm_vm *vm,
                            const char *signature,
                            rvm_function function,
                            void *data,
                            rvm_destructor free_data,
                            rvm_value *out);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Modules, and defining the host's functions in them and in classes.
// ---------------------------------------------------------------------------------------------------------------------

// A plain function. In a class, it is a static method.
#define RVM_DEFINE_FUNCTION 0

// A method, whose first parameter is the object: "move(self, x, y=0)". Special methods such as `__init__`, `__add__`
// and `__len__` are defined in the same way.
#define RVM_DEFINE_METHOD 1

// A method whose first parameter is the class.
#define RVM_DEFINE_CLASS_METHOD 2

// A property's getter: "health(self)".
#define RVM_DEFINE_GETTER 3

// The setter of a property that has its getter already: "health(self, value)".
#define RVM_DEFINE_SETTER 4

#ifndef RVM_NO_PROTOTYPES

// Imports a module by its absolute name. For "a.b", the result is `b`.
rvm_status rvm_import(rvm_vm *vm, const char *name, rvm_value *out);

// Makes an empty module that scripts can import, in place of any that has the name. Fill it with `rvm_define` and
// `rvm_set_attr`. For "a.b", the module `a` must exist or be importable, and gets the attribute `b`. In a revived
// instance, the module that an earlier host made under that name is emptied and given again.
rvm_status rvm_module_new(rvm_vm *vm, const char *name, rvm_value *out);

// Makes a function as `rvm_function_new` does, and binds it under its signature's name in `owner`: a module, a class,
// a dict of globals, or with NULL `__main__`. `kind` is one of `RVM_DEFINE_*`, of which all but the first need a
// class.
rvm_status rvm_define(rvm_vm *vm,
                      const rvm_value *owner,
                      uint32_t kind,
                      const char *signature,
                      rvm_function function,
                      void *data,
                      rvm_destructor free_data);

// Binds a name in `__main__`.
rvm_status rvm_set_global(rvm_vm *vm, const char *name, const rvm_value *value);

// Looks a name up as a script would: in `__main__`, and then among the builtins, such as "int" and "NotImplemented".
// One that is in neither raises `NameError`.
rvm_status rvm_get_global(rvm_vm *vm, const char *name, rvm_value *out);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// The host's classes, whose objects each carry a pointer of the host's.
// ---------------------------------------------------------------------------------------------------------------------

// Neither scripts nor the host can derive from the class.
#define RVM_CLASS_FINAL 1

// Its objects have a `__dict__`, and so take any attribute.
#define RVM_CLASS_DICT 2

// Gives the pointer that a base class expects, for an object's data. It must not call rvm.
typedef void *(*rvm_upcast)(void *data);

// Describes a class. Its address is how the host names the class from then on, in any instance, so make it static; or
// see `identity`.
typedef struct rvm_class {
    size_t struct_size;
    // With its module, if it has one: "game.Player".
    const char *name;
    // The docstring, or NULL.
    const char *doc;
    // A class that the instance has already, or NULL.
    const struct rvm_class *base;
    // NULL if this class's pointers do for its base as they are.
    rvm_upcast to_base;
    // Any of `RVM_CLASS_*`.
    uint32_t flags;
    // Must be zero.
    uint32_t reserved;
    // NULL, or another address to name the class by, which is never read. The description may then be a temporary.
    const struct rvm_class *identity;
} rvm_class;

#ifndef RVM_NO_PROTOTYPES

// Makes a class, which the instance keeps until `rvm_free`. Give it methods and properties with `rvm_define`, and to
// scripts with `rvm_set_attr` or `rvm_set_global`. They can call it if it has an `__init__`, and can derive from it.
//
// Giving one instance the same description twice is `RVM_MISUSE`.
rvm_status rvm_class_new(rvm_vm *vm, const rvm_class *description, rvm_value *out);

// Makes an object of a class around `data`, without calling `__init__`. `free_data` is its destructor, or NULL if the
// host goes on owning the data. Each call makes a new object, even for the same pointer.
rvm_status rvm_object_new(rvm_vm *vm,
                          const rvm_class *description,
                          void *data,
                          rvm_destructor free_data,
                          rvm_value *out);

// For a class's `__init__`: gives its first argument the data, and `free_data` as its destructor. An object of another
// class, or one that has been given data before, raises `TypeError`.
rvm_status rvm_object_init(rvm_vm *vm,
                           const rvm_value *object,
                           const rvm_class *description,
                           void *data,
                           rvm_destructor free_data);

// Gives the data of an object of that class, or of one that derives from it. Scripts can pass anything, even as
// `self`: any other value raises `TypeError`, as does an object that has no data yet. A revoked one raises
// `ReferenceError`.
rvm_status rvm_object_data(rvm_vm *vm, const rvm_value *object, const rvm_class *description, void **out);

// Copies a value as `rvm_retain` does, and tells the collector that the copy is held by one of the host's objects. Use
// it for a value that the object's data keeps, such as a listener: a cycle through it is then collected.
//
// The host may release the copy, and else rvm does once the object has gone or been revoked. If the object was in a
// cycle, its destructor may find the copy stale. With NULL for `out`, the object simply keeps the value alive.
rvm_status rvm_object_hold(rvm_vm *vm, const rvm_value *object, const rvm_value *value, rvm_value *out);

// Takes back what the host has lent to scripts, and runs its `free_data` now. From then on, using an object of a
// host's class or calling a host's function raises `ReferenceError`, and using a view from `rvm_buffer_new`
// `ValueError`. Any other value raises `TypeError`. Revoking twice does no harm, and the value still has to be
// released. A function's `free_data` waits until its calls that are under way have returned. An object's does not, so
// a method must not use the data after revoking it.
//
// If scripts have made other views or arrays of a buffer's memory, the status is `RVM_BUSY` and the memory must stay.
// The view itself may have been released by then. Try again when the others have gone.
rvm_status rvm_revoke(rvm_vm *vm, const rvm_value *value);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Code objects: compiling them, storing them, and reading their bytecode. Formats are those of CPython 3.14.
// ---------------------------------------------------------------------------------------------------------------------

// The version of the bytecode that this header knows, which is also the first two bytes of a `.pyc` file.
#define RVM_MAGIC_NUMBER 3627

// The source is statements, as for `exec`.
#define RVM_MODE_MODULE 0

// It is one expression, as for `eval`, whose value is the result of `rvm_run_code`.
#define RVM_MODE_EXPRESSION 1

// It is one entry at a prompt, where the values of expressions are printed.
#define RVM_MODE_INTERACTIVE 2

// Allows `await` outside functions. If the source uses it, running the code gives a coroutine for
// `rvm_coroutine_step`.
#define RVM_COMPILE_TOP_LEVEL_AWAIT 1

// Lets marshal data have code objects.
#define RVM_MARSHAL_ALLOW_CODE 1

// Options for `rvm_compile`.
typedef struct rvm_compile_options {
    size_t struct_size;
    // The name that tracebacks show, instead of `<string>`.
    const char *filename;
    // One of `RVM_MODE_*`.
    uint32_t mode;
    // Any of `RVM_COMPILE_*`.
    uint32_t flags;
} rvm_compile_options;

#ifndef RVM_NO_PROTOTYPES

// Compiles source, which is read as by `rvm_eval`, to a code object for `rvm_run_code`. Tracebacks through it show its
// lines. `size` may be `RVM_NUL_TERMINATED`, and `options` NULL.
rvm_status rvm_compile(rvm_vm *vm,
                       const char *source,
                       size_t size,
                       const rvm_compile_options *options,
                       rvm_value *out);

// Writes a value as marshal data, in a `bytes`. Code objects need `RVM_MARSHAL_ALLOW_CODE`. A value that the format
// cannot hold raises `ValueError`.
rvm_status rvm_marshal_dumps(rvm_vm *vm, const rvm_value *value, uint32_t flags, rvm_value *out);

// Reads one value from marshal data of any version, such as CPython 3.14 writes. Code objects need
// `RVM_MARSHAL_ALLOW_CODE`, and their bytecode is verified at once. Bad data raises, mostly `ValueError` or
// `EOFError`.
rvm_status rvm_marshal_loads(rvm_vm *vm, const void *data, size_t size, uint32_t flags, rvm_value *out);

// Gives the content of a `.pyc` file for a code object, in a `bytes`. It is tied to no source file.
rvm_status rvm_pyc_dumps(rvm_vm *vm, const rvm_value *code, rvm_value *out);

// Reads and verifies the code in the content of a `.pyc` file, without looking for its source. Another version's magic
// number raises `ValueError`.
rvm_status rvm_pyc_loads(rvm_vm *vm, const void *data, size_t size, rvm_value *out);

// The `RVM_MAGIC_NUMBER` of the library, which only a later version of Python would change. Any thread may call this.
uint32_t rvm_magic_number(void);

// Gives a code object's `co_code`, which never changes and lasts as long as the value. `magic` is the version that the
// host can decode, usually `RVM_MAGIC_NUMBER`: if the library has another, the status is `RVM_MISUSE`.
rvm_status rvm_code_units(rvm_vm *vm,
                          const rvm_value *code,
                          uint32_t magic,
                          const rvm_code_unit **units,
                          size_t *count);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// The calling thread's Python stack. Depth 0 is the innermost frame, and one past the outermost is `RVM_MISUSE`.
// Reading runs no script code.
// ---------------------------------------------------------------------------------------------------------------------

// A Python frame. Its text lasts until that frame returns. A line or column that is unknown is -1.
typedef struct rvm_frame {
    size_t struct_size;
    // The function's name, or `<module>`.
    const char *function;
    const char *filename;
    // The line under way, from 1.
    int32_t line;
    // The line where the function starts.
    int32_t first_line;
    // The function's name, with the classes and functions around it.
    const char *qualified_name;
    // Where on `line` the expression under way starts: in bytes of UTF-8, from 0.
    int32_t column;
    // The line where it ends, and the column just past it.
    int32_t end_line;
    int32_t end_column;
    // The instruction under way, as an index into `rvm_code_units`. It is half of Python's `f_lasti`.
    int32_t offset;
} rvm_frame;

#ifndef RVM_NO_PROTOTYPES

// Counts the calling thread's Python frames. Outside a callback there are none.
rvm_status rvm_frame_count(rvm_vm *vm, size_t *out);

// Describes a frame.
rvm_status rvm_frame_info(rvm_vm *vm, size_t depth, rvm_frame *out);

// Gives a new dict of a frame's variables that are bound, for `rvm_dict_next`: a function's parameters come first. For
// a module or a class body, they are the names in its namespace, if that is a dict. Changing the dict changes no
// variable.
rvm_status rvm_frame_locals(rvm_vm *vm, size_t depth, rvm_value *out);

// Reads one of those variables. One that does not exist or is not bound raises `NameError`.
rvm_status rvm_frame_get_local(rvm_vm *vm, size_t depth, const char *name, rvm_value *out);

// Assigns to a variable, whether or not it is bound, and the frame goes on with the new value. A name that is none of
// a function's variables raises `NameError`; a module or a class body takes any.
rvm_status rvm_frame_set_local(rvm_vm *vm, size_t depth, const char *name, const rvm_value *value);

// Gives a frame's globals: the dict itself. With `rvm_frame_locals`, it is what `rvm_eval` needs to run in the frame.
rvm_status rvm_frame_globals(rvm_vm *vm, size_t depth, rvm_value *out);

// Gives the code object that a frame runs.
rvm_status rvm_frame_code(rvm_vm *vm, size_t depth, rvm_value *out);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Raising exceptions, and taking apart the calling thread's error. `rvm_error_text` has it all as one text.
// ---------------------------------------------------------------------------------------------------------------------

// The parts of an error. Its text is never NULL, and lasts until the thread's next fallible call.
typedef struct rvm_error {
    size_t struct_size;
    // The exception's class, as a traceback names it: "KeyError", "json.decoder.JSONDecodeError". It is empty if the
    // failure was no exception, as with `RVM_MISUSE`.
    const char *type_name;
    // What a traceback has after the class, or else the whole of `rvm_error_text`.
    const char *message;
    // Where it happened: the place of a syntax error, or else that of the innermost frame. It may be empty.
    const char *filename;
    // From 1, or -1 if it is unknown.
    int32_t line;
    // The status that `python` would exit with: what `sys.exit` was given, 1 for any other failure, and 0 for none.
    int32_t exit_code;
    // How many frames the traceback has.
    size_t frame_count;
} rvm_error;

#ifndef RVM_NO_PROTOTYPES

// Makes the built-in exception of that name, such as "ValueError", the calling thread's error. A callback raises it by
// returning the status that this returns, which is never `RVM_OK`. `message` is UTF-8, or NULL for none.
rvm_status rvm_raise(rvm_vm *vm, const char *type, const char *message);

// The same for any exception object or class, as the `raise` statement takes them. This also puts back an exception
// from `rvm_error_take`, with its traceback, for the functions that read the error.
rvm_status rvm_raise_value(rvm_vm *vm, const rvm_value *exception);

// Gives the exception of the calling thread's error, and clears the error. If the failure was no exception, or there
// was none, the result is `None`. It works at the memory limit.
//
// An error keeps the variables of its frames alive. With `out` NULL they go now, and not in the thread's next call.
rvm_status rvm_error_take(rvm_vm *vm, rvm_value *out);

// Describes the calling thread's error, and leaves it as it is. It works at the memory limit.
rvm_status rvm_error_info(rvm_vm *vm, rvm_error *out);

// Describes a frame of the error's traceback, and leaves the error as it is. Depth 0 is where the exception was
// raised; `frame_count` or more is `RVM_MISUSE`. The text lasts until the thread's next fallible call.
rvm_status rvm_error_frame(rvm_vm *vm, size_t depth, rvm_frame *out);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Watching scripts run, for debuggers and profilers.
// ---------------------------------------------------------------------------------------------------------------------

// A Python frame has been entered, or a generator or coroutine resumed.
#define RVM_EVENT_CALL 1

// The frame is about to return or yield the event's value. If an exception ends it, the value is `None`.
#define RVM_EVENT_RETURN 2

// It is about to start a line, or another round of a loop on one line.
#define RVM_EVENT_LINE 4

// The event's value is an exception that has been raised in the frame, or has reached it from a call.
#define RVM_EVENT_EXCEPTION 8

// Hears of one event, on the thread where it happens, whose frame at depth 0 it is about. `value` is never NULL, and
// lasts until the hook returns. What the hook itself runs has no events. If it fails, the frame gets the exception.
typedef rvm_status (*rvm_hook)(rvm_vm *vm, void *data, uint32_t event, const rvm_value *value);

// Is shown one frame of a thread's stack, which lasts until it returns. Each stack starts at depth 0, its innermost. A
// failure ends the sample.
typedef rvm_status (*rvm_sampler)(rvm_vm *vm, void *data, uint64_t thread, size_t depth, const rvm_frame *frame);

#ifndef RVM_NO_PROTOTYPES

// Has `hook` called for the `RVM_EVENT_*` bits in `events`, on all the instance's threads and in frames that are
// running already. It replaces the instance's one hook; with 0 and NULL, it only removes that. Scripts cannot see or
// remove it, and their own `sys.settrace` works beside it. A hook may call this: its `free_data` then waits until it
// has returned.
rvm_status rvm_set_hook(rvm_vm *vm, uint32_t events, rvm_hook hook, void *data, rvm_destructor free_data);

// Gives the number by which `rvm_sample` knows the calling thread, which is what `threading.get_ident()` gives there.
rvm_status rvm_thread_id(rvm_vm *vm, uint64_t *out);

// Takes a snapshot of a thread's Python stack, or with 0 of all the instance's, and then shows each frame to `sampler`
// on the calling thread. A thread that is not in Python code has none. It runs no script code.
//
// Like any call it waits for the lock, which running Python code gives up within a few milliseconds, and a callback or
// a long native function only when it is done.
rvm_status rvm_sample(rvm_vm *vm, uint64_t thread, rvm_sampler sampler, void *data);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Running coroutines from the host's own loop. A host's function returns a future, a script awaits it, and the step
// that ran the script gives the future back. Once the host has resolved it, the next step goes on from there.
// ---------------------------------------------------------------------------------------------------------------------

#ifndef RVM_NO_PROTOTYPES

// Runs a coroutine, or a generator, until it waits or ends. If it waits, `*finished` is 0 and the result is what it
// waits on: a future of the host's, or whatever else was yielded. If it returns, `*finished` is 1 and the result is
// its value. If it raises, so does this, and it is over. Each step has its own time limit, and any thread may take the
// next.
//
// `sent` becomes the value of the `yield`; with NULL, that is `None`. Futures ignore it, and stepping before one has
// been resolved just gives it again.
rvm_status rvm_coroutine_step(rvm_vm *vm,
                              const rvm_value *coroutine,
                              const rvm_value *sent,
                              rvm_value *out,
                              int32_t *finished);

// The same, but raises an exception object or class where the coroutine waits: the way to cancel it.
rvm_status rvm_coroutine_throw(rvm_vm *vm,
                               const rvm_value *coroutine,
                               const rvm_value *exception,
                               rvm_value *out,
                               int32_t *finished);

// Makes something for scripts to await, under `rvm_coroutine_step` rather than `asyncio`. Any number of coroutines
// may. `data` is the host's note of what is awaited, and may be NULL.
rvm_status rvm_future_new(rvm_vm *vm, void *data, rvm_destructor free_data, rvm_value *out);

// Gives the data that a future was made with. Any other value raises `TypeError`.
rvm_status rvm_future_data(rvm_vm *vm, const rvm_value *future, void **out);

// Gives a future the value of its `await`. It resumes no coroutine: the host's next step does. A future that has been
// resolved or rejected already is `RVM_MISUSE`.
rvm_status rvm_future_resolve(rvm_vm *vm, const rvm_value *future, const rvm_value *value);

// The same, but has the `await` raise an exception object or class. `StopIteration` cannot be that: `TypeError`.
rvm_status rvm_future_reject(rvm_vm *vm, const rvm_value *future, const rvm_value *exception);

#endif

// ---------------------------------------------------------------------------------------------------------------------
// The limits of an instance.
// ---------------------------------------------------------------------------------------------------------------------

// The most bytes that the instance may have in use, as `rvm_memory_used` counts them. Past it, scripts get an ordinary
// `MemoryError`.
#define RVM_LIMIT_MEMORY_BYTES 1

// The longest that each later call may take, `rvm_free` included, by the wall clock. Waiting for the lock counts. A
// callback's calls to the same instance are part of the call that led to it; another instance has its own limit. At
// the limit the call is stopped, as by `rvm_remote_interrupt`, and so are the threads that scripts have started. While
// any instance has this limit, the process has one more thread.
#define RVM_LIMIT_CALL_MILLISECONDS 2

// The most Python frames that a thread may have. It becomes `sys.getrecursionlimit()`, which scripts can then lower but
// not raise. Past it, they get an ordinary `RecursionError`.
#define RVM_LIMIT_RECURSION_DEPTH 3

#ifndef RVM_NO_PROTOTYPES

// Sets one of the `RVM_LIMIT_*` limits, or lifts it with 0. A call that ends because of one returns `RVM_LIMIT`, and the
// instance goes on working. Limits do not bind the host's callbacks, native extensions or ctypes, and rvm is not a
// security boundary: see docs/limits.md.
//
// The `type_name` of `rvm_error_info` tells which it was: "rvm.Stopped", "MemoryError" or "RecursionError". While the
// limit is set, the last two count even if the script has raised them itself.
//
// Any thread may call this, and so may a callback. An unknown limit is `RVM_MISUSE`. If the thread for a time limit
// cannot be started, the status is `RVM_EXCEPTION` and there is no such limit.
//
// Like any fallible call, this runs the finalizers of the thread's last error. If they reach the old time limit, the
// status is `RVM_LIMIT`, and the new limit is set all the same.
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

// The library's release, such as "0.1.0". The text lasts for ever, and any thread may ask for it.
const char *rvm_version(void);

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
    X(rvm_status, rvm_stack_forget, (const void *lowest)) \
    X(rvm_status, rvm_config_set_output, (rvm_config *config, rvm_output output, void *data, rvm_destructor free_data)) \
    X(rvm_status, rvm_config_set_input, (rvm_config *config, rvm_input input, void *data, rvm_destructor free_data)) \
    X(rvm_status, rvm_config_set_importer, (rvm_config *config, rvm_importer importer, void *data, rvm_destructor free_data)) \
    X(rvm_status, rvm_bytes_new, (rvm_vm *vm, const void *data, size_t size, rvm_value *out)) \
    X(rvm_status, rvm_to_bytes, (rvm_vm *vm, const rvm_value *bytes, const void **data, size_t *size)) \
    X(rvm_status, rvm_to_bool, (rvm_vm *vm, const rvm_value *value, int32_t *out)) \
    X(rvm_status, rvm_to_int, (rvm_vm *vm, const rvm_value *value, int64_t *out)) \
    X(rvm_status, rvm_to_uint, (rvm_vm *vm, const rvm_value *value, uint64_t *out)) \
    X(rvm_status, rvm_to_float, (rvm_vm *vm, const rvm_value *value, double *out)) \
    X(rvm_status, rvm_uint_new, (rvm_vm *vm, uint64_t number, rvm_value *out)) \
    X(rvm_status, rvm_int_parse, (rvm_vm *vm, const char *digits, size_t size, uint32_t base, rvm_value *out)) \
    X(rvm_status, rvm_int_from_bytes, (rvm_vm *vm, const void *data, size_t size, uint32_t flags, rvm_value *out)) \
    X(rvm_status, rvm_int_to_bytes, (rvm_vm *vm, const rvm_value *value, uint32_t flags, void *data, size_t size)) \
    X(rvm_status, rvm_to_pyobject, (rvm_vm *vm, const rvm_value *value, rvm_pyobject **out)) \
    X(rvm_status, rvm_from_pyobject, (rvm_vm *vm, rvm_pyobject *object, rvm_value *out)) \
    X(rvm_status, rvm_traits, (rvm_vm *vm, const rvm_value *value, uint32_t *out)) \
    X(rvm_status, rvm_type_of, (rvm_vm *vm, const rvm_value *value, rvm_value *out)) \
    X(rvm_status, rvm_type_name, (rvm_vm *vm, const rvm_value *value, const char **out)) \
    X(rvm_status, rvm_is_instance, (rvm_vm *vm, const rvm_value *value, const rvm_value *classes, int32_t *out)) \
    X(rvm_status, rvm_repr, (rvm_vm *vm, const rvm_value *value, rvm_value *out)) \
    X(rvm_status, rvm_str, (rvm_vm *vm, const rvm_value *value, rvm_value *out)) \
    X(rvm_status, rvm_compare, (rvm_vm *vm, const rvm_value *left, uint32_t relation, const rvm_value *right, int32_t *out)) \
    X(rvm_status, rvm_hash, (rvm_vm *vm, const rvm_value *value, int64_t *out)) \
    X(rvm_status, rvm_get_attr, (rvm_vm *vm, const rvm_value *object, const char *name, rvm_value *out)) \
    X(rvm_status, rvm_set_attr, (rvm_vm *vm, const rvm_value *object, const char *name, const rvm_value *value)) \
    X(rvm_status, rvm_del_attr, (rvm_vm *vm, const rvm_value *object, const char *name)) \
    X(rvm_status, rvm_has_attr, (rvm_vm *vm, const rvm_value *object, const char *name, int32_t *out)) \
    X(rvm_status, rvm_list_new, (rvm_vm *vm, const rvm_value *items, size_t count, rvm_value *out)) \
    X(rvm_status, rvm_list_append, (rvm_vm *vm, const rvm_value *list, const rvm_value *item)) \
    X(rvm_status, rvm_tuple_new, (rvm_vm *vm, const rvm_value *items, size_t count, rvm_value *out)) \
    X(rvm_status, rvm_set_new, (rvm_vm *vm, const rvm_value *items, size_t count, rvm_value *out)) \
    X(rvm_status, rvm_dict_new, (rvm_vm *vm, const rvm_value *keys, const rvm_value *values, size_t count, rvm_value *out)) \
    X(rvm_status, rvm_dict_next, (rvm_vm *vm, const rvm_value *dict, size_t *position, rvm_value *key, rvm_value *value, int32_t *found)) \
    X(rvm_status, rvm_length, (rvm_vm *vm, const rvm_value *object, size_t *out)) \
    X(rvm_status, rvm_get_item, (rvm_vm *vm, const rvm_value *object, const rvm_value *key, rvm_value *out)) \
    X(rvm_status, rvm_set_item, (rvm_vm *vm, const rvm_value *object, const rvm_value *key, const rvm_value *value)) \
    X(rvm_status, rvm_del_item, (rvm_vm *vm, const rvm_value *object, const rvm_value *key)) \
    X(rvm_status, rvm_contains, (rvm_vm *vm, const rvm_value *object, const rvm_value *item, int32_t *out)) \
    X(rvm_status, rvm_iter, (rvm_vm *vm, const rvm_value *iterable, rvm_value *out)) \
    X(rvm_status, rvm_next, (rvm_vm *vm, const rvm_value *iterator, rvm_value *out, int32_t *found)) \
    X(rvm_status, rvm_buffer_new, (rvm_vm *vm, const rvm_buffer *buffer, void *owner, rvm_destructor free_data, rvm_value *out)) \
    X(rvm_status, rvm_buffer_get, (rvm_vm *vm, const rvm_value *object, uint32_t flags, rvm_buffer *buffer, rvm_value *pin)) \
    X(rvm_status, rvm_call_keywords, (rvm_vm *vm, const rvm_value *callable, const rvm_value *args, size_t count, const char *const *names, size_t named, rvm_value *out)) \
    X(rvm_status, rvm_call_method, (rvm_vm *vm, const rvm_value *object, const char *name, const rvm_value *args, size_t count, rvm_value *out)) \
    X(rvm_status, rvm_import, (rvm_vm *vm, const char *name, rvm_value *out)) \
    X(rvm_status, rvm_module_new, (rvm_vm *vm, const char *name, rvm_value *out)) \
    X(rvm_status, rvm_define, (rvm_vm *vm, const rvm_value *owner, uint32_t kind, const char *signature, rvm_function function, void *data, rvm_destructor free_data)) \
    X(rvm_status, rvm_get_global, (rvm_vm *vm, const char *name, rvm_value *out)) \
    X(rvm_status, rvm_class_new, (rvm_vm *vm, const rvm_class *description, rvm_value *out)) \
    X(rvm_status, rvm_object_new, (rvm_vm *vm, const rvm_class *description, void *data, rvm_destructor free_data, rvm_value *out)) \
    X(rvm_status, rvm_object_init, (rvm_vm *vm, const rvm_value *object, const rvm_class *description, void *data, rvm_destructor free_data)) \
    X(rvm_status, rvm_object_data, (rvm_vm *vm, const rvm_value *object, const rvm_class *description, void **out)) \
    X(rvm_status, rvm_object_hold, (rvm_vm *vm, const rvm_value *object, const rvm_value *value, rvm_value *out)) \
    X(rvm_status, rvm_revoke, (rvm_vm *vm, const rvm_value *value)) \
    X(rvm_status, rvm_raise_value, (rvm_vm *vm, const rvm_value *exception)) \
    X(rvm_status, rvm_error_take, (rvm_vm *vm, rvm_value *out)) \
    X(rvm_status, rvm_error_info, (rvm_vm *vm, rvm_error *out)) \
    X(rvm_status, rvm_error_frame, (rvm_vm *vm, size_t depth, rvm_frame *out)) \
    X(rvm_status, rvm_compile, (rvm_vm *vm, const char *source, size_t size, const rvm_compile_options *options, rvm_value *out)) \
    X(rvm_status, rvm_marshal_dumps, (rvm_vm *vm, const rvm_value *value, uint32_t flags, rvm_value *out)) \
    X(rvm_status, rvm_pyc_dumps, (rvm_vm *vm, const rvm_value *code, rvm_value *out)) \
    X(rvm_status, rvm_pyc_loads, (rvm_vm *vm, const void *data, size_t size, rvm_value *out)) \
    X(uint32_t, rvm_magic_number, (void)) \
    X(rvm_status, rvm_code_units, (rvm_vm *vm, const rvm_value *code, uint32_t magic, const rvm_code_unit **units, size_t *count)) \
    X(rvm_status, rvm_frame_locals, (rvm_vm *vm, size_t depth, rvm_value *out)) \
    X(rvm_status, rvm_frame_set_local, (rvm_vm *vm, size_t depth, const char *name, const rvm_value *value)) \
    X(rvm_status, rvm_frame_globals, (rvm_vm *vm, size_t depth, rvm_value *out)) \
    X(rvm_status, rvm_frame_code, (rvm_vm *vm, size_t depth, rvm_value *out)) \
    X(rvm_status, rvm_set_hook, (rvm_vm *vm, uint32_t events, rvm_hook hook, void *data, rvm_destructor free_data)) \
    X(rvm_status, rvm_thread_id, (rvm_vm *vm, uint64_t *out)) \
    X(rvm_status, rvm_sample, (rvm_vm *vm, uint64_t thread, rvm_sampler sampler, void *data)) \
    X(rvm_status, rvm_coroutine_step, (rvm_vm *vm, const rvm_value *coroutine, const rvm_value *sent, rvm_value *out, int32_t *finished)) \
    X(rvm_status, rvm_coroutine_throw, (rvm_vm *vm, const rvm_value *coroutine, const rvm_value *exception, rvm_value *out, int32_t *finished)) \
    X(rvm_status, rvm_future_new, (rvm_vm *vm, void *data, rvm_destructor free_data, rvm_value *out)) \
    X(rvm_status, rvm_future_data, (rvm_vm *vm, const rvm_value *future, void **out)) \
    X(rvm_status, rvm_future_resolve, (rvm_vm *vm, const rvm_value *future, const rvm_value *value)) \
    X(rvm_status, rvm_future_reject, (rvm_vm *vm, const rvm_value *future, const rvm_value *exception)) \
    X(rvm_status, rvm_collect, (rvm_vm *vm)) \
    X(const char *, rvm_version, (void))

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
