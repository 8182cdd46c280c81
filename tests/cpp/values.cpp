// Values, conversions and buffers.

#include <deque>
#include <list>
#include <map>
#include <set>
#include <unordered_map>

#include "check.hpp"

using namespace std::literals;

namespace {
enum class Colour : uint8_t { red, green };
struct Celsius {
    double degrees;
};
}  // namespace

template <> struct rvm::convert<Celsius> {
    static Celsius from(const rvm::value &it) { return {it.as<double>() - 273}; }
    static rvm::value to(rvm::context vm, Celsius it) { return vm.make(it.degrees + 273); }
};

template <class T> static bool goes_both_ways(rvm::context vm, const T &original, std::string_view repr) {
    rvm::value made = vm.make(original);
    return made.repr() == repr && made.as<T>() == original;
}

CASE(scalars_go_both_ways) {
    CHECK(goes_both_ways(vm, true, "True") && goes_both_ways(vm, 1.5f, "1.5") && goes_both_ways(vm, nullptr, "None"));
    CHECK(goes_both_ways(vm, INT64_MIN, "-9223372036854775808"));
    CHECK(goes_both_ways(vm, UINT64_MAX, "18446744073709551615"));
    CHECK(goes_both_ways(vm, Colour::green, "1"));
    CHECK(goes_both_ways(vm, "é\0"s, "'é\\x00'") && goes_both_ways(vm, std::string_view(), "''"));
    CHECK(goes_both_ways(vm, std::vector{std::byte{0}, std::byte{255}}, "b'\\x00\\xff'"));
    CHECK(goes_both_ways(vm, std::vector<std::byte>(), "b''"));
    CHECK(vm.make(static_cast<const char *>(nullptr)).is_none() && vm.make(std::nullopt).is_none());
    CHECK(vm.make(std::vector<Celsius>{{1}}).repr() == "[274.0]" && vm.eval("273").as<Celsius>().degrees == 0);
}

CASE(numbers_are_checked) {
    CHECK(vm.eval("-128").as<int8_t>() == -128 && vm.eval("255").as<uint8_t>() == 255);
    CHECK_THROWS("OverflowError: 128 is not from -128 to 127", vm.eval("128").as<int8_t>());
    CHECK_THROWS("OverflowError: 256 is not from 0 to 255", vm.eval("256").as<Colour>());
    CHECK_THROWS("OverflowError", vm.eval("-1").as<size_t>());
    CHECK_THROWS("OverflowError", vm.eval("2**63").as<int64_t>());
    CHECK_THROWS("OverflowError", vm.eval("1e39").as<float>());
    CHECK(std::isinf(vm.eval("1e999").as<float>()) && vm.eval("2").as<double>() == 2);
    CHECK_THROWS("TypeError", vm.eval("1.0").as<int>());
    CHECK_THROWS("TypeError: expected bool, not int", vm.eval("1").as<bool>());
}

CASE(text_is_checked) {
    rvm::value text = vm.eval("'a\\0b'");
    CHECK_THROWS("ValueError: embedded null", text.as<const char *>());
    CHECK_THROWS("UnicodeDecodeError", vm.make("\xff"));
    CHECK_THROWS("TypeError", vm.eval("b'a'").as<std::string>());
}

CASE(containers_go_both_ways) {
    CHECK(goes_both_ways(vm, std::vector<bool>{true, false}, "[True, False]"));
    CHECK(goes_both_ways(vm, std::deque<std::list<int>>{{1}, {}}, "[[1], []]"));
    CHECK(goes_both_ways(vm, std::set<int>{2, 1}, "{1, 2}"));
    CHECK(goes_both_ways(vm, std::map<std::string, std::optional<int>>{{"a", 1}, {"b", {}}}, "{'a': 1, 'b': None}"));
    CHECK(goes_both_ways(vm, std::unordered_map<int, bool>{{1, true}}, "{1: True}"));
    CHECK(goes_both_ways(vm, std::tuple(1, std::pair("a"s, 2.5), std::array{3, 4}), "(1, ('a', 2.5), (3, 4))"));
    CHECK(goes_both_ways(vm, std::tuple(), "()"));
    using mixed = std::variant<std::monostate, bool, int, std::string>;
    CHECK(goes_both_ways(vm, std::vector<mixed>{{}, true, 1, "a"s}, "[None, True, 1, 'a']"));
    CHECK_THROWS("TypeError", vm.eval("1.5").as<mixed>());
    CHECK_THROWS("OverflowError", vm.eval("2**40").as<mixed>());
}

CASE(containers_of_the_wrong_shape_are_refused) {
    CHECK(vm.eval("(n * n for n in range(3))").as<std::vector<int>>() == std::vector{0, 1, 4});
    CHECK_THROWS("ZeroDivisionError", vm.eval("(1 // n for n in (1, 0))").as<std::vector<int>>());
    CHECK_THROWS("TypeError: expected a collection, not str", vm.eval("'ab'").as<std::vector<std::string>>());
    CHECK_THROWS("TypeError: expected 2 items, not 3", vm.eval("1, 2, 3").as<std::pair<int, int>>());
    CHECK_THROWS("TypeError: expected a mapping, not list", vm.eval("[0]").as<std::map<int, int>>());
}

// Otherwise `dict["key"] = item` would compile, and do nothing.
static_assert(!std::is_assignable_v<rvm::value, rvm::value>);

CASE(a_value_owns_one_reference) {
    vm.eval("import weakref\nclass Thing: pass\nthing = Thing(); alive = weakref.ref(thing)");
    rvm::value first = vm.global("thing"), second = first, third = std::move(first), alive = vm.global("alive");
    vm.eval("del thing");
    second = rvm::value();
    CHECK(first.is_none() && !first && alive().compare(RVM_COMPARE_IDENTICAL, third));
    third = vm.make(1);
    CHECK(alive().is_none());
}

CASE(values_have_attributes_items_and_calls) {
    rvm::value dict = vm.global("dict")(rvm::keyword("a", 1), rvm::keyword("b"s, "two"));
    dict.set_item(3, std::vector{4});
    CHECK(dict.size() == 3 && dict.contains("a") && dict[3][0].as<int>() == 4 && dict["b"].str() == "two");
    CHECK(dict.type_name() == "dict" && dict.has_trait(RVM_IS_DICT) && dict.is_instance(vm.global("dict")));
    std::string keys;
    for (const rvm::value &key : dict) keys += key.str();
    CHECK(keys == "ab3");
    rvm::value sorted = vm.global("sorted")(std::vector{1, 3, 2}, rvm::keyword("key", [](int n) { return -n; }));
    CHECK(sorted.repr() == "[3, 2, 1]");
    rvm::value sys = vm.import("sys");
    sys.set_attr("mark", dict);
    CHECK(sys.has_attr("mark") && sys.attr("mark").attr("get")("none", rvm::value()).is_none());
    CHECK_THROWS("KeyError: 'c'", dict["c"]);
}

CASE(memory_is_shared_both_ways) {
    int64_t cells[2][3] = {};
    rvm::value view = vm.share(cells[0], {2, 3});
    vm.set_global("cells", view);
    vm.eval("cells[1, 2] = 7");
    CHECK(cells[1][2] == 7);
    {
        auto same = view.as<rvm::buffer<long>>();
        CHECK(same.data() == cells[0] && same.size() == 6 && same.shape() == std::vector<size_t>{2, 3});
        CHECK_THROWS(": scripts still have views", view.revoke());
    }
    CHECK_THROWS("TypeError: expected the format 'd', not 'q'", view.as<rvm::buffer<double>>());
    view.revoke();
    CHECK_THROWS("ValueError", vm.eval("cells[0, 0]"));
    CHECK_THROWS("BufferError", vm.eval("b'a'").as<rvm::buffer<uint8_t>>());
    CHECK_THROWS("BufferError: the items are not aligned",
                 vm.eval("memoryview(bytearray(9))[1:].cast('d')").as<rvm::buffer<double>>());
    static const float constant[] = {1};
    CHECK(vm.share(constant, {1}).attr("readonly").as<bool>());
}

CASE(limits_end_the_conversion_of_an_endless_iterable) {
    vm.def("count", [](const std::vector<std::string> &words) { return words.size(); });
    vm.eval("from itertools import cycle\nclass Endless:\n    def keys(self): return cycle([1])");
    vm.set_limit(RVM_LIMIT_MEMORY_BYTES, 8 << 20);
    CHECK_THROWS("MemoryError", vm.eval("count(cycle(['word']))"));
    CHECK_THROWS("MemoryError", vm.eval("cycle([1])").as<std::set<int>>());
    CHECK_THROWS("MemoryError", (vm.eval("Endless()").as<std::map<int, int>>()));
}
