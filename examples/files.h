// Reading a script, for the examples in C.

#include <stdio.h>
#include <stdlib.h>

// Gives a file's content for the caller to free, or NULL with `errno` set.
static char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    char *content = NULL;
    for (*size = 0; !feof(file);) {
        size_t room = *size + 4096;
        char *larger = ferror(file) ? NULL : realloc(content, *size + room);
        if (!larger) {
            free(content);
            content = NULL;
            break;
        }
        content = larger;
        *size += fread(content + *size, 1, room, file);
    }
    fclose(file);
    return content;
}
