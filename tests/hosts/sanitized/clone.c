// ThreadSanitizer cannot follow a child that shares its parent's memory, so under it a subprocess starts from a fork.
#include <unistd.h>

int clone(int (*start)(void *), void *stack, int flags, void *argument, ...) {
    (void)stack, (void)flags;
    pid_t child = fork();
    if (child == 0) _exit(start(argument));
    return child;
}
