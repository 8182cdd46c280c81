// A host that has one scoped_interpreter after another. It is given the folder of the test extensions.

#include <pybind11/embed.h>

namespace py = pybind11;

struct Point {
    int x;
};

PYBIND11_EMBEDDED_MODULE(host, module) {
    py::class_<Point>(module, "Point").def(py::init<int>()).def_readwrite("x", &Point::x);
}

// A failed assertion is an exception that nothing catches.
static void run(const char *source) {
    py::scoped_interpreter interpreter;
    py::exec(source);
    py::exec("import gc, host; point = host.Point(20); point.x += 1; gc.collect()");
    if (py::globals()["point"].cast<Point &>().x != 21) {
        std::abort();
    }
}

int main(int count, char **arguments) {
    if (count != 2 || setenv("PYTHONPATH", arguments[1], 1) != 0) {
        return 2;
    }
    run("import colorsys");
    run("import sys; assert 'colorsys' not in sys.modules; import loading");
    run("import sys; assert sys.modules['loading'].counts()[0] == 1");
    run("import bound; assert bound.Box(1).content == 1");
    run("import sys; assert 'bound' not in sys.modules; import host, bound; assert bound.Box(2).content == 2");
    run("import bound; assert bound.Box(3).content == 3");
}
