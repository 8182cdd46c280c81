// A C++ application that shares its memory with numpy. It owns a heated plate, and a script spreads the heat in place.
//
//     heat FOLDER...     where heat.py and numpy are

#include <iomanip>
#include <iostream>
#include <rvm.hpp>

struct Plate {
    static constexpr size_t rows = 5, columns = 7;
    std::vector<double> cells = std::vector<double>(rows * columns);
    double conductivity = 0.25;

    void heat(size_t row, size_t column, double degrees) {
        if (row >= rows || column >= columns) throw std::out_of_range("that is not on the plate");
        cells[row * columns + column] += degrees;
    }
};

static void print_row(const double *first, const double *last) {
    for (; first != last; ++first) std::cout << std::fixed << std::setprecision(1) << std::setw(6) << *first;
    std::cout << '\n';
}

int main(int argc, char **argv) try {
    Plate plate;  // It is lent to the instance, so it comes first and goes last.
    rvm::config config;
    config.set("extensions", "1").set("write_bytecode", "0");
    for (int at = 1; at < argc; at++) config.set("path", argv[at]);
    rvm::instance vm(config);

    vm.new_module("workshop")
        .new_class<Plate>("Plate")
        .def("heat(self, row, column, degrees=100)", &Plate::heat)
        .property("conductivity", &Plate::conductivity);

    rvm::value cells = vm.share(plate.cells.data(), {Plate::rows, Plate::columns});
    rvm::value peaks = vm.import("heat").attr("simulate")(&plate, cells, rvm::keyword("steps", 2));
    // Modules outlive the instance that loads extensions. This throws if the script has kept an array of the cells.
    cells.revoke();

    std::cout << "The plate, in C++'s memory:\n";
    for (size_t row = 0; row < Plate::rows; row++) {
        print_row(plate.cells.data() + row * Plate::columns, plate.cells.data() + (row + 1) * Plate::columns);
    }
    std::cout << "The peak of each column, in numpy's memory:\n";
    auto numbers = peaks.as<rvm::buffer<const double>>();
    print_row(numbers.begin(), numbers.end());
} catch (const rvm::error &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
