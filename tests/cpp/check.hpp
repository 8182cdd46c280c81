// What the tests of rvm.hpp share. Each case gets a new instance, and the first failure ends the program.

#include <cstdio>
#include <cstdlib>
#include <rvm.hpp>

#define CHECK(...) ((__VA_ARGS__) ? void() : fail(__FILE__, __LINE__, #__VA_ARGS__))
#define CHECK_THROWS(text, ...) check_throws(__FILE__, __LINE__, text, [&] { __VA_ARGS__; })
#define CASE(name)                                    \
    static void name(rvm::instance &vm);              \
    static const bool name##_is_listed = enlist(name); \
    static void name([[maybe_unused]] rvm::instance &vm)

inline void fail(const char *file, int line, const std::string &why) {
    std::fprintf(stderr, "%s:%d: %s\n", file, line, why.c_str());
    std::exit(1);
}

// The error's class and message must start with `text`.
inline void check_throws(const char *file, int line, std::string_view text, const std::function<void()> &work) {
    try {
        work();
    } catch (const rvm::error &error) {
        if ((error.type_name() + ": " + error.message()).rfind(text, 0) != 0) fail(file, line, error.what());
        return;
    }
    fail(file, line, "nothing was thrown");
}

inline std::vector<void (*)(rvm::instance &)> cases;

inline bool enlist(void (*run)(rvm::instance &)) {
    cases.push_back(run);
    return true;
}

int main() {
    for (auto run : cases) {
        rvm::instance vm;
        run(vm);
    }
    std::printf("%zu cases ok\n", cases.size());
}
