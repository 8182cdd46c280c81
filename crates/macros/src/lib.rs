//! The binding macros: they turn typed Rust items into Python types, modules and C-callable wrappers.
//!
//! `docs/bindings.md` is their manual. What they generate names `crate::object`, so they serve rvm alone.

#![forbid(unsafe_code)]

mod class;
mod export;
mod layout;
mod members;
mod signature;
mod slots;

use proc_macro::TokenStream;
use syn::parse_macro_input;

fn finish(result: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    result.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Makes a struct the layout of an object. Its first field is the layout that it extends.
#[proc_macro_attribute]
pub fn layout(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(layout::expand(options.into(), parse_macro_input!(item)))
}

/// Shows the collector the references inside a struct or enum that an object holds.
#[proc_macro_derive(Traverse, attributes(untraced))]
pub fn derive_traverse(item: TokenStream) -> TokenStream {
    finish(Ok(layout::derive_traverse(&parse_macro_input!(item))))
}

/// Defines the built-in type of a layout, with the methods, properties and slots in the block.
#[proc_macro_attribute]
pub fn class(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(class::expand_class(options.into(), parse_macro_input!(item)))
}

/// Defines a native module, with the functions in the block.
#[proc_macro_attribute]
pub fn module(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(class::expand_module(options.into(), parse_macro_input!(item)))
}

/// Gathers further members under a name that a class or module can `include`.
#[proc_macro_attribute]
pub fn methods(name: TokenStream, item: TokenStream) -> TokenStream {
    finish(class::expand_methods(&parse_macro_input!(name), parse_macro_input!(item)))
}

/// Exports a function of CPython's C API under its own name, converting its arguments and result.
#[proc_macro_attribute]
pub fn export(_: TokenStream, item: TokenStream) -> TokenStream {
    finish(export::expand(parse_macro_input!(item)))
}
