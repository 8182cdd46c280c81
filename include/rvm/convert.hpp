// A part of rvm.hpp: conversions. To add one, specialize `convert` with either function or both:
//
//     template <> struct rvm::convert<Path> {
//         static Path from(const rvm::value &it) { return Path(it.as<std::string>()); }
//         static rvm::value to(rvm::context vm, const Path &it) { return vm.make(it.string()); }
//     };

#ifndef RVM_CONVERT_HPP
#define RVM_CONVERT_HPP

#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "instance.hpp"

namespace rvm {
inline namespace v1 {

namespace detail {

// Its address names a class to rvm. It is not const, so that no linker merges two.
template <class T> inline rvm_class identity{};

[[noreturn]] inline void mismatch(const char *expected, const value &given) {
    throw error("TypeError", std::string("expected ") + expected + ", not " + given.type_name());
}

// Whether a `T` points into the Python object that it was converted from.
template <class T> inline constexpr bool is_view = std::is_pointer_v<T> || std::is_same_v<T, std::string_view>;
template <class T> inline constexpr bool is_view<std::optional<T>> = is_view<T>;
template <class... T> inline constexpr bool is_view<std::variant<T...>> = (is_view<T> || ...);

template <class T> T item_as(const value &item) {
    static_assert(!is_view<T>, "rvm: this view would outlive its item; use std::string, a copy or rvm::value");
    return item.as<T>();
}

// An item of a container, which is moved from if the container is a temporary.
template <class Container, class T> value make_item(context vm, T &item) {
    using item_type = typename bare<Container>::value_type;
    if constexpr (std::is_same_v<item_type, bool>) {
        return vm.make(bool(item));  // A vector of them has only proxies.
    } else if constexpr (std::is_lvalue_reference_v<Container>) {
        return vm.make(item);
    } else {
        return vm.make(std::move(item));
    }
}

// `function` is `rvm_list_new` or one of its kin.
template <class F, class Values> value pack(context vm, F function, const Values &items) {
    std::vector<rvm_value> raw;
    raw.reserve(items.size());
    for (const value &item : items) raw.push_back(*item.get());
    return vm.produce(function, raw.data(), raw.size());
}

template <class T, class = void> inline constexpr bool is_map = false;
template <class T> inline constexpr bool is_map<T, std::void_t<typename T::mapped_type>> = true;
template <class T, class = void> inline constexpr bool has_keys = false;
template <class T> inline constexpr bool has_keys<T, std::void_t<typename T::key_type>> = true;
template <class T> using insertion = decltype(std::declval<T &>().insert(std::declval<T &>().end(),
                                                                         std::declval<typename T::value_type>()));
template <class T, class = void> inline constexpr bool is_container = false;
template <class T> inline constexpr bool is_container<T, std::void_t<insertion<T>>> = true;

// Unlike most classes with an `operator()`, a lambda is empty or cannot be assigned.
template <class T, class = void> inline constexpr bool is_lambda = false;
template <class T>
inline constexpr bool is_lambda<T, std::void_t<decltype(&T::operator())>> =
    std::is_empty_v<T> || !std::is_move_assignable_v<T>;

template <class F> value make_function(context vm, F function);

template <class T> struct as_number {
    static T from(const value &it) {
        using limits = std::numeric_limits<T>;
        const rvm_value &raw = *it.get();
        if constexpr (std::is_floating_point_v<T>) {
            double number = raw.kind == RVM_FLOAT ? raw.as.f : ask<double>(rvm_to_float, it.vm(), &raw);
            if (std::isfinite(number) && std::abs(number) > (limits::max)()) {
                throw error("OverflowError", "the number is too large for a float of 32 bits");
            }
            return static_cast<T>(number);
        } else if constexpr (std::is_signed_v<T>) {
            return narrow(raw.kind == RVM_INT ? raw.as.i : ask<int64_t>(rvm_to_int, it.vm(), &raw));
        } else {
            return narrow(ask<uint64_t>(rvm_to_uint, it.vm(), &raw));
        }
    }
    static value to(context vm, T number) {
        if constexpr (std::is_floating_point_v<T>) {
            return {vm.get(), rvm_float(static_cast<double>(number))};
        } else if constexpr (std::is_signed_v<T> || sizeof(T) < 8) {
            return {vm.get(), rvm_int(number)};
        } else {
            return vm.produce(rvm_uint_new, number);
        }
    }

private:
    static_assert(std::is_floating_point_v<T> || sizeof(T) <= 8, "rvm: integers are converted up to 64 bits");
    template <class Wide> static T narrow(Wide number) {
        const Wide least = (std::numeric_limits<T>::min)(), most = (std::numeric_limits<T>::max)();
        if (number >= least && number <= most) return static_cast<T>(number);
        using std::to_string;
        throw error("OverflowError", to_string(number) + " is not from " + to_string(least) + " to " + to_string(most));
    }
};

template <class T> struct as_enum {
    using number = as_number<std::underlying_type_t<T>>;
    static T from(const value &it) { return static_cast<T>(number::from(it)); }
    static value to(context vm, T it) { return number::to(vm, static_cast<std::underlying_type_t<T>>(it)); }
};

// The items of an iterable as a tuple. That takes one call, so the limits on time and memory end an endless one.
inline value all_of(const value &iterable) {
    context vm(iterable.vm());
    value empty = vm.produce(rvm_tuple_new, nullptr, size_t{0});
    return vm.produce(rvm_call, vm.produce(rvm_type_of, empty.get()).get(), iterable.get(), size_t{1});
}

// A list or a set, from any iterable but text.
template <class T> struct as_collection {
    static T from(const value &it) {
        if (it.has_trait(RVM_IS_STR)) mismatch("a collection", it);
        T items;
        for (const value &item : all_of(it)) items.insert(items.end(), item_as<typename T::value_type>(item));
        return items;
    }
    template <class U> static value to(context vm, U &&items) {
        std::vector<value> made;
        for (auto &&item : items) made.push_back(make_item<U>(vm, item));
        return pack(vm, has_keys<T> ? rvm_set_new : rvm_list_new, made);
    }
};

template <class T> struct as_dict {
    static T from(const value &it) {
        if (!it.has_attr("keys")) mismatch("a mapping", it);
        T items;
        for (const value &key : all_of(it.attr("keys")())) {
            items.emplace(item_as<typename T::key_type>(key), item_as<typename T::mapped_type>(it[key]));
        }
        return items;
    }
    template <class U> static value to(context vm, U &&items) {
        value dict = vm.produce(rvm_dict_new, nullptr, nullptr, size_t{0});
        for (auto &&item : items) dict.set_item(item.first, make_item<U>(vm, item.second));
        return dict;
    }
};

// A tuple, from any sequence of that length.
template <class T, class = std::make_index_sequence<std::tuple_size_v<T>>> struct as_tuple;
template <class T, size_t... I> struct as_tuple<T, std::index_sequence<I...>> {
    static T from(const value &it) {
        if (it.has_trait(RVM_IS_STR | RVM_IS_DICT)) mismatch("a sequence", it);
        if (size_t size = it.size(); size != sizeof...(I)) {
            using std::to_string;
            throw error("TypeError", "expected " + to_string(sizeof...(I)) + " items, not " + to_string(size));
        }
        return T{item_as<std::remove_const_t<std::tuple_element_t<I, T>>>(it[I])...};
    }
    template <class U> static value to(context vm, [[maybe_unused]] U &&items) {
        std::array<value, sizeof...(I)> made{vm.make(std::get<I>(std::forward<U>(items)))...};
        return pack(vm, rvm_tuple_new, made);
    }
};

template <class T> struct as_function {
    static value to(context vm, T function) { return make_function(vm, std::move(function)); }
};

template <class T> struct as_value {
    static value from(const value &it) { return it; }
    static value to(context vm, value it) { return it.vm() ? std::move(it) : value(vm.get(), rvm_none()); }
};

template <class T> struct as_none {
    static T from(const value &it) {
        if (!it.is_none()) mismatch("None", it);
        return T{};
    }
    static value to(context vm, T) { return {vm.get(), rvm_none()}; }
};

}  // namespace detail

// How a bound class is converted: in place to C++, and as a copy or by a move to Python. A class that looks like a
// container needs telling: `template <> struct rvm::convert<Deck> : rvm::as_object<Deck> {};`.
template <class T> struct as_object {
    static_assert(std::is_class_v<T> || std::is_union_v<T>, "rvm: this type has no conversion; add an rvm::convert");
    static T &from(const value &it) {
        return *static_cast<T *>(detail::ask<void *>(rvm_object_data, it.vm(), it.get(), &detail::identity<T>));
    }
    template <class U> static value to(context vm, U &&object) {
        static_assert(std::is_constructible_v<T, U>, "rvm: this class cannot be copied; move it, or lend a pointer");
        return vm.produce(rvm_object_new, &detail::identity<T>, new T(std::forward<U>(object)), detail::destroy<T>);
    }
};

namespace detail {

template <class T> auto conversion_for() {
    if constexpr (std::is_arithmetic_v<T>) return as_number<T>{};
    else if constexpr (std::is_enum_v<T>) return as_enum<T>{};
    else if constexpr (std::is_base_of_v<value, T>) return as_value<T>{};
    else if constexpr (is_container<T> && is_map<T>) return as_dict<T>{};
    else if constexpr (is_container<T>) return as_collection<T>{};
    else if constexpr (is_lambda<T>) return as_function<T>{};
    else return as_object<T>{};
}

template <class T> value make(rvm_vm *vm, T &&from) { return convert<bare<T>>::to(context(vm), std::forward<T>(from)); }

// Whether a `T` is a reference through which an object of a bound class can be changed.
template <class T>
inline constexpr bool is_lent = std::is_same_v<T, bare<T> &> && std::is_base_of_v<as_object<bare<T>>, convert<bare<T>>>;

// An argument of a `std::function`. A reference is good only during the call, so what it lends is then revoked.
template <class A, bool = is_lent<A>> struct argument : value {
    argument(rvm_vm *to, A &&given) : value(detail::make(to, std::forward<A>(given))) {}
};
template <class A> struct argument<A, true> : value {
    argument(rvm_vm *to, A given) : value(detail::make(to, std::addressof(given))) {}
    ~argument() { rvm_revoke(vm(), get()); }
};

}  // namespace detail

template <class T, class> struct convert : decltype(detail::conversion_for<T>()) {};

template <class... T> struct convert<std::tuple<T...>> : detail::as_tuple<std::tuple<T...>> {};
template <class A, class B> struct convert<std::pair<A, B>> : detail::as_tuple<std::pair<A, B>> {};
template <class T, size_t N> struct convert<std::array<T, N>> : detail::as_tuple<std::array<T, N>> {};
template <class R, class... A> struct convert<R (*)(A...)> : detail::as_function<R (*)(A...)> {};
template <class R, class... A> struct convert<R (*)(A...) noexcept> : detail::as_function<R (*)(A...)> {};
template <> struct convert<std::nullptr_t> : detail::as_none<std::nullptr_t> {};
template <> struct convert<std::monostate> : detail::as_none<std::monostate> {};
template <> struct convert<std::nullopt_t> : detail::as_none<std::nullopt_t> {};

// Only `True` and `False`: for the truth of anything, there is `bool(value)`.
template <> struct convert<bool> {
    static bool from(const value &it) {
        if (it.get()->kind != RVM_BOOL) detail::mismatch("bool", it);
        return it.get()->as.i != 0;
    }
    static value to(context vm, bool it) { return {vm.get(), rvm_bool(it)}; }
};

template <> struct convert<std::string_view> {
    static std::string_view from(const value &it) { return it.utf8(); }
    static value to(context vm, std::string_view it) {
        return vm.produce(rvm_str_new, detail::start_of(it), it.size());
    }
};

template <> struct convert<std::string> : convert<std::string_view> {
    static std::string from(const value &it) { return std::string(it.utf8()); }
};

template <> struct convert<const char *> {
    static const char *from(const value &it) {
        std::string_view text = it.utf8();
        if (text.find('\0') != text.npos) throw error("ValueError", "embedded null character");
        return text.data();
    }
    static value to(context vm, const char *it) { return it ? vm.make(std::string_view(it)) : vm.make(nullptr); }
};

template <> struct convert<char *> {
    static value to(context vm, const char *it) { return vm.make(it); }
};

template <class T> struct convert<buffer<T>> {
    static buffer<T> from(const value &it) { return buffer<T>(it); }
};

template <> struct convert<std::vector<std::byte>> {
    static std::vector<std::byte> from(const value &it) {
        buffer<const unsigned char> bytes(it);
        auto *first = reinterpret_cast<const std::byte *>(bytes.data());
        return {first, first + bytes.size()};
    }
    static value to(context vm, const std::vector<std::byte> &it) {
        return vm.produce(rvm_bytes_new, it.data(), it.size());
    }
};

template <class T> struct convert<std::optional<T>> {
    static std::optional<T> from(const value &it) {
        if (it.is_none()) return std::nullopt;
        return it.as<T>();
    }
    template <class U> static value to(context vm, U &&it) {
        return it ? vm.make(*std::forward<U>(it)) : vm.make(nullptr);
    }
};

// The first alternative that raises no `TypeError`.
template <class... T> struct convert<std::variant<T...>> {
    template <size_t I = 0> static std::variant<T...> from(const value &it) {
        if constexpr (I == sizeof...(T)) {
            detail::mismatch("one of several other types", it);
        } else {
            try {
                using alternative = std::variant_alternative_t<I, std::variant<T...>>;
                return std::variant<T...>(std::in_place_index<I>, it.as<alternative>());
            } catch (const error &failure) {
                if (failure.type_name() != "TypeError") throw;
            }
            return from<I + 1>(it);
        }
    }
    template <class U> static value to(context vm, U &&it) {
        auto make = [&](auto &&held) { return vm.make(std::forward<decltype(held)>(held)); };
        return std::visit(make, std::forward<U>(it));
    }
};

template <class R, class... A> struct convert<std::function<R(A...)>> {
    static std::function<R(A...)> from(const value &it) {
        static_assert(!std::is_reference_v<R>, "rvm: this reference would outlive the function's result");
        if (!it.has_trait(RVM_IS_CALLABLE)) detail::mismatch("a callable", it);
        return [it](A... arguments) -> R {
            auto call = [&](const auto &...converted) -> R {
                value result = it(converted...);
                if constexpr (!std::is_void_v<R>) return detail::item_as<R>(result);
            };
            return call(detail::argument<A>(it.vm(), std::forward<A>(arguments))...);
        };
    }
    static value to(context vm, std::function<R(A...)> it) {
        return it ? detail::make_function(vm, std::move(it)) : vm.make(nullptr);
    }
};

// Null is `None`. A pointer lends its object, which must stay until that is revoked; one to const gives a copy.
template <class T> struct convert<T *> {
    static_assert(std::is_class_v<T>, "rvm: only pointers to bound classes and `const char *` are converted");
    using object = std::remove_const_t<T>;
    static T *from(const value &it) { return it.is_none() ? nullptr : &as_object<object>::from(it); }
    static value to(context vm, T *it) {
        if (!it) return vm.make(nullptr);
        if constexpr (std::is_const_v<T>) {
            return vm.make(*it);
        } else {
            return vm.produce(rvm_object_new, &detail::identity<T>, it, nullptr);
        }
    }
};

template <class T> struct convert<std::reference_wrapper<T>> {
    static value to(context vm, std::reference_wrapper<T> it) { return vm.make(std::addressof(it.get())); }
};

template <class T> struct convert<std::unique_ptr<T>> {
    static std::unique_ptr<T> from(const value &) {
        static_assert(detail::never<T>, "rvm: Python cannot give up an object; take it as `T &` or `T *`");
        return nullptr;
    }
    static value to(context vm, std::unique_ptr<T> it) {
        if (!it) return vm.make(nullptr);
        return vm.produce(rvm_object_new, &detail::identity<T>, it.release(), detail::destroy<T>);
    }
};

template <class T> struct convert<std::shared_ptr<T>> {
    static std::shared_ptr<T> from(const value &) {
        static_assert(detail::never<T>, "rvm: take the object as `T &`, or as rvm::value to keep it alive");
        return nullptr;
    }
    static value to(context vm, std::shared_ptr<T> it) {
        value object = vm.make(it.get());
        if (!it) return object;
        // The object is lent, and holds an empty view whose owner is a copy of the pointer.
        rvm_buffer empty{};
        empty.struct_size = sizeof empty;
        using pointer = std::shared_ptr<T>;
        value owner = vm.produce(rvm_buffer_new, &empty, new pointer(std::move(it)), detail::destroy<pointer>);
        vm.check(rvm_object_hold(vm.get(), object.get(), owner.get(), nullptr));
        return object;
    }
};

}  // namespace v1
}  // namespace rvm

#endif  // RVM_CONVERT_HPP
