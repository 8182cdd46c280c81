// What the library exports, and its table of functions.

#include "../suite.h"

CASE(the_table_works) {
    const rvm_api *api = rvm_get_api(RVM_API_VERSION);
    rvm_value value;
    CHECK(api->rvm_eval(vm, "6 * 7", 5, NULL, &value) == RVM_OK && is_int(value, 42));
}

BARE_CASE(every_function_is_exported) {
#define IS_EXPORTED(result, name, parameters) CHECK(library_find(library, #name));
    RVM_FUNCTIONS(IS_EXPORTED)
    CHECK(library_find(library, "rvm_get_api"));
}

BARE_CASE(each_export_is_the_tables_entry) {
    const rvm_api *api = rvm_get_api(RVM_API_VERSION);
    CHECK(api && api->struct_size >= sizeof *api);
#define IS_ENTRY(result, name, parameters) CHECK(api->name == name);
    RVM_FUNCTIONS(IS_ENTRY)
}

BARE_CASE(only_known_versions_have_a_table) {
    for (uint32_t version = 1; version <= RVM_API_VERSION; version++) CHECK(rvm_get_api(version));
    CHECK(!rvm_get_api(0) && !rvm_get_api(UINT32_MAX));
}

BARE_CASE(the_library_names_its_release) {
    unsigned major, minor, patch;
    CHECK(sscanf(rvm_version(), "%u.%u.%u", &major, &minor, &patch) == 3);
}
