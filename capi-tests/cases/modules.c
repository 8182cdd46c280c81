// Importing, and the host's own modules.

#include "../suite.h"

CALLBACK(first) { return *out = args[0], RVM_OK; }

CASE(the_host_imports) {
    rvm_value module, name;
    CHECK_OK(vm, rvm_import(vm, "json.decoder", &module));
    CHECK(rvm_get_attr(vm, &module, "__name__", &name) == RVM_OK && is_text(vm, name, "json.decoder"));
    CHECK_FAILS(vm, rvm_import(vm, "no_such_module", &module), RVM_EXCEPTION, "ModuleNotFoundError");
    CHECK_FAILS(vm, rvm_import(vm, "", &module), RVM_EXCEPTION, "Empty module name");
}

CASE(scripts_import_the_hosts_modules) {
    rvm_value game, audio, volume = rvm_int(11);
    CHECK_OK(vm, rvm_module_new(vm, "game", &game));
    CHECK_OK(vm, rvm_module_new(vm, "game.audio", &audio));
    CHECK_OK(vm, rvm_set_attr(vm, &audio, "VOLUME", &volume));
    CHECK_OK(vm, rvm_define(vm, &game, RVM_DEFINE_FUNCTION, "echo(value=1)\n\nGives it back.", first, NULL, NULL));
    CHECK_PYTHON(vm, "import game.audio\nfrom game import echo\nfrom game.audio import VOLUME\n"
                     "echo(VOLUME) == game.audio.VOLUME == 11");
    CHECK_PYTHON(vm, "(echo.__module__, echo.__doc__) == ('game', 'Gives it back.')");
    CHECK_PYTHON(vm, "import copy, pickle\ncopy.deepcopy(echo) is pickle.loads(pickle.dumps(echo)) is echo");
    CHECK_OK(vm, rvm_module_new(vm, "game", NULL));
    CHECK_PYTHON(vm, "import game; not hasattr(game, 'echo')");
    CHECK_FAILS(vm, rvm_module_new(vm, "absent.child", NULL), RVM_EXCEPTION, "No module named 'absent'");
    CHECK_FAILS(vm, rvm_module_new(vm, "game..x", NULL), RVM_MISUSE, "not the name of a module");
}

CASE(functions_are_defined_in_globals) {
    rvm_value globals = eval(vm, "names = {}; names");
    int frees = 0;
    CHECK_OK(vm, rvm_define(vm, NULL, RVM_DEFINE_FUNCTION, "here(x)", first, NULL, NULL));
    CHECK_OK(vm, rvm_define(vm, &globals, RVM_DEFINE_FUNCTION, "there(x)", first, NULL, NULL));
    CHECK_PYTHON(vm, "here(names['there'](True))");
    CHECK_FAILS(vm, rvm_define(vm, NULL, RVM_DEFINE_METHOD, "f(x)", first, &frees, count_call), RVM_EXCEPTION,
                "need a class");
    CHECK_FAILS(vm, rvm_define(vm, NULL, 5, "f(x)", first, &frees, count_call), RVM_MISUSE, "no kind");
    CHECK_FAILS(vm, rvm_define(vm, NULL, 0, "f(x)", NULL, &frees, count_call), RVM_MISUSE, "function is NULL");
    CHECK(frees == 3);
}

CASE(a_definition_that_a_script_refuses_frees_its_data_at_once) {
    rvm_value owner = eval(vm, "class Closed:\n    def __setattr__(self, name, value): raise KeyError(name)\nClosed()");
    static int frees;
    CHECK_FAILS(vm, rvm_define(vm, &owner, 0, "f(x)", first, &frees, count_call), RVM_EXCEPTION, "KeyError: 'f'");
    CHECK(frees == 1);
}

CASE(a_revoked_function_raises) {
    rvm_value function;
    int frees = 0;
    CHECK_OK(vm, rvm_define(vm, NULL, RVM_DEFINE_FUNCTION, "f(x)", first, &frees, count_call));
    CHECK_OK(vm, rvm_get_global(vm, "f", &function));
    CHECK_OK(vm, run(vm, "def use():\n    for n in range(100): f(n)\nuse()"));
    CHECK(rvm_revoke(vm, &function) == RVM_OK && rvm_revoke(vm, &function) == RVM_OK && frees == 1);
    CHECK_FAILS(vm, run(vm, "use()"), RVM_EXCEPTION, "ReferenceError: the host has revoked f()");
    function = eval(vm, "len");
    CHECK_FAILS(vm, rvm_revoke(vm, &function), RVM_EXCEPTION, "cannot be revoked");
}
