// The two forms of platform.h.

#define _POSIX_C_SOURCE 200809L

#include "platform.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void insist(bool holds, const char *action) {
    if (!holds) {
        fprintf(stderr, "could not %s\n", action);
        exit(2);
    }
}

static void *allocate(size_t size) {
    void *block = calloc(1, size);
    insist(block, "allocate memory");
    return block;
}

// A report keeps the start of a child's output.
enum { MOST_OUTPUT = 1 << 16 };

#ifdef _WIN32

#include <windows.h>

void *library_open(const char *path) {
    HMODULE library = LoadLibraryA(path);
    if (!library) {
        fprintf(stderr, "could not open %s: error %lu\n", path, GetLastError());
        exit(2);
    }
    return library;
}

void library_close(void *library) { insist(FreeLibrary(library), "close the library"); }

any_function library_find(void *library, const char *name) { return (any_function)GetProcAddress(library, name); }

struct thread {
    HANDLE handle;
    void (*work)(void *);
    void *argument;
};

static DWORD WINAPI thread_main(void *self) {
    ((thread *)self)->work(((thread *)self)->argument);
    return 0;
}

thread *thread_start(void (*work)(void *), void *argument) {
    thread *self = allocate(sizeof *self);
    *self = (thread){.work = work, .argument = argument};
    self->handle = CreateThread(NULL, 8 << 20, thread_main, self, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    insist(self->handle, "start a thread");
    return self;
}

void thread_join(thread *self) {
    insist(WaitForSingleObject(self->handle, INFINITE) == WAIT_OBJECT_0, "join a thread");
    CloseHandle(self->handle);
    free(self);
}

void sleep_milliseconds(int milliseconds) { Sleep(milliseconds); }

int64_t now_milliseconds(void) { return GetTickCount64(); }

void set_environment(const char *name, const char *value) { insist(_putenv_s(name, value) == 0, "set a variable"); }

static HANDLE temporary_file(void) {
    wchar_t folder[MAX_PATH + 1], path[MAX_PATH];
    insist(GetTempPathW(MAX_PATH + 1, folder) && GetTempFileNameW(folder, L"rvm", 0, path), "name a temporary file");
    SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
    HANDLE file = CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, &inherited, CREATE_ALWAYS,
                              FILE_FLAG_DELETE_ON_CLOSE, NULL);
    insist(file != INVALID_HANDLE_VALUE, "make a temporary file");
    return file;
}

ending run_child(char **own_arguments MAYBE_UNUSED, const char *name, int seconds_allowed) {
    // The command line is already quoted, and a case's name is plain ASCII.
    const wchar_t *own = GetCommandLineW();
    wchar_t *command = allocate((wcslen(own) + strlen(name) + sizeof " --child ") * sizeof *command);
    wcscat(wcscpy(command, own), L" --child ");
    for (wchar_t *end = command + wcslen(command); *name;) *end++ = *name++;

    HANDLE file = temporary_file();
    STARTUPINFOW start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES, .hStdOutput = file, .hStdError = file};
    start.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
    PROCESS_INFORMATION child;
    // A child inherits this, so that its crash opens no dialog.
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    insist(CreateProcessW(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child), "start a child");
    bool is_late = WaitForSingleObject(child.hProcess, seconds_allowed * 1000u) == WAIT_TIMEOUT;
    if (is_late) {
        TerminateProcess(child.hProcess, 1);
        WaitForSingleObject(child.hProcess, INFINITE);
    }
    ending result = {.output = allocate(MOST_OUTPUT + 1)};
    GetExitCodeProcess(child.hProcess, &result.code);
    result.how = is_late ? TIMED_OUT : result.code >= 0x80000000 ? CRASHED : EXITED;
    DWORD size;
    SetFilePointer(file, 0, NULL, FILE_BEGIN);
    insist(ReadFile(file, result.output, MOST_OUTPUT, &size, NULL), "read a child's output");
    CloseHandle(file);
    CloseHandle(child.hThread);
    CloseHandle(child.hProcess);
    free(command);
    return result;
}

#else

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ;

void *library_open(const char *path) {
    // Without a slash, dlopen would search for a library of that name.
    char *explicit_path = allocate(strlen(path) + sizeof "./");
    void *library = dlopen(strcat(strcpy(explicit_path, strchr(path, '/') ? "" : "./"), path), RTLD_NOW | RTLD_LOCAL);
    free(explicit_path);
    if (!library) {
        fprintf(stderr, "could not open %s\n", dlerror());
        exit(2);
    }
    return library;
}

void library_close(void *library) { insist(dlclose(library) == 0, "close the library"); }

any_function library_find(void *library, const char *name) {
    union {
        void *address;
        any_function function;
    } found = {dlsym(library, name)};
    return found.function;
}

struct thread {
    pthread_t handle;
    void (*work)(void *);
    void *argument;
};

static void *thread_main(void *self) {
    ((thread *)self)->work(((thread *)self)->argument);
    return NULL;
}

thread *thread_start(void (*work)(void *), void *argument) {
    thread *self = allocate(sizeof *self);
    *self = (thread){.work = work, .argument = argument};
    insist(pthread_create(&self->handle, NULL, thread_main, self) == 0, "start a thread");
    return self;
}

void thread_join(thread *self) {
    insist(pthread_join(self->handle, NULL) == 0, "join a thread");
    free(self);
}

void sleep_milliseconds(int milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0) continue;
}

int64_t now_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void set_environment(const char *name, const char *value) { insist(setenv(name, value, 1) == 0, "set a variable"); }

static pid_t spawn(char **own_arguments, const char *name, FILE *output) {
    size_t count = 0;
    while (own_arguments[count]) count++;
    char **arguments = memcpy(allocate((count + 3) * sizeof *arguments), own_arguments, count * sizeof *arguments);
    arguments[count] = "--child";
    arguments[count + 1] = (char *)name;

    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), 1);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), 2);
    insist(posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ) == 0, "start a child");
    posix_spawn_file_actions_destroy(&actions);
    free(arguments);
    return child;
}

ending run_child(char **own_arguments, const char *name, int seconds_allowed) {
    FILE *file = tmpfile();
    insist(file, "make a temporary file");
    pid_t child = spawn(own_arguments, name, file), ended;
    int64_t deadline = now_milliseconds() + seconds_allowed * INT64_C(1000);
    int status;
    bool is_late = false;
    while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
        is_late = now_milliseconds() > deadline;
        if (is_late) kill(child, SIGKILL);
        sleep_milliseconds(2);
    }
    insist(ended == child, "wait for a child");
    ending result = {is_late ? TIMED_OUT : WIFEXITED(status) ? EXITED : CRASHED,
                     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), allocate(MOST_OUTPUT + 1)};
    rewind(file);
    result.output[fread(result.output, 1, MOST_OUTPUT, file)] = '\0';
    fclose(file);
    return result;
}

#endif
