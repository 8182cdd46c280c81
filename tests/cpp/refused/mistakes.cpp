// Mistakes that must not compile, each with words that the compiler's message must have.

#include <rvm.hpp>

struct Thing {
    explicit Thing(int);
    Thing(Thing &&);
    std::string_view label;
};
struct Other {};

void mistakes(rvm::context vm, rvm::value it, Thing thing) {
    vm.def("f", [](auto) {});                           // error: must not be generic or overloaded
    vm.def("f", [](std::string &) {});                  // error: would refer to a converted copy
    vm.def("f", [](Thing &&) {});                       // error: would move from a script's object
    vm.def("f", [](int *) {});                          // error: only pointers to bound classes
    vm.def("f", [](rvm::rest, int) {});                 // error: rvm::rest must come last
    vm.def("f", [](std::unique_ptr<Thing>) {});         // error: Python cannot give up an object
    vm.eval("''").as<std::string_view>();               // error: this text would outlive its value
    it.as<std::vector<std::string_view>>();             // error: this view would outlive its item
    it.as<const std::string &>();                       // error: there is nothing to refer to
    it(rvm::keyword("a", 1), 2);                        // error: keyword arguments must come last
    it(thing);                                          // error: this class cannot be copied
    vm.share(&thing, {1});                              // error: the items of a buffer must be numbers
    vm.new_class<Thing, Other>("Thing");                // error: not a public base
    auto bound = vm.new_class<Thing>("Thing");
    bound.init<std::string>();                          // error: no constructor with these parameters
    bound.def("f", [] {});                              // error: first parameter must be its object
    bound.property("label", &Thing::label);             // error: use readonly
}
