//! `#[export]`: a function of CPython's C API, from a typed Rust function.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, FnArg, ItemFn, Result, ReturnType};

pub fn expand(mut function: ItemFn) -> Result<TokenStream> {
    let name = function.sig.ident.clone();
    let kinds = function.sig.inputs.iter().map(|input| match input {
        FnArg::Typed(parameter) => Ok((*parameter.ty).clone()),
        FnArg::Receiver(receiver) => Err(Error::new_spanned(receiver, "an export takes no `self`")),
    });
    let kinds = kinds.collect::<Result<Vec<_>>>()?;
    let raw: Vec<_> = (0..kinds.len()).map(|index| format_ident!("argument_{index}")).collect();
    let bridge = quote!(crate::cpython::convert);

    // Every argument is converted before any failure counts, so that stolen references are released.
    let call = quote!({
        #(let #raw = <#kinds as #bridge::FromC>::from_c(#raw);)*
        (|| crate::object::PyResult::Ok(#name(#(#raw?),*)))()
    });
    let (output, body) = match &function.sig.output {
        ReturnType::Default => (quote!(), quote!(_ = #call)),
        ReturnType::Type(_, kind) => (quote!(-> <#kind as #bridge::IntoC>::Raw), quote!(#bridge::IntoC::into_c(#call))),
    };

    // Stable Rust cannot define a variadic function: the export jumps to a shim in `variadic.c`, which calls back.
    let is_variadic = kinds.last().is_some_and(|kind| quote!(#kind).to_string() == "Variadic");
    let symbol = if is_variadic { format!("_rvm_body_{name}") } else { name.to_string() };
    let jump = is_variadic.then(|| {
        let (exported, shim) = (name.to_string(), format_ident!("rvm_shim_{name}"));
        quote! {
            unsafe extern "C" {
                fn #shim();
            }
            #[unsafe(naked)]
            #[unsafe(export_name = #exported)]
            unsafe extern "C" fn jump() {
                std::arch::naked_asm!("jmp {}", sym #shim)
            }
        }
    });

    function.attrs.push(syn::parse_quote!(#[inline]));
    Ok(quote! {
        #function

        const _: () = {
            #jump
            #[unsafe(export_name = #symbol)]
            #[allow(unused_unsafe, clippy::redundant_closure_call, clippy::undocumented_unsafe_blocks)]
            unsafe extern "C" fn wrapper(#(#raw: <#kinds as #bridge::FromC>::Raw),*) #output {
                crate::object::boundary::contain(|| unsafe { #body })
            }
        };
    })
}
