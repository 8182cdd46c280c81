// A part of rvm.hpp: instances and their options.

#ifndef RVM_INSTANCE_HPP
#define RVM_INSTANCE_HPP

#include <exception>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "value.hpp"

namespace rvm {
inline namespace v1 {

// An instance that someone else owns. A bound function gets its own by having a parameter of this type.
class context {
public:
    explicit context(rvm_vm *vm) noexcept : vm_(vm) {}
    rvm_vm *get() const noexcept { return vm_; }
    void check(rvm_status status) const { detail::check(vm_, status); }

    // Runs statements in `__main__`, and gives the value of the last if that is an expression.
    value eval(std::string_view source, c_string filename = nullptr) const {
        rvm_eval_options options{};
        options.struct_size = sizeof options;
        options.filename = filename;
        return produce(rvm_eval, detail::start_of(source), source.size(), &options);
    }
    value import(c_string name) const { return produce(rvm_import, name); }

    // A variable of `__main__`, or a builtin.
    value global(c_string name) const { return produce(rvm_get_global, name); }
    template <class T> void set_global(c_string name, T &&to) const {
        check(rvm_set_global(vm_, name, make(std::forward<T>(to)).get()));
    }

    template <class T> value make(T &&from) const { return detail::make(vm_, std::forward<T>(from)); }
    // Calls a function of rvm.h whose last parameter is a resulting value: `vm.produce(rvm_frame_locals, 0)`.
    template <class F, class... A> value produce(F function, A... arguments) const {
        return {vm_, detail::ask<rvm_value>(function, vm_, arguments...)};
    }

    // A `memoryview` of an array in C's order, which must stay until the view has been revoked or the instance freed.
    template <class T> value share(T *data, std::initializer_list<size_t> shape) const {
        const char format[] = {detail::format_of<std::remove_const_t<T>>(), '\0'};
        std::vector<ptrdiff_t> extents;
        rvm_buffer raw{};
        raw.struct_size = sizeof raw;
        raw.data = const_cast<std::remove_const_t<T> *>(data);
        raw.size = sizeof(T);
        for (size_t extent : shape) {
            extents.push_back(static_cast<ptrdiff_t>(extent));
            raw.size *= extent;
        }
        raw.flags = std::is_const_v<T> ? 0 : RVM_BUFFER_WRITABLE;
        raw.dimensions = static_cast<uint32_t>(extents.size());
        raw.format = format;
        raw.shape = extents.data();
        return produce(rvm_buffer_new, &raw, nullptr, nullptr);
    }

    // Binds a function or a lambda in `__main__`. `signature` is a name, or Python's signature: "move(x, y=0)".
    template <class F> void def(c_string signature, F function) const;
    // Binds a class in `__main__`. `Base`, if there is one, must have been bound already.
    template <class T, class Base = void> class_<T> new_class(c_string name, c_string doc = nullptr) const;
    // Makes a module that scripts can import.
    module_ new_module(c_string name) const;

    // `limit` is one of `RVM_LIMIT_*`.
    void set_limit(uint32_t limit, uint64_t to) const { check(rvm_set_limit(vm_, limit, to)); }
    // For a callback that works for long: throws if its call has been stopped.
    void poll() const { check(rvm_poll(vm_)); }
    void collect() const { check(rvm_collect(vm_)); }
    remote new_remote() const { return remote(detail::ask<rvm_remote *>(rvm_remote_new, vm_)); }

    // For `std::lock_guard`: calls are cheaper while the lock is held.
    void lock() const { check(rvm_lock(vm_)); }
    void unlock() const noexcept { rvm_unlock(vm_); }
    // Lets other threads use the instance while a callback blocks in `work`.
    template <class F> void without_lock(F work) const {
        std::exception_ptr thrown;
        auto contained = [&]() noexcept {
            try {
                work();
            } catch (...) {
                thrown = std::current_exception();
            }
        };
        auto run = [](void *data) { (*static_cast<decltype(contained) *>(data))(); };
        check(rvm_without_lock(vm_, run, &contained));
        if (thrown) std::rethrow_exception(thrown);
    }

protected:
    rvm_vm *vm_;
};

// The options of an instance.
class config {
public:
    config() {
        rvm_config *made;
        detail::check(nullptr, rvm_config_new(&made));
        raw_.reset(made);
    }
    rvm_config *get() const noexcept { return raw_.get(); }

    // `rvm_config_set` lists the keys.
    config &set(c_string key, c_string to) {
        detail::check(nullptr, rvm_config_set(get(), key, to));
        return *this;
    }

    // Sends what scripts print to `write(uint32_t stream, std::string_view text)`.
    template <class F> config &set_output(F write) {
        auto forward = [](rvm_vm *vm, void *data, uint32_t stream, const char *text, size_t size) {
            return detail::guarded(vm, [&] { (*static_cast<F *>(data))(stream, std::string_view(text, size)); });
        };
        detail::check(nullptr, rvm_config_set_output(get(), forward, new F(std::move(write)), detail::destroy<F>));
        return *this;
    }

private:
    struct deleter {
        void operator()(rvm_config *raw) const noexcept { rvm_config_free(raw); }
    };
    std::unique_ptr<rvm_config, deleter> raw_;
};

// Owns an instance of Python.
class instance : public context {
public:
    instance() : instance(nullptr) {}
    explicit instance(const config &options) : instance(options.get()) {}
    instance(instance &&other) noexcept : context(std::exchange(other.vm_, nullptr)) {}
    instance &operator=(instance other) noexcept {
        std::swap(vm_, other.vm_);
        return *this;
    }
    ~instance() { rvm_free(vm_); }

private:
    explicit instance(const rvm_config *options) : context(nullptr) { detail::check(nullptr, rvm_new(options, &vm_)); }
};

}  // namespace v1
}  // namespace rvm

#endif  // RVM_INSTANCE_HPP
