// An extension that shares pybind11's tables with the host.

#include <pybind11/pybind11.h>

struct Box {
    int content;
};

PYBIND11_MODULE(bound, module) {
    pybind11::class_<Box>(module, "Box").def(pybind11::init<int>()).def_readwrite("content", &Box::content);
}
