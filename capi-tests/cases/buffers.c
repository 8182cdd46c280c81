// Memory that goes both ways without a copy.

#include "../suite.h"

static rvm_value share(rvm_vm *vm, rvm_buffer buffer, int *frees) {
    rvm_value view;
    buffer.struct_size = sizeof buffer;
    CHECK_OK(vm, rvm_buffer_new(vm, &buffer, frees, frees ? count_call : NULL, &view));
    CHECK_OK(vm, rvm_set_global(vm, "view", &view));
    return view;
}

CASE(scripts_use_the_hosts_memory_in_place) {
    double cells[2][3] = {{1, 2, 3}, {4, 5, 6}};
    ptrdiff_t shape[] = {2, 3}, turned[] = {3, 2}, strides[] = {8, 24};
    char format[] = "d";
    rvm_buffer grid = {.data = cells, .size = sizeof cells, .format = format, .dimensions = 2, .shape = shape};
    grid.flags = RVM_BUFFER_WRITABLE;
    share(vm, grid, NULL);
    format[0] = 'x', shape[0] = 99, cells[0][0] = 7;
    CHECK_PYTHON(vm, "view[1, 2] = 0.5\nview.tolist() == [[7, 2, 3], [4, 5, 0.5]]");
    CHECK(cells[1][2] == 0.5);
    grid.format = "d", grid.shape = turned, grid.strides = strides;
    share(vm, grid, NULL);
    CHECK_PYTHON(vm, "view.tolist() == [[7, 4], [2, 5], [3, 0.5]] and view.f_contiguous");
}

CASE(plain_bytes_need_no_description) {
    share(vm, (rvm_buffer){.data = "abc", .size = 3}, NULL);
    CHECK_PYTHON(vm, "view == b'abc' and view.readonly");
    CHECK_FAILS(vm, run(vm, "view[0] = 0"), RVM_EXCEPTION, "read-only");
    share(vm, (rvm_buffer){.data = NULL}, NULL);
    CHECK_PYTHON(vm, "bytes(view) == b''");
}

CASE(the_memory_is_freed_after_its_last_view) {
    int frees = 0;
    rvm_value view = share(vm, (rvm_buffer){.data = "abc", .size = 3}, &frees);
    rvm_release(vm, &view);
    CHECK(run(vm, "part = view[1:]; del view") == RVM_OK && frees == 0);
    CHECK(run(vm, "del part") == RVM_OK && frees == 1);
}

static void spoil(void *memory) { *(char *)memory = 'x'; }

BARE_CASE(the_last_finalizer_still_has_the_memory) {
    rvm_vm *vm = start();
    char memory[2] = "a";
    rvm_buffer buffer = {.struct_size = sizeof buffer, .data = memory, .size = 2, .flags = RVM_BUFFER_WRITABLE};
    rvm_value view;
    CHECK_OK(vm, rvm_buffer_new(vm, &buffer, memory, spoil, &view));
    CHECK_OK(vm, rvm_set_global(vm, "view", &view));
    CHECK_OK(vm, run(vm, "class Last:\n"
                         "    def __del__(self, view=view): view[1] = view[0]\n"
                         "import sys; sys.last = Last()"));
    CHECK(rvm_free(vm) == RVM_OK && memory[0] == 'x' && memory[1] == 'a');
}

CASE(memory_is_revoked_once_no_view_is_left) {
    int frees = 0;
    rvm_value view = share(vm, (rvm_buffer){.data = "abc", .size = 3}, &frees);
    rvm_value part = eval(vm, "part = view[1:]; part");
    CHECK_FAILS(vm, rvm_revoke(vm, &part), RVM_EXCEPTION, "not from rvm_buffer_new");
    CHECK_FAILS(vm, rvm_revoke(vm, &view), RVM_BUSY, "still have views");
    CHECK_FAILS(vm, rvm_revoke(vm, &view), RVM_BUSY, "still have views");
    CHECK(frees == 0 && is_true(eval(vm, "part == b'bc'")));
    CHECK_OK(vm, run(vm, "part.release()"));
    CHECK(rvm_revoke(vm, &view) == RVM_OK && frees == 1);
    view = share(vm, (rvm_buffer){.data = "abc", .size = 3}, &frees);
    CHECK(rvm_revoke(vm, &view) == RVM_OK && rvm_revoke(vm, &view) == RVM_OK && frees == 2);
    CHECK_FAILS(vm, run(vm, "view[0]"), RVM_EXCEPTION, "released memoryview");
}

CASE(a_description_must_add_up) {
    static const ptrdiff_t three[] = {3}, negative[] = {-2, -4}, huge[] = {PTRDIFF_MAX, 4};
    static char memory[8];
    const struct {
        rvm_buffer buffer;
        const char *complaint;
    } samples[] = {
        {{.data = NULL, .size = 8}, "data is NULL"},
        {{.data = memory, .size = SIZE_MAX}, "do not make a size"},
        {{.data = memory, .size = 7, .format = "d"}, "do not make a size of 7"},
        {{.data = memory, .size = 8, .format = "d", .item_size = 1}, "8 bytes, not 1"},
        {{.data = memory, .size = 8, .format = "<2i"}, "needs an item_size"},
        {{.data = memory, .size = 8, .format = "\xff", .item_size = 1}, "not UTF-8"},
        {{.data = memory, .size = 8, .dimensions = 1}, "shape is NULL"},
        {{.data = memory, .size = 8, .shape = three}, "dimensions are 0"},
        {{.data = memory, .size = 8, .dimensions = 1, .shape = three}, "do not make a size"},
        {{.data = memory, .size = 8, .dimensions = 2, .shape = negative}, "do not make a size"},
        {{.data = memory, .size = 8, .dimensions = 2, .shape = huge}, "do not make a size"},
        {{.data = memory, .size = 8, .dimensions = 65, .shape = three}, "up to 64 dimensions"},
        {{.data = memory, .size = 8, .flags = RVM_BUFFER_STRIDED}, "unknown flags"},
    };
    int frees = 0;
    for (size_t at = 0; at < COUNT(samples); at++) {
        rvm_buffer buffer = samples[at].buffer;
        buffer.struct_size = sizeof buffer;
        CHECK_FAILS(vm, rvm_buffer_new(vm, &buffer, &frees, count_call, NULL), RVM_MISUSE, samples[at].complaint);
    }
    CHECK(frees == COUNT(samples));
}

CASE(the_host_uses_an_objects_memory_in_place) {
    rvm_value array = eval(vm, "import array; a = array.array('i', [1, 2, 3]); a"), pin;
    rvm_buffer buffer = {.struct_size = sizeof buffer};
    CHECK_OK(vm, rvm_buffer_get(vm, &array, RVM_BUFFER_WRITABLE, &buffer, &pin));
    CHECK(buffer.size == 12 && buffer.item_size == 4 && !strcmp(buffer.format, "i"));
    CHECK(buffer.flags == RVM_BUFFER_WRITABLE && buffer.dimensions == 1 && *buffer.shape == 3 && *buffer.strides == 4);
    ((int *)buffer.data)[2] = 9;
    CHECK_PYTHON(vm, "a[2] == 9");
    CHECK_FAILS(vm, run(vm, "a.append(4)"), RVM_EXCEPTION, "BufferError");
    rvm_release(vm, &pin);
    CHECK_OK(vm, run(vm, "a.append(4)"));
}

CASE(an_object_must_meet_the_flags) {
    rvm_value backwards = eval(vm, "memoryview(b'abcde')[::-2]"), text = new_text(vm, "text"), pin;
    rvm_buffer buffer = {.struct_size = sizeof buffer};
    CHECK_FAILS(vm, rvm_buffer_get(vm, &backwards, 0, &buffer, &pin), RVM_EXCEPTION, "not C-contiguous");
    CHECK_OK(vm, rvm_buffer_get(vm, &backwards, RVM_BUFFER_STRIDED, &buffer, &pin));
    CHECK(buffer.size == 3 && buffer.flags == 0 && ((char *)buffer.data)[*buffer.strides] == 'c');
    CHECK_FAILS(vm, rvm_buffer_get(vm, &backwards, RVM_BUFFER_WRITABLE, &buffer, &pin), RVM_EXCEPTION, "not writable");
    CHECK_FAILS(vm, rvm_buffer_get(vm, &text, 0, &buffer, &pin), RVM_EXCEPTION, "TypeError");
    CHECK_FAILS(vm, rvm_buffer_get(vm, &backwards, 0, &buffer, NULL), RVM_MISUSE, "pin is NULL");
    CHECK_FAILS(vm, rvm_buffer_get(vm, &backwards, 0, NULL, &pin), RVM_MISUSE, "buffer is NULL");
}
