// A part of rvm.hpp: how Python calls a C++ function.

#ifndef RVM_FUNCTION_HPP
#define RVM_FUNCTION_HPP

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "convert.hpp"

namespace rvm {
inline namespace v1 {

namespace detail {

// `plain<F>::type` is the plain function type of anything callable, without the object of a member function.
template <class F, class = void> struct plain {
    static_assert(never<F>, "rvm: cannot deduce this function's parameters; it must not be generic or overloaded");
    using type = void();
};
template <class F> struct plain<F, std::void_t<decltype(&F::operator())>> : plain<decltype(&F::operator())> {};
template <class R, class... A> struct plain<R (*)(A...)> {
    using type = R(A...);
};
template <class R, class... A> struct plain<R (*)(A...) noexcept> : plain<R (*)(A...)> {};
#define RVM_MEMBER(qualifiers)                                                                                 \
    template <class R, class C, class... A> struct plain<R (C::*)(A...) qualifiers> : plain<R (*)(A...)> {};   \
    template <class R, class C, class... A> struct plain<R (C::*)(A...) qualifiers noexcept> : plain<R (*)(A...)> {};
RVM_MEMBER()
RVM_MEMBER(const)
RVM_MEMBER(&)
RVM_MEMBER(const &)
#undef RVM_MEMBER

// An argument as a `value` that is not released.
struct borrowed : value {
    using value::value;
    ~borrowed() { release(); }
};

// The first parameter of a constructor.
struct blank {
    rvm_vm *vm;
    rvm_value raw;
};

template <class T> inline constexpr bool is_optional = false;
template <class T> inline constexpr bool is_optional<std::optional<T>> = true;

template <class A> decltype(auto) load(rvm_vm *vm, const rvm_value *next, const rvm_value *end) {
    using T = bare<A>;
    if constexpr (std::is_same_v<T, context>) {
        return context(vm);
    } else if constexpr (std::is_same_v<T, blank>) {
        return blank{vm, *next};
    } else if constexpr (std::is_same_v<T, rest>) {
        rest all;
        for (; next != end; ++next) all.push_back(static_cast<const value &>(borrowed(vm, *next)));
        return all;
    } else {
        using loaded = decltype(convert<T>::from(std::declval<const value &>()));
        static_assert(!std::is_same_v<A, T &> || std::is_reference_v<loaded>,
                      "rvm: this parameter would refer to a converted copy; take it by value or as `const T &`");
        static_assert(!std::is_same_v<A, T &&> || !std::is_reference_v<loaded>,
                      "rvm: this parameter would move from a script's object; take it by value or as `T &`");
        return convert<T>::from(borrowed(vm, *next));
    }
}

// Whether this is the special method of a binary operator, which declines operands of other types.
inline bool is_operator(std::string_view name) {
    if (name.size() < 5 || name.substr(0, 2) != "__" || name.substr(name.size() - 2) != "__") return false;
    name = name.substr(2, name.size() - 4);
    for (std::string_view known : {"eq", "ne", "lt", "le", "gt", "ge", "add", "sub", "mul", "matmul", "truediv",
                                   "floordiv", "mod", "divmod", "pow", "lshift", "rshift", "and", "or", "xor"}) {
        if (name == known || ((name[0] == 'r' || name[0] == 'i') && name.substr(1) == known)) return true;
    }
    return false;
}

// A function and how to call it. A method's first parameter is its object.
template <class F, class Type, bool IsMethod> class binding;
template <class F, class R, class... A, bool IsMethod> class binding<F, R(A...), IsMethod> {
public:
    binding(F function, std::string_view signature)
        : function_(std::move(function)), name_(signature.substr(0, signature.find('('))),
          is_operator_(IsMethod && is_operator(name_)) {}

    // Makes a signature of a mere name. Optionals at the end default to `None`.
    static std::string complete(const char *given) {
        std::string signature = given ? given : "";
        if (signature.find('(') != signature.npos) return signature;
        size_t required = 0, at = 0;
        for (kind it : kinds) {
            at++;
            if (it == kind::required) required = position(at);
        }
        signature += '(';
        for (at = 0; at < fixed; at++) {
            signature += IsMethod && at == 0 ? "self" : "arg" + std::to_string(at + !IsMethod);
            signature += at < required ? ", " : "=None, ";
        }
        return signature + (fixed ? "/, " : "") + (has_rest ? "*args)" : ")");
    }

    static rvm_status call(rvm_vm *vm, void *data, const rvm_value *args, size_t count, rvm_value *out) noexcept {
        auto &self = *static_cast<binding *>(data);
        return guarded(vm, [&] { *out = self.run(vm, args, count, std::index_sequence_for<A...>{}).release(); });
    }

private:
    enum class kind { required, optional, context, rest };
    template <class T>
    static constexpr kind kind_of = std::is_same_v<T, context> ? kind::context
                                    : std::is_same_v<T, rest>  ? kind::rest
                                    : is_optional<T>           ? kind::optional
                                                               : kind::required;
    static constexpr std::array<kind, sizeof...(A)> kinds{kind_of<bare<A>>...};

    // How many of the script's arguments the first `parameters` take, leaving `rest` aside.
    static constexpr size_t position(size_t parameters) {
        size_t taken = 0;
        for (size_t at = 0; at != parameters; at++) taken += kinds[at] == kind::required || kinds[at] == kind::optional;
        return taken;
    }
    static constexpr size_t fixed = position(sizeof...(A));
    static constexpr bool has_rest = ((kind_of<bare<A>> == kind::rest) || ...);
    static_assert(!IsMethod || fixed > 0, "rvm: a method's first parameter must be its object");

    // Says which argument does not convert. What a script's own code raises, as in `__index__`, keeps its traceback.
    template <class T> decltype(auto) load_at(rvm_vm *vm, const rvm_value *args, size_t at, size_t count) const {
        try {
            return load<T>(vm, args + at, args + count);
        } catch (const error &failure) {
            const std::string &type = failure.type_name();
            if (failure.line() >= 0 || (type != "TypeError" && type != "OverflowError")) throw;
            std::string which = IsMethod && at == 0 ? "self" : std::to_string(at + !IsMethod);
            throw error(type, name_ + "() argument " + which + ": " + failure.message());
        }
    }

    template <size_t... I> value run(rvm_vm *vm, const rvm_value *args, size_t count, std::index_sequence<I...>) {
        static_assert(((kinds[I] != kind::rest || I + 1 == sizeof...(A)) && ...), "rvm: rvm::rest must come last");
        if (count != fixed && !(has_rest && count > fixed)) {
            throw error("TypeError", "the signature of " + name_ + "() gives " + std::to_string(count) +
                                         " arguments to a C++ function that takes " + std::to_string(fixed));
        }
        using loaded = std::tuple<decltype(load<A>(vm, args, args))...>;
        std::optional<loaded> arguments;
        try {
            // Braces load them from left to right.
            arguments.emplace(loaded{load_at<A>(vm, args, position(I), count)...});
        } catch (const error &failure) {
            if (!is_operator_ || failure.type_name() != "TypeError") throw;
            return context(vm).global("NotImplemented");
        }
        if constexpr (std::is_void_v<R>) {
            std::apply(function_, std::move(*arguments));
            return {};
        } else {
            return result(context(vm), args, std::apply(function_, std::move(*arguments)));
        }
    }

    // A reference to an object of a bound class is lent, as a pointer is. What a method lends keeps its object alive.
    template <class T> static value result(context vm, [[maybe_unused]] const rvm_value *args, T &&given) {
        using type = bare<R>;
        if constexpr (is_lent<R>) {
            return lend(vm, args, std::addressof(given));
        } else if constexpr (std::is_pointer_v<type> && std::is_class_v<std::remove_pointer_t<type>>) {
            return lend(vm, args, given);
        } else {
            return vm.make(std::forward<T>(given));
        }
    }
    template <class T> static value lend(context vm, [[maybe_unused]] const rvm_value *args, T *object) {
        value lent = vm.make(object);
        if (IsMethod && object) vm.check(rvm_object_hold(vm.get(), lent.get(), args, nullptr));
        return lent;
    }

    F function_;
    std::string name_;
    bool is_operator_;
};

template <class F> value make_function(context vm, F function) {
    using bound = binding<F, typename plain<F>::type, false>;
    std::string signature = bound::complete("function");
    auto *data = new bound(std::move(function), signature);
    return vm.produce(rvm_function_new, signature.c_str(), bound::call, data, destroy<bound>);
}

template <class Type, bool IsMethod, class F>
void define(rvm_vm *vm, const rvm_value *owner, uint32_t kind, const char *given, F function) {
    using bound = binding<F, Type, IsMethod>;
    std::string signature = bound::complete(given);
    auto *data = new bound(std::move(function), signature);
    check(vm, rvm_define(vm, owner, kind, signature.c_str(), bound::call, data, destroy<bound>));
}

template <class F> void define_function(rvm_vm *vm, const rvm_value *owner, const char *signature, F function) {
    define<typename plain<F>::type, false>(vm, owner, RVM_DEFINE_FUNCTION, signature, std::move(function));
}

}  // namespace detail

}  // namespace v1
}  // namespace rvm

#endif  // RVM_FUNCTION_HPP
