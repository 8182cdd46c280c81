// A part of rvm.hpp: errors, on their way out of Python and back into it.

#ifndef RVM_ERROR_HPP
#define RVM_ERROR_HPP

#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "../rvm.h"

namespace rvm {
// The name changes with any change to the inline code, so that plugins built with different releases share none of it.
inline namespace v1 {

class context;
class module_;
class value;
template <class T, class = void> struct convert;
template <class T> class class_;

// A name, a signature or the like, as either kind of string.
class c_string {
public:
    c_string(const char *text) noexcept : text_(text) {}
    c_string(const std::string &text) noexcept : text_(text.c_str()) {}
    operator const char *() const noexcept { return text_; }

private:
    const char *text_;
};

// Reaches an instance that another thread may free at any moment. Copies share one handle.
class remote {
public:
    // Stops the calls that are under way, and tells whether the instance was still there.
    bool interrupt() const noexcept { return rvm_remote_interrupt(get()) == RVM_OK; }
    rvm_remote *get() const noexcept { return handle_.get(); }

private:
    friend class context;
    explicit remote(rvm_remote *handle) : handle_(handle, rvm_remote_free) {}
    std::shared_ptr<rvm_remote> handle_;
};

// A call that failed; `what()` is its traceback. If it leaves a callback, the script gets the very same exception.
class error : public std::runtime_error {
public:
    // For a callback to throw: the built-in exception of that name.
    error(std::string type_name, std::string message) : runtime_error(type_name + ": " + message) {
        parts_->type_name = std::move(type_name);
        parts_->message = std::move(message);
    }

    // Takes over the calling thread's error, after a call of rvm.h to `vm`, or to no instance, has failed.
    error(rvm_vm *vm, rvm_status status) : runtime_error(rvm_error_text(vm)) {
        parts &it = *parts_;
        it.status = status;
        rvm_error info{};
        info.struct_size = sizeof info;
        if (!vm || rvm_error_info(vm, &info) != RVM_OK) {
            it.message = what();
            return;
        }
        it.type_name = info.type_name;
        it.message = info.message;
        it.filename = info.filename;
        it.line = info.line;
        it.exit_code = info.exit_code;
        if (rvm_error_take(vm, &it.exception) == RVM_OK && it.exception.kind == RVM_OBJECT) {
            rvm_remote_new(vm, &it.owner);
        }
    }

    rvm_status status() const noexcept { return parts_->status; }
    // These are the fields of `rvm_error`.
    const std::string &type_name() const noexcept { return parts_->type_name; }
    const std::string &message() const noexcept { return parts_->message; }
    const std::string &filename() const noexcept { return parts_->filename; }
    int line() const noexcept { return parts_->line; }
    int exit_code() const noexcept { return parts_->exit_code; }

    // The exception object; or `None`, if there was none or its instance has been freed.
    value exception() const;

    // Makes this the error of a callback of `vm`, and gives the status for that to return.
    rvm_status raise(rvm_vm *vm) const noexcept {
        if (parts_->exception.kind == RVM_OBJECT) {
            rvm_status status = rvm_raise_value(vm, &parts_->exception);
            if (status != RVM_MISUSE) return status;
        }
        // It may be no exception, or another instance's, whose class need not be built in.
        rvm_status status = rvm_raise(vm, type_name().c_str(), message().c_str());
        return status != RVM_MISUSE ? status : rvm_raise(vm, "RuntimeError", what());
    }

private:
    struct parts {
        rvm_status status = RVM_EXCEPTION;
        std::string type_name, message, filename;
        int line = -1, exit_code = 1;
        rvm_value exception{};
        // Unwinding often frees the instance before the error is caught.
        rvm_remote *owner = nullptr;

        template <class F> void if_alive(F use) const {
            rvm_vm *vm;
            if (owner && rvm_remote_pin(owner, &vm) == RVM_OK) {
                use(vm);
                rvm_remote_unpin(owner);
            }
        }
        ~parts() {
            if_alive([this](rvm_vm *vm) { rvm_release(vm, &exception); });
            rvm_remote_free(owner);
        }
    };
    std::shared_ptr<parts> parts_ = std::make_shared<parts>();
};

namespace detail {

template <class T> using bare = std::decay_t<T>;
template <class...> inline constexpr bool never = false;

inline void check(rvm_vm *vm, rvm_status status) {
    if (status != RVM_OK) throw error(vm, status);
}

// Calls a function of rvm.h whose last parameter is its result.
template <class T, class F, class... A> T ask(F function, rvm_vm *vm, A... arguments) {
    T result{};
    check(vm, function(vm, arguments..., &result));
    return result;
}

// Runs the body of a callback, and turns what it throws into a Python exception.
template <class F> rvm_status guarded(rvm_vm *vm, F body) noexcept {
    try {
        body();
        return RVM_OK;
    } catch (const error &thrown) {
        return thrown.raise(vm);
    } catch (const std::bad_alloc &) {
        return rvm_raise(vm, "MemoryError", nullptr);
    } catch (const std::out_of_range &thrown) {
        return rvm_raise(vm, "IndexError", thrown.what());
    } catch (const std::invalid_argument &thrown) {
        return rvm_raise(vm, "ValueError", thrown.what());
    } catch (const std::domain_error &thrown) {
        return rvm_raise(vm, "ValueError", thrown.what());
    } catch (const std::overflow_error &thrown) {
        return rvm_raise(vm, "OverflowError", thrown.what());
    } catch (const std::exception &thrown) {
        return rvm_raise(vm, "RuntimeError", thrown.what());
    } catch (...) {
        return rvm_raise(vm, "RuntimeError", "the host threw something other than a std::exception");
    }
}

template <class T> void destroy(void *data) noexcept { delete static_cast<T *>(data); }

// An empty view may have no pointer.
inline const char *start_of(std::string_view text) noexcept { return text.empty() ? "" : text.data(); }

template <class T> value make(rvm_vm *vm, T &&from);

}  // namespace detail

}  // namespace v1
}  // namespace rvm

#endif  // RVM_ERROR_HPP
