// A part of rvm.hpp: binding classes and modules. Each call gives its object back, so that they chain.

#ifndef RVM_CLASS_HPP
#define RVM_CLASS_HPP

#include <functional>
#include <string>
#include <type_traits>
#include <utility>

#include "function.hpp"

namespace rvm {
inline namespace v1 {

namespace detail {

// The type of a method of `T`. A member function may be inherited, from a class that is not bound.
template <class T, class F, class = typename plain<F>::type> struct method;
template <class T, class F, class R, class... A> struct method<T, F, R(A...)> {
    using type = std::conditional_t<std::is_member_function_pointer_v<F>, R(T &, A...), R(A...)>;
};

template <class T, class Base> value make_class(context vm, const char *name, const char *doc) {
    rvm_class description{};
    description.struct_size = sizeof description;
    description.name = name;
    description.doc = doc;
    description.identity = &identity<T>;
    if constexpr (!std::is_void_v<Base>) {
        static_assert(std::is_convertible_v<T *, Base *>, "rvm: the base is not a public base of the class");
        description.base = &identity<Base>;
        description.to_base = [](void *data) -> void * { return static_cast<Base *>(static_cast<T *>(data)); };
    }
    return vm.produce(rvm_class_new, &description);
}

}  // namespace detail

template <class T> class class_ : public value {
public:
    // Lets scripts call the constructor with these parameters. `parameters` names them: "name, health=100".
    template <class... A> class_ &init(c_string parameters = nullptr) {
        auto construct = [](detail::blank self, A... arguments) {
            T *made;
            if constexpr (std::is_constructible_v<T, A...>) {
                made = new T(std::forward<A>(arguments)...);
            } else {
                static_assert(std::is_aggregate_v<T>, "rvm: the class has no constructor with these parameters");
                made = new T{std::forward<A>(arguments)...};
            }
            detail::check(self.vm, rvm_object_init(self.vm, &self.raw, &detail::identity<T>, made, detail::destroy<T>));
        };
        return def(parameters ? std::string("__init__(self, ").append(parameters) + ")" : "__init__", construct);
    }

    // A member function, or any function whose first parameter is the object: "move", or "move(self, x, y=0)".
    template <class F> class_ &def(c_string signature, F function) {
        return define(RVM_DEFINE_METHOD, signature, std::move(function));
    }
    template <class F> class_ &def_static(c_string signature, F function) {
        detail::define_function(vm(), get(), signature, std::move(function));
        return *this;
    }

    // A data member, which scripts can assign to unless it is const; or a getter, which is like a method.
    template <class F> class_ &property(c_string name, F getter) {
        if constexpr (std::is_member_object_pointer_v<F>) {
            using member = std::remove_reference_t<std::invoke_result_t<F, T &>>;
            if constexpr (std::is_const_v<member>) {
                return readonly(name, getter);
            } else {
                static_assert(!detail::is_view<member>, "rvm: this member would outlive its value; use readonly");
                return property(
                    name, [getter](T &self) -> member & { return self.*getter; },
                    [getter](T &self, member to) { self.*getter = std::move(to); });
            }
        } else {
            return define(RVM_DEFINE_GETTER, name, std::move(getter));
        }
    }
    template <class F, class G> class_ &property(c_string name, F getter, G setter) {
        return property(name, std::move(getter)).define(RVM_DEFINE_SETTER, name, std::move(setter));
    }
    template <class M, class C> class_ &readonly(c_string name, M C::*member) {
        return property(name, [member](const T &self) -> const M & { return self.*member; });
    }

private:
    friend class context;
    friend class module_;
    explicit class_(value made) noexcept : value(std::move(made)) {}

    template <class F> class_ &define(uint32_t kind, const char *signature, F function) {
        detail::define<typename detail::method<T, F>::type, true>(vm(), get(), kind, signature, std::move(function));
        return *this;
    }
};

class module_ : public value {
public:
    template <class F> module_ &def(c_string signature, F function) {
        detail::define_function(vm(), get(), signature, std::move(function));
        return *this;
    }
    template <class T> module_ &set(c_string name, T &&to) {
        set_attr(name, std::forward<T>(to));
        return *this;
    }
    template <class T, class Base = void> class_<T> new_class(c_string name, c_string doc = nullptr) const {
        std::string full_name = attr("__name__").str().append(".").append(name);
        class_<T> made(detail::make_class<T, Base>(context(vm()), full_name.c_str(), doc));
        set_attr(name, made);
        return made;
    }

private:
    friend class context;
    explicit module_(value made) noexcept : value(std::move(made)) {}
};

template <class F> void context::def(c_string signature, F function) const {
    detail::define_function(vm_, nullptr, signature, std::move(function));
}

template <class T, class Base> class_<T> context::new_class(c_string name, c_string doc) const {
    class_<T> made(detail::make_class<T, Base>(*this, name, doc));
    set_global(name, made);
    return made;
}

inline module_ context::new_module(c_string name) const { return module_(produce(rvm_module_new, name)); }

}  // namespace v1
}  // namespace rvm

#endif  // RVM_CLASS_HPP
