// rvm for C++17, as a header only. docs/embedding.md is its guide, and the rules of rvm.h hold here too.
//
//     rvm::instance vm;
//     vm.def("greet(name, times=1)", [](std::string name, int times) { ... });
//     auto squares = vm.eval("[n * n for n in range(5)]").as<std::vector<int>>();
//
// Errors.     What fails throws `rvm::error`. What a callback throws becomes a Python exception, and never unwinds rvm.
// Lifetimes.  Values must not outlive their instance, nor must what holds one. An `error` and a `remote` may.
// The rest.   `get()` gives the C handle of anything here, for the functions of rvm.h; `check` takes their status.

#ifndef RVM_HPP
#define RVM_HPP

#include "rvm/class.hpp"
#include "rvm/convert.hpp"
#include "rvm/error.hpp"
#include "rvm/function.hpp"
#include "rvm/instance.hpp"
#include "rvm/value.hpp"

#endif  // RVM_HPP
