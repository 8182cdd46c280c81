// A plugin host. It opens rvm at run time, and gives each script its own instance and limits. Each line of the input
// goes to every script's `on_event`, and a script whose file has changed is reloaded first.
//
//     plugins LIBRARY SCRIPT...

#define RVM_NO_PROTOTYPES  // The program is not linked with rvm: every call goes through `api`.

#include <dlfcn.h>
#include <rvm.h>
#include <string.h>

#include "files.h"

static const rvm_api *api;

typedef struct plugin {
    const char *path;
    // The source that was last read, whether or not it loaded.
    char *source;
    size_t size;
    // NULL until a version has loaded.
    rvm_vm *vm;
    rvm_value on_event;
} plugin;

static void report(const plugin *self, rvm_vm *vm, rvm_status status) {
    rvm_error error = {.struct_size = sizeof error};
    if (!vm || api->rvm_error_info(vm, &error) != RVM_OK) {
        printf("%s: %s\n", self->path, api->rvm_error_text(vm));
    } else if (status == RVM_LIMIT) {
        printf("%s: reached a limit (%s)\n", self->path, error.type_name);
    } else {
        printf("%s: %s at %s:%d: %s\n", self->path, error.type_name, error.filename, error.line, error.message);
    }
}

// say(text): the one thing that this host offers its plugins.
static rvm_status say(rvm_vm *vm, void *data, const rvm_value *args, size_t count, rvm_value *out) {
    (void)count, (void)out;
    const plugin *self = data;
    const char *text;
    rvm_status status = api->rvm_to_utf8(vm, &args[0], &text, NULL);
    if (status == RVM_OK) printf("%s: %s\n", self->path, text);
    return status;
}

static rvm_status start(plugin *self, const rvm_config *config, rvm_vm **vm, rvm_value *on_event) {
    rvm_eval_options options = {.struct_size = sizeof options, .filename = self->path};
    rvm_value host;
    rvm_status status = api->rvm_new(config, vm);
    if (status == RVM_OK) status = api->rvm_set_limit(*vm, RVM_LIMIT_MEMORY_BYTES, 16 << 20);
    if (status == RVM_OK) status = api->rvm_set_limit(*vm, RVM_LIMIT_CALL_MILLISECONDS, 30000);  // For imports.
    if (status == RVM_OK) status = api->rvm_module_new(*vm, "host", &host);
    if (status == RVM_OK) status = api->rvm_define(*vm, &host, RVM_DEFINE_FUNCTION, "say(text)", say, self, NULL);
    if (status == RVM_OK) status = api->rvm_eval(*vm, self->source, self->size, &options, NULL);
    if (status == RVM_OK) status = api->rvm_set_limit(*vm, RVM_LIMIT_CALL_MILLISECONDS, 1000);  // For each event.
    if (status == RVM_OK) status = api->rvm_get_global(*vm, "on_event", on_event);
    return status;
}

// A new version gets a new instance, so nothing of the old one lingers. If it fails to load, the old one stays.
static void reload_if_changed(plugin *self, const rvm_config *config) {
    size_t size;
    char *source = read_file(self->path, &size);
    if (!source) {
        perror(self->path);
        return;
    }
    int is_same = self->source && size == self->size && memcmp(source, self->source, size) == 0;
    free(self->source);
    self->source = source;
    self->size = size;
    if (is_same) return;

    rvm_vm *vm;
    rvm_value on_event;
    rvm_status status = start(self, config, &vm, &on_event);
    if (status != RVM_OK) {
        report(self, vm, status);
        api->rvm_free(vm);
        return;
    }
    printf("%s: %s\n", self->path, self->vm ? "reloaded" : "loaded");
    api->rvm_free(self->vm);  // This releases its values too.
    self->vm = vm;
    self->on_event = on_event;
}

static void send_event(const plugin *self, const char *line) {
    rvm_value event;
    rvm_status status = api->rvm_str_new(self->vm, line, strcspn(line, "\r\n"), &event);
    if (status == RVM_OK) status = api->rvm_call(self->vm, &self->on_event, &event, 1, NULL);
    if (status != RVM_OK) report(self, self->vm, status);
    api->rvm_release(self->vm, &event);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: plugins LIBRARY SCRIPT...\n", stderr);
        return 2;
    }
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    const rvm_api *(*get_api)(uint32_t) = library ? dlsym(library, "rvm_get_api") : NULL;
    if (!get_api || !(api = get_api(RVM_API_VERSION))) {
        fprintf(stderr, "%s\n", get_api ? "the library is older than this program" : dlerror());
        return 1;
    }
    rvm_config *config;
    if (api->rvm_config_new(&config) != RVM_OK || api->rvm_config_set(config, "restricted", "1") != RVM_OK) {
        fprintf(stderr, "%s\n", api->rvm_error_text(NULL));
        return 1;
    }

    int count = argc - 2;
    plugin plugins[count];
    for (int at = 0; at < count; at++) plugins[at] = (plugin){.path = argv[at + 2]};
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        for (plugin *each = plugins; each < plugins + count; each++) {
            reload_if_changed(each, config);
            if (each->vm) send_event(each, line);
        }
        putchar('\n');
        fflush(stdout);
    }

    for (int at = 0; at < count; at++) {
        api->rvm_free(plugins[at].vm);
        free(plugins[at].source);
    }
    free(line);
    api->rvm_config_free(config);
    dlclose(library);
}
