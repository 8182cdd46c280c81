//! Methods that one layer of a stream leaves to the next.

/// Defines methods that only call the method of the same name on `self.$target()`. Those after `;` take arguments.
macro_rules! forward_methods {
    ($table:ident for $class:ty, $target:ident: $($plain:ident)* $(; $($method:ident)*)?) => {
        #[methods($table)]
        impl $class {
            $(
                /// Asks the stream underneath.
                #[method]
                fn $plain(&self) -> PyResult<Owned> {
                    self.$target()?.call_method(name!(stringify!($plain)), &[])
                }
            )*
            $($(
                /// Asks the stream underneath.
                #[method]
                fn $method(&self, #[rest] args: &[&Object]) -> PyResult<Owned> {
                    self.$target()?.call_method(name!(stringify!($method)), args)
                }
            )*)?
        }
    };
}

pub(super) use forward_methods;
