// What rvm does to the process that it is in. Most of that can only be seen on Linux.

#define _GNU_SOURCE

#include <stdatomic.h>

#include "../suite.h"

BARE_CASE(a_thousand_instances_live_at_once) {
    static rvm_vm *all[1000];
    for (size_t at = 0; at < COUNT(all); at++) {
        rvm_value number = rvm_int(at);
        CHECK_OK(NULL, rvm_new(NULL, &all[at]));
        CHECK_OK(all[at], rvm_set_global(all[at], "number", &number));
        CHECK_OK(all[at], rvm_set_limit(all[at], RVM_LIMIT_CALL_MILLISECONDS, 1000000));
    }
    for (size_t at = 0; at < COUNT(all); at++) CHECK(is_int(eval(all[at], "number"), at));
    for (size_t at = 0; at < COUNT(all); at++) CHECK_OK(NULL, rvm_free(all[at]));
}

static atomic_int arrivals;

// It keeps its instance's lock, so it returns only if the other instance does not need that.
CALLBACK(meet) {
    for (arrivals++; arrivals < 2;) sleep_milliseconds(1);
    return RVM_OK;
}

static void go_to_meeting(void *unused MAYBE_UNUSED) {
    rvm_vm *vm = start();
    define(vm, "meet", "meet()", meet, NULL);
    CHECK_OK(vm, run(vm, "meet()"));
    CHECK_OK(NULL, rvm_free(vm));
}

BARE_CASE(instances_run_at_the_same_time) {
    thread *other = thread_start(go_to_meeting, NULL);
    go_to_meeting(NULL);
    thread_join(other);
}

BARE_CASE(the_environment_configures_nothing) {
    set_environment("PYTHONPATH", "elsewhere");
    set_environment("PYTHONOPTIMIZE", "2");
    set_environment("PYTHONHOME", "nowhere");
    rvm_vm *vm = start();
    CHECK_PYTHON(vm, "import sys\n__debug__ and not any('where' in it or not it for it in sys.path)");
    CHECK_OK(NULL, rvm_free(vm));
}

#ifdef __linux__

#include <dirent.h>
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int count_entries(const char *path) {
    int count = 0;
    DIR *folder = opendir(path);
    CHECK(folder);
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static long resident_kibibytes(void) {
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

// Rounds must leave no descriptor or thread. Caches fill at first, but soon a batch must leave next to no memory.
static void check_flat(void (*round)(void), int rounds) {
    int descriptors = count_entries("/proc/self/fd"), threads = count_entries("/proc/self/task");
    for (int batch = 0;; batch++) {
        long allocated = mallinfo2().uordblks, resident = resident_kibibytes();
        for (int count = 0; count < rounds; count++) round();
        // A thread that has ended takes a moment to go.
        while (count_entries("/proc/self/task") > threads) sleep_milliseconds(1);
        CHECK(count_entries("/proc/self/fd") == descriptors);
        allocated = mallinfo2().uordblks - allocated, resident = resident_kibibytes() - resident;
        // Under a sanitizer, `malloc` counts nothing and holds on to what has been freed.
        if (mallinfo2().uordblks == 0 || (allocated < 8192 && resident < 256)) return;
        fprintf(stderr, "%ld more bytes are allocated, and %ld more KiB resident\n", allocated, resident);
        CHECK(batch < 10);
    }
}

static void live_briefly(void) {
    rvm_vm *vm = start();
    rvm_remote *remote;
    CHECK_OK(vm, rvm_remote_new(vm, &remote));
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, 1000000));
    eval(vm, "class Own(dict): pass\ncycle = Own(); cycle[0] = cycle; cycle");
    CHECK_FAILS(vm, run(vm, "1 / 0"), RVM_EXCEPTION, "ZeroDivisionError");
    CHECK_OK(NULL, rvm_free(vm));
    rvm_remote_free(remote);
}

BARE_CASE(small_instances_leave_nothing) { check_flat(live_briefly, 500); }

static void live_untidily(void) {
    rvm_vm *vm = start();
    require_modules(vm, "_lzma _socket _sqlite3");
    CHECK_OK(vm, run(vm, "import faulthandler, hashlib, lzma, os, socket, sqlite3, threading, time\n"
                         "kept = [open(os.devnull, 'w'), socket.socketpair(), sqlite3.connect(''), os.scandir(),\n"
                         "        lzma.LZMACompressor(preset=0), hashlib.sha256()]\n"
                         "kept.append(kept)\n"
                         "faulthandler.dump_traceback_later(0.001, repeat=True, file=kept[0])\n"
                         "def spin():\n"
                         "    while True: pass\n"
                         "for work in spin, lambda: time.sleep(1e6), lambda: kept[1][0].recv(1):\n"
                         "    threading.Thread(target=work, daemon=True).start()"));
    CHECK_OK(NULL, rvm_free(vm));
}

BARE_CASE(what_scripts_leave_open_is_closed) { check_flat(live_untidily, 5); }

static rvm_vm *long_lived;

CALLBACK(do_nothing) { return RVM_OK; }

static void call_from_a_new_thread(void) { CHECK_OK(long_lived, run(long_lived, "start(do_nothing).join()")); }

CASE(threads_of_scripts_that_call_the_host_leave_nothing) {
    define(long_lived = vm, "do_nothing", "do_nothing()", do_nothing, NULL);
    CHECK_OK(vm, run(vm, "from _thread import start_joinable_thread as start"));
    check_flat(call_from_a_new_thread, 100);
}

// Uses a library through its table, beside the one under test.
static void use_library(const char *path) {
    void *opened = library_open(path);
    const rvm_api *api = ((const rvm_api *(*)(uint32_t))library_find(opened, "rvm_get_api"))(RVM_API_VERSION);
    rvm_vm *vm;
    rvm_value length;
    CHECK(api->rvm_new(NULL, &vm) == RVM_OK);
    CHECK(api->rvm_eval(vm, "len(str(2 ** 100))", RVM_NUL_TERMINATED, NULL, &length) == RVM_OK && is_int(length, 31));
    CHECK(api->rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, 1) == RVM_OK);
    CHECK(api->rvm_eval(vm, "while True: pass", RVM_NUL_TERMINATED, NULL, NULL) == RVM_LIMIT);
    CHECK(api->rvm_free(vm) == RVM_OK);
    library_close(opened);
}

static const char *copy_path;

static void use_copy(void) { use_library(copy_path); }

CALLBACK(call_copy) {
    use_copy();
    return RVM_OK;
}

// The suite keeps the library itself open, so it is a copy that is opened and closed.
CASE(a_second_copy_works_and_can_be_opened_again_and_again) {
    rvm_value path;
    CHECK_OK(vm, rvm_str_new(vm, library_path, RVM_NUL_TERMINATED, &path));
    CHECK_OK(vm, rvm_set_global(vm, "library", &path));
    path = eval(vm, "import shutil, tempfile\n"
                    "folder = tempfile.TemporaryDirectory()\n"
                    "shutil.copy(library, folder.name)");
    CHECK_OK(vm, rvm_to_utf8(vm, &path, &copy_path, NULL));
    CHECK(library_find(library_open(copy_path), "rvm_new") != (any_function)rvm_new);
    define(vm, "call_copy", "call_copy()", call_copy, NULL);
    CHECK_PYTHON(vm, "[call_copy(), len(str(2 ** 100))] == [None, 31]");
    check_flat(use_copy, 100);
    CHECK_OK(vm, run(vm, "folder.cleanup()"));
}

typedef struct habits {
    void (*handlers[NSIG])(int);
    bool is_blocked[NSIG];
    char locale[256];
    size_t environment_size;
} habits;

static void note_habits(habits *found) {
    sigset_t blocked;
    memset(found, 0, sizeof *found);
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0) found->handlers[number] = action.sa_handler;
        found->is_blocked[number] = sigismember(&blocked, number) == 1;
    }
    snprintf(found->locale, sizeof found->locale, "%s", setlocale(LC_ALL, NULL));
    for (char **entry = environ; *entry; entry++) found->environment_size += strlen(*entry);
}

BARE_CASE(signals_the_locale_and_the_environment_are_left_alone) {
    habits before, after;
    set_environment("LC_ALL", "C.UTF-8");
    note_habits(&before);
    rvm_vm *vm = start();
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, 1000000));
    CHECK_OK(vm, run(vm, "import faulthandler, locale, signal, subprocess\n"
                         "print(end='', flush=True), locale.getpreferredencoding(), subprocess.run('true')"));
    note_habits(&after);
    CHECK(memcmp(&before, &after, sizeof before) == 0);
    // What a script asks for lasts as long as its instance.
    CHECK_OK(vm, run(vm, "signal.signal(signal.SIGUSR1, print), faulthandler.enable()"));
    CHECK_OK(NULL, rvm_free(vm));
    note_habits(&after);
    CHECK(memcmp(&before, &after, sizeof before) == 0);
}

CASE(no_write_raises_sigpipe) {
    static const char *const writes[] = {
        "print('lost')",
        "os.write(1, b'lost')",
        "os.write(1, bytes(100_000))",
        "os.writev(1, [b'lost'])",
        "os.sendfile(1, os.open(os.__file__, os.O_RDONLY), 0, 10)",
        "left.sendall(b'lost')",
        "left.settimeout(1); left.send(b'lost')",
        "left.sendmsg([b'lost'])",
    };
    int ends[2];
    signal(SIGPIPE, SIG_DFL);
    CHECK(pipe(ends) == 0 && dup2(ends[1], 1) == 1 && close(ends[0]) == 0);
    CHECK_OK(vm, run(vm, "import os, socket\nleft, right = socket.socketpair()\nright.close()"));
    for (size_t at = 0; at < COUNT(writes); at++) {
        CHECK_FAILS(vm, run(vm, writes[at]), RVM_EXCEPTION, "BrokenPipeError");
    }
}

CASE(no_write_raises_sigxfsz) {
    static const char *const writes[] = {
        "file.write(b'lost')",
        "os.write(fd, b'lost')",
        "os.pwrite(fd, b'lost', 0)",
        "file.truncate(10)",
        "os.truncate(file.name, 10)",
        "os.ftruncate(fd, 10)",
        "os.posix_fallocate(fd, 0, 10)",
        "os.copy_file_range(os.open(folder.name + '/cached.py', os.O_RDONLY), fd, 10)",
        "open(os.__file__)",
    };
    signal(SIGXFSZ, SIG_DFL);
    CHECK_OK(vm, run(vm, "import os, pathlib, resource, sys, tempfile\n"
                         "folder = tempfile.TemporaryDirectory()\n"
                         "pathlib.Path(folder.name, 'cached.py').write_text('number = 5')\n"
                         "sys.path.append(folder.name)\n"
                         "sys.dont_write_bytecode = False\n"
                         "file = open(folder.name + '/file', 'wb', 0)\n"
                         "fd = file.fileno()\n"
                         "limits = resource.getrlimit(resource.RLIMIT_FSIZE)\n"
                         "resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))"));
    for (size_t at = 0; at < COUNT(writes); at++) CHECK_FAILS(vm, run(vm, writes[at]), RVM_EXCEPTION, "too large");
    CHECK_PYTHON(vm, "import cached\ncached.number == 5 and os.listdir(folder.name + '/__pycache__') == []");
    CHECK_OK(vm, run(vm, "resource.setrlimit(resource.RLIMIT_FSIZE, limits), file.close(), folder.cleanup()"));
}

// Under a host, rvm waits for a socket itself, so that a stop can reach it.
CASE(long_transfers_move_all_their_bytes) {
    static const char *const writes[] = {
        "os.write(right.fileno(), data)",
        "os.writev(right.fileno(), [data[:5], b'', data[5:70_000], data[70_000:]])",
        "os.sendfile(right.fileno(), file, 3, 1 << 30)",
        "os.sendfile(right.fileno(), file, None, 1 << 30)",
    };
    require_modules(vm, "_socket");
    CHECK_OK(vm, run(vm, "import os, socket\n"
                         "from concurrent.futures import ThreadPoolExecutor\n"
                         "pool, (left, right), pipe = ThreadPoolExecutor(1), socket.socketpair(), os.pipe()\n"
                         "data, file = os.urandom(1_000_001), os.memfd_create('')\n"
                         "os.write(file, b'not' + data), os.lseek(file, 3, os.SEEK_SET)"));
    for (size_t at = 0; at < COUNT(writes); at++) {
        CHECK_OK(vm, run(vm, "received = pool.submit(left.recvmsg, len(data), 0, socket.MSG_WAITALL)"));
        CHECK(eval(vm, writes[at]).as.i == 1000001);
        CHECK_PYTHON(vm, "received.result()[0] == data");
    }
    CHECK_OK(vm, run(vm, "received = pool.submit(open(pipe[0], 'rb', closefd=False).read, len(data))"));
    CHECK_PYTHON(vm, "os.writev(pipe[1], [data[:5000], data[5000:]]) == len(data) and received.result() == data");
    // What fits needs no reader.
    CHECK_PYTHON(vm, "[os.write(right.fileno(), data[:60_000]) for _ in 'ab'] == [60_000] * 2");
    CHECK_PYTHON(vm, "os.write(right.fileno(), b'ab') == os.writev(right.fileno(), [b'c', b'd']) == 2");
    CHECK_PYTHON(vm, "left.recv(120_004, socket.MSG_WAITALL) == data[:60_000] * 2 + b'abcd'");
    CHECK_OK(vm, run(vm, "right.send(b'a'), socket.send_fds(right, [b'b'], [file]), right.send(b'c')\n"
                         "message, items, *_ = left.recvmsg(3, 64, socket.MSG_WAITALL)\n"
                         "pool.shutdown()"));
    CHECK_PYTHON(vm, "message == b'ab' and [item[1] for item in items] == [socket.SCM_RIGHTS]");
}

CASE(blocking_sockets_behave_as_the_system_has_them) {
    static const char *const waits[] = {
        "left.recv(1)", "left.recvmsg(1)", "os.read(left.fileno(), 1)", "left.sendall(bytes(1 << 24))",
    };
    require_modules(vm, "_socket");
    CHECK_OK(vm, run(vm, "import os, socket, struct, threading\n"
                         "left, right = socket.socketpair()\n"
                         "data = os.urandom(1 << 20)\n"
                         "threading.Thread(target=right.sendmsg, args=[[data[:5], b'', data[5:]]]).start()"));
    CHECK_PYTHON(vm, "left.recv(len(data), socket.MSG_WAITALL) == data");
    CHECK_OK(vm, run(vm, "for option in socket.SO_RCVTIMEO, socket.SO_SNDTIMEO:\n"
                         "    left.setsockopt(socket.SOL_SOCKET, option, struct.pack('qq', 0, 10_000))"));
    for (size_t at = 0; at < COUNT(waits); at++) CHECK_FAILS(vm, run(vm, waits[at]), RVM_EXCEPTION, "BlockingIOError");
    CHECK_PYTHON(vm, "right.send(b'short') and left.recv(10, socket.MSG_WAITALL) == b'short'");
    CHECK_OK(vm, run(vm, "listener = socket.socket(socket.AF_UNIX)\nlistener.bind('')\nlistener.listen()"));
    CHECK_FAILS(vm, run(vm, "listener.recv(1)"), RVM_EXCEPTION, "OSError");
}

// The C library would free the old array as the environment grows.
CASE(a_script_frees_no_environment_that_the_host_may_be_reading) {
    CHECK_OK(vm, run(vm, "import os\nos.putenv('RVM_FIRST', '1')"));
    char **held = environ, *first = held[0];
    CHECK_OK(vm, run(vm, "for number in range(5000): os.putenv(f'RVM_{number}', str(number))"));
    CHECK(held != environ && held[0] == first);
    set_environment("RVM_HOST", "1");
    CHECK_OK(vm, run(vm, "os.putenv('RVM_LAST', '1')"));
    CHECK(getenv("RVM_FIRST") && getenv("RVM_HOST") && getenv("RVM_LAST") && !strcmp(getenv("RVM_4999"), "4999"));
}

static atomic_bool is_over;

static void keep_busy(void *unused MAYBE_UNUSED) {
    while (!is_over) live_briefly();
}

static void require_fork_beside_threads(void) {
#ifdef __SANITIZE_ADDRESS__
    skip("the child of a fork can find the sanitizer's allocator locked");
#endif
}

CASE(the_child_of_a_fork_has_instances_and_limits) {
    require_fork_beside_threads();
    CHECK_OK(vm, rvm_set_limit(vm, RVM_LIMIT_CALL_MILLISECONDS, 5));
    thread *other = thread_start(keep_busy, NULL);
    for (int round = 0; round < 30; round++) {
        int status;
        pid_t child = fork();
        CHECK_FAILS(vm, run(vm, "while True: pass"), RVM_LIMIT, "time limit");
        if (child == 0) {
            live_briefly();
            _exit(rvm_free(vm));
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    is_over = true;
    thread_join(other);
}

#define USE_SHARED_STATE \
    "time.localtime(), time.strftime('%c'), os.strerror(2), _locale.localeconv(), os.unsetenv('A')"

static void keep_using_shared_state(void *vm) {
    CHECK_FAILS(vm, run(vm, "while True: " USE_SHARED_STATE), RVM_INTERRUPTED, "");
    is_over = true;
}

CASE(the_child_of_a_fork_finds_the_c_library_unlocked) {
    require_fork_beside_threads();
    rvm_vm *busy = start();
    rvm_remote *remote;
    CHECK_OK(vm, run(vm, "import _locale, os, time"));
    CHECK_OK(busy, run(busy, "import _locale, os, time"));
    CHECK_OK(busy, rvm_remote_new(busy, &remote));
    thread *other = thread_start(keep_using_shared_state, busy);
    for (int round = 0; round < 100; round++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(run(vm, USE_SHARED_STATE));
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    for (; !is_over; sleep_milliseconds(1)) CHECK_OK(NULL, rvm_remote_interrupt(remote));
    thread_join(other);
    rvm_remote_free(remote);
    CHECK_OK(NULL, rvm_free(busy));
}

#endif
