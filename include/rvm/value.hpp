// A part of rvm.hpp: values, and views of their memory.

#ifndef RVM_VALUE_HPP
#define RVM_VALUE_HPP

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "error.hpp"

namespace rvm {
inline namespace v1 {

// A keyword argument: `sorted(words, rvm::keyword("reverse", true))`.
template <class T> struct keyword {
    keyword(c_string its_name, T its_argument) : name(its_name), argument(std::move(its_argument)) {}
    const char *name;
    T argument;
};

// Owns a reference to a Python object. The default is `None`. Operands may be of any type that converts.
class value {
public:
    class iterator;

    value() noexcept = default;
    // Takes over a result of rvm.h.
    value(rvm_vm *vm, rvm_value owned) noexcept : vm_(vm), raw_(owned) {}
    value(const value &other) : vm_(other.vm_), raw_(other.raw_) {
        if (raw_.kind == RVM_OBJECT) raw_ = other.ask<rvm_value>(rvm_retain);
    }
    value(value &&other) noexcept : vm_(other.vm_), raw_(other.release()) {}
    // Only to variables, since `dict["key"] = item` would assign to a temporary: that is `set_item`.
    value &operator=(value other) & noexcept {
        std::swap(vm_, other.vm_);
        std::swap(raw_, other.raw_);
        return *this;
    }
    ~value() {
        if (raw_.kind == RVM_OBJECT) rvm_release(vm_, &raw_);
    }

    rvm_vm *vm() const noexcept { return vm_; }
    const rvm_value *get() const noexcept { return &raw_; }
    // Gives up ownership, and becomes `None`.
    rvm_value release() noexcept { return std::exchange(raw_, rvm_none()); }

    // Converts to a C++ type, or throws. An object of a bound class can be had as `T`, `T &` or `T *`.
    template <class T> T as() const & {
        using loaded = decltype(convert<detail::bare<T>>::from(*this));
        static_assert(!std::is_reference_v<T> || std::is_reference_v<loaded>,
                      "rvm: this type is converted, so there is nothing to refer to; ask for it by value");
        return convert<detail::bare<T>>::from(*this);
    }
    template <class T> T as() && {
        static_assert(!std::is_same_v<T, std::string_view> && !std::is_same_v<T, const char *>,
                      "rvm: this text would outlive its value; ask for std::string, or keep the value in a variable");
        return as<T>();
    }

    bool is_none() const noexcept { return raw_.kind == RVM_NONE; }
    // Whether any of these `RVM_IS_*` bits is true of it.
    bool has_trait(uint32_t traits) const { return (ask<uint32_t>(rvm_traits) & traits) != 0; }
    bool is_instance(const value &classes) const { return ask<int32_t>(rvm_is_instance, classes.get()) != 0; }
    explicit operator bool() const { return !is_none() && ask<int32_t>(rvm_to_bool) != 0; }
    std::string type_name() const { return ask<const char *>(rvm_type_name); }
    std::string str() const { return std::string(produce(rvm_str).utf8()); }
    std::string repr() const { return std::string(produce(rvm_repr).utf8()); }
    // `relation` is one of `RVM_COMPARE_*`.
    template <class T> bool compare(uint32_t relation, T &&other) const {
        return ask<int32_t>(rvm_compare, relation, operand(std::forward<T>(other)).get()) != 0;
    }

    value attr(c_string name) const { return produce(rvm_get_attr, name); }
    bool has_attr(c_string name) const { return ask<int32_t>(rvm_has_attr, name) != 0; }
    template <class T> void set_attr(c_string name, T &&to) const {
        detail::check(vm_, rvm_set_attr(vm_, get(), name, operand(std::forward<T>(to)).get()));
    }

    size_t size() const { return ask<size_t>(rvm_length); }
    template <class K> value operator[](K &&key) const {
        return produce(rvm_get_item, operand(std::forward<K>(key)).get());
    }
    template <class K, class T> void set_item(K &&key, T &&to) const {
        const value &at = operand(std::forward<K>(key));
        detail::check(vm_, rvm_set_item(vm_, get(), at.get(), operand(std::forward<T>(to)).get()));
    }
    template <class T> bool contains(T &&item) const {
        return ask<int32_t>(rvm_contains, operand(std::forward<T>(item)).get()) != 0;
    }
    iterator begin() const;
    iterator end() const noexcept;

    template <class... A> value operator()(A &&...arguments) const {
        constexpr size_t named = (size_t{is_keyword(tag<A>)} + ... + 0);
        static_assert(are_keywords_last({is_keyword(tag<A>)...}), "rvm: keyword arguments must come last");
        const char *names[] = {name_of(arguments)..., nullptr};
        return call<named>(names + sizeof...(A) - named, operand(unnamed(std::forward<A>(arguments)))...);
    }

    // For an object of a bound class: a copy of `other` for its C++ side to keep, which the collector knows about.
    value hold(const value &other) const { return produce(rvm_object_hold, other.get()); }
    // Takes back a lent object or shared memory, as `rvm_revoke` does: scripts that use it then get an exception.
    void revoke() const { detail::check(vm_, rvm_revoke(vm_, get())); }

private:
    template <class, class> friend struct convert;

    template <class T, class F, class... A> T ask(F function, A... arguments) const {
        return detail::ask<T>(function, vm_, get(), arguments...);
    }
    template <class F, class... A> value produce(F function, A... arguments) const {
        return {vm_, ask<rvm_value>(function, arguments...)};
    }
    std::string_view utf8() const {
        const char *data;
        size_t length;
        detail::check(vm_, rvm_to_utf8(vm_, get(), &data, &length));
        return {data, length};
    }

    // A value as it is, and anything else converted.
    template <class T> decltype(auto) operand(T &&from) const {
        if constexpr (std::is_base_of_v<value, detail::bare<T>> && std::is_lvalue_reference_v<T>) {
            return static_cast<const value &>(from);
        } else {
            return detail::make(vm_, std::forward<T>(from));
        }
    }

    template <class T> static constexpr const detail::bare<T> *tag = nullptr;
    template <class T> static constexpr bool is_keyword(const keyword<T> *) { return true; }
    template <class T> static constexpr bool is_keyword(const T *) { return false; }
    static constexpr bool are_keywords_last(std::initializer_list<bool> kinds) {
        bool has_begun = false;
        for (bool is_named : kinds) {
            if (has_begun && !is_named) return false;
            has_begun = is_named;
        }
        return true;
    }
    template <class T> static const char *name_of([[maybe_unused]] const T &argument) {
        if constexpr (is_keyword(tag<T>)) return argument.name;
        return nullptr;
    }
    template <class T> static auto &&unnamed(T &&argument) {
        if constexpr (is_keyword(tag<T>)) {
            return std::forward<T>(argument).argument;
        } else {
            return std::forward<T>(argument);
        }
    }
    template <size_t Named, class... V> value call([[maybe_unused]] const char *const *names, const V &...all) const {
        const rvm_value raw[] = {*all.get()..., rvm_none()};
        if constexpr (Named == 0) {
            return produce(rvm_call, raw, sizeof...(V));
        } else {
            return produce(rvm_call_keywords, raw, sizeof...(V), names, Named);
        }
    }

    rvm_vm *vm_ = nullptr;
    rvm_value raw_{};
};

// Goes through any iterable, once.
class value::iterator {
public:
    using iterator_category = std::input_iterator_tag;
    using value_type = value;
    using difference_type = std::ptrdiff_t;
    using pointer = const value *;
    using reference = const value &;

    reference operator*() const noexcept { return item_; }
    pointer operator->() const noexcept { return &item_; }
    iterator &operator++() {
        rvm_value next{};
        detail::check(source_.vm_, rvm_next(source_.vm_, source_.get(), &next, &has_item_));
        item_ = value(source_.vm_, next);
        return *this;
    }
    iterator operator++(int) {
        iterator before = *this;
        ++*this;
        return before;
    }
    bool operator==(const iterator &other) const noexcept { return has_item_ == other.has_item_; }
    bool operator!=(const iterator &other) const noexcept { return !(*this == other); }

private:
    friend class value;
    value source_, item_;
    int32_t has_item_ = 0;
};

inline value::iterator value::begin() const {
    iterator first;
    first.source_ = produce(rvm_iter);
    ++first;
    return first;
}

inline value::iterator value::end() const noexcept { return {}; }

inline value error::exception() const {
    value copy;
    parts_->if_alive([&](rvm_vm *vm) {
        rvm_value raw{};
        rvm_retain(vm, &parts_->exception, &raw);
        copy = value(vm, raw);
    });
    return copy;
}

// As the last parameter of a bound function: its `*args`.
struct rest : std::vector<value> {
    using vector::vector;
};

namespace detail {

// The letter that the `struct` module has for a number.
template <class T> constexpr char format_of() {
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "rvm: the items of a buffer must be numbers");
    if (std::is_same_v<T, bool>) return '?';
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? 'f' : 'd';
    return (std::is_signed_v<T> ? "bh_i___q" : "BH_I___Q")[sizeof(T) - 1];
}

}  // namespace detail

// The memory of a numpy array, `bytes` or the like, in C's order, which stays in place while this lasts. Unless `T` is
// const, it must be writable.
template <class T> class buffer {
public:
    explicit buffer(const value &object) {
        raw_.struct_size = sizeof raw_;
        uint32_t flags = std::is_const_v<T> ? 0 : RVM_BUFFER_WRITABLE;
        pin_ = value(object.vm(), detail::ask<rvm_value>(rvm_buffer_get, object.vm(), object.get(), flags, &raw_));
        const char wanted = detail::format_of<std::remove_const_t<T>>();
        if (raw_.item_size != sizeof(T) || kind_of(raw_.format) != kind_of({&wanted, 1})) {
            throw error("TypeError", std::string("expected the format '") + wanted + "', not '" + raw_.format + "'");
        }
        if (size() > 0 && reinterpret_cast<uintptr_t>(raw_.data) % alignof(T) != 0) {
            throw error("BufferError", "the items are not aligned");
        }
    }

    T *data() const noexcept { return static_cast<T *>(raw_.data); }
    size_t size() const noexcept { return raw_.size / sizeof(T); }
    std::vector<size_t> shape() const { return {raw_.shape, raw_.shape + raw_.dimensions}; }
    T &operator[](size_t index) const noexcept { return data()[index]; }
    T *begin() const noexcept { return data(); }
    T *end() const noexcept { return data() + size(); }

private:
    // Several letters stand for the same integer.
    static std::string_view kind_of(std::string_view format) {
        if (format.find_first_of("@=<") == 0) format.remove_prefix(1);
        for (std::string_view kind : {"bhilqn", "BHILQN"}) {
            if (format.size() == 1 && kind.find(format) != kind.npos) return kind;
        }
        return format;
    }

    rvm_buffer raw_{};
    value pin_;
};

}  // namespace v1
}  // namespace rvm

#endif  // RVM_VALUE_HPP
