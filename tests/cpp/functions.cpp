// Functions, instances and errors.

#include <mutex>
#include <thread>

#include "check.hpp"

static int add(int left, int right) noexcept { return left + right; }

CASE(parameters_are_deduced) {
    vm.def("add", add);
    vm.def("label", [](std::string it, rvm::context, std::optional<size_t> n) { return it.size() + n.value_or(0); });
    vm.def("count", [calls = 0]() mutable { return ++calls; });
    vm.def("tail", [](int, rvm::rest others) { return others; });
    CHECK(vm.eval("add(1, 2), label('ab'), label('ab', 1), count(), count()").repr() == "(3, 2, 3, 1, 2)");
    CHECK(vm.eval("tail(1), tail(1, 'a', [2])").repr() == "([], ['a', [2]])");
    CHECK(vm.eval("import inspect; inspect.signature(label)").str() == "(arg1, arg2=None, /)");
    CHECK_THROWS("TypeError: add() missing 1 required positional argument", vm.eval("add(1)"));
}

CASE(a_wrong_argument_is_named) {
    vm.def("add", add);
    vm.def("label", [](rvm::context, std::string) {});
    CHECK_THROWS("OverflowError: add() argument 2: 2147483648 is not", vm.eval("add(1, 2**31)"));
    CHECK_THROWS("TypeError: add() argument 1: 'str' object", vm.eval("add('1', 2)"));
    CHECK_THROWS("TypeError: label() argument 1: expected str, not int", vm.eval("label(1)"));
    vm.eval("class Odd:\n def __index__(self): raise TypeError('mine')");
    CHECK_THROWS("TypeError: mine", vm.eval("add(Odd(), 1)"));
}

CASE(a_signature_gives_names_and_defaults) {
    vm.new_module("sums").def("add(left, *, right=10)\n\nAdds.", add).def("odd(only)", add).set("ZERO", 0);
    CHECK(vm.eval("from sums import *; add(1), add(right=ZERO, left=2), add.__doc__").repr() == "(11, 2, 'Adds.')");
    CHECK_THROWS("TypeError: the signature of odd() gives 1 arguments", vm.eval("odd(1)"));
    CHECK_THROWS("SyntaxError", vm.def("add(", add));
}

CASE(functions_go_both_ways) {
    vm.def("twice", [](std::function<int(int)> once) { return [once](int n) { return once(once(n)); }; });
    CHECK(vm.eval("twice(lambda n: n * 3)").as<std::function<int(int)>>()(2) == 18);
    CHECK_THROWS("TypeError: twice() argument 1: expected a callable, not int", vm.eval("twice(1)"));
    CHECK(vm.make(add)(1, 2).as<int>() == 3 && vm.make(std::function<void()>()).is_none());
}

CASE(captures_go_with_their_function) {
    auto shared = std::make_shared<int>(5);
    vm.def("read", [shared, only = std::make_unique<int>(1)] { return *shared + *only; });
    CHECK_THROWS("SyntaxError", vm.def("no name", [shared] {}));
    CHECK(vm.eval("read()").as<int>() == 6 && shared.use_count() == 2);
    vm.eval("del read");
    CHECK(shared.use_count() == 1);
}

CASE(cpp_exceptions_become_pythons) {
    auto thrown_as = [&](auto exception) {
        vm.def("fail", [exception] { throw exception; });
        return vm.eval("try: fail()\nexcept Exception as error: seen = repr(error)\nseen").str();
    };
    CHECK(thrown_as(std::out_of_range("far")) == "IndexError('far')");
    CHECK(thrown_as(std::invalid_argument("bad")) == "ValueError('bad')");
    CHECK(thrown_as(std::bad_alloc()) == "MemoryError()");
    CHECK(thrown_as(std::logic_error("\xff")) == "RuntimeError('\uFFFD')");
    CHECK(thrown_as(42).rfind("RuntimeError", 0) == 0);
    CHECK(thrown_as(rvm::error("KeyError", "k")) == "KeyError('k')");
    CHECK(thrown_as(rvm::error("Unheard", "of")) == "RuntimeError('Unheard: of')");
}

CASE(an_exception_passes_through_cpp_unchanged) {
    vm.def("relay", [](rvm::value function) { function(); });
    vm.eval("class Mine(Exception): pass\nmine = Mine()\ndef fail(): raise mine");
    CHECK(vm.eval("try: relay(fail)\nexcept Mine as error: seen = error\nseen is mine").as<bool>());
    try {
        vm.eval("fail()");
        CHECK(false);
    } catch (const rvm::error &error) {
        CHECK(error.exception().compare(RVM_COMPARE_IDENTICAL, vm.global("mine")));
    }
}

CASE(another_instances_exception_is_raised_anew) {
    rvm::instance other;
    vm.def("ask", [&](std::string source) { other.eval(source); });
    CHECK_THROWS("ValueError: far away", vm.eval("ask('raise ValueError(\"far away\")')"));
    CHECK_THROWS("RuntimeError: Traceback", vm.eval("ask('class Own(Exception): pass\\nraise Own')"));
}

CASE(an_error_outlives_its_instance) {
    try {
        rvm::instance().eval("import sys\nsys.exit(3)", "quit.py");
        CHECK(false);
    } catch (const rvm::error &error) {
        CHECK(error.status() == RVM_EXIT && error.exit_code() == 3 && error.type_name() == "SystemExit");
        CHECK(error.filename() == "quit.py" && error.line() == 2 && error.exception().is_none());
        CHECK(std::string_view(error.what()).find("    sys.exit(3)") != std::string_view::npos);
    }
}

CASE(a_callback_may_throw_while_its_instance_is_freed) {
    std::string printed;
    {
        rvm::instance brief(rvm::config().set_output([&](uint32_t, std::string_view text) { printed += text; }));
        brief.def("relay", [](rvm::value function) { function(); });
        brief.eval("import atexit; atexit.register(relay, lambda: 1 / 0)");
    }
    CHECK(printed.find("ZeroDivisionError") != printed.npos);
}

CASE(options_are_checked) {
    rvm::instance other(rvm::config().set("argv", "één"));
    vm = std::move(other);
    CHECK(vm.import("sys").attr("argv").repr() == "['één']" && !other.get());
    try {
        rvm::config().set("colour", "red");
        CHECK(false);
    } catch (const rvm::error &error) {
        CHECK(error.status() == RVM_MISUSE && error.message().find("colour") != std::string::npos);
    }
}

static rvm_status status_of(rvm::context vm, std::string_view source) {
    try {
        vm.eval(source);
        return RVM_OK;
    } catch (const rvm::error &error) {
        return error.status();
    }
}

CASE(a_stop_passes_through_cpp) {
    vm.def("spin", [](rvm::context self) {
        for (;;) self.poll();
    });
    vm.set_limit(RVM_LIMIT_CALL_MILLISECONDS, 50);
    CHECK(status_of(vm, "spin()") == RVM_LIMIT);
    vm.set_limit(RVM_LIMIT_CALL_MILLISECONDS, 0);
    rvm::remote remote = vm.new_remote();
    vm.def("stop", [remote] { remote.interrupt(); });
    CHECK(status_of(vm, "stop(); spin()") == RVM_INTERRUPTED && status_of(vm, "1") == RVM_OK);
    vm = rvm::instance();
    CHECK(!remote.interrupt());
}

CASE(the_lock_can_be_held_and_released) {
    vm.def("wait", [](rvm::context self) {
        self.without_lock([&] {
            std::thread([&] { self.set_global("visited", true); }).join();
            throw std::out_of_range("late");
        });
    });
    std::lock_guard held(vm);
    CHECK_THROWS("IndexError: late", vm.eval("wait()"));
    CHECK(vm.global("visited").as<bool>());
}
