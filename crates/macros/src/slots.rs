//! The slots that a `#[slot]` function can fill, and the C wrapper of each shape.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, Ident, Result};

const TYPE_SLOTS: &str = "repr str hash getattr setattr compare iter next descr_get descr_set finalize";
const SEQUENCE_SLOTS: &str = "length concat repeat item set_item contains inplace_concat inplace_repeat";
const MAPPING_SLOTS: &str = "mapping_length subscript set_subscript";
const ASYNC_SLOTS: &str = "awaiter aiter anext send";
const BUFFER_SLOTS: &str = "get_buffer release_buffer";
const NUMBER_SLOTS: &str = "add subtract multiply remainder divmod power negative positive absolute truth invert \
    lshift rshift and xor or int float inplace_add inplace_subtract inplace_multiply inplace_remainder inplace_power \
    inplace_lshift inplace_rshift inplace_and inplace_xor inplace_or floor_divide true_divide inplace_floor_divide \
    inplace_true_divide index matrix_multiply inplace_matrix_multiply";

/// The expression for the cell, in the variable `class`, that holds a slot.
fn cell(slot: &Ident) -> Result<TokenStream> {
    let tables = [
        (TYPE_SLOTS, quote!(class)),
        (NUMBER_SLOTS, quote!(class.own_number())),
        (SEQUENCE_SLOTS, quote!(class.own_sequence())),
        (MAPPING_SLOTS, quote!(class.own_mapping())),
        (ASYNC_SLOTS, quote!(class.own_async())),
        (BUFFER_SLOTS, quote!(class.own_buffer())),
    ];
    let found = tables.into_iter().find(|(names, _)| names.split_whitespace().any(|name| slot == name));
    let (_, table) = found.ok_or_else(|| Error::new_spanned(slot, "no such slot"))?;
    Ok(quote!(#table.#slot))
}

/// The types of a slot's parameters after the first.
fn parameters(slot: &str) -> Vec<TokenStream> {
    let object = quote!(&crate::object::Object);
    let optional = quote!(Option<#object>);
    let name = quote!(&crate::types::Str);
    let view = quote!(&mut crate::object::RawBuffer);
    match slot {
        "repr" | "str" | "hash" | "iter" | "next" | "finalize" | "length" | "mapping_length" | "awaiter" | "aiter"
        | "anext" | "negative" | "positive" | "absolute" | "truth" | "invert" | "int" | "float" | "index" => vec![],
        "getattr" => vec![name],
        "setattr" => vec![name, optional],
        "compare" => vec![object, quote!(crate::object::CompareOp)],
        "descr_get" => vec![optional.clone(), optional],
        "descr_set" | "set_subscript" => vec![object, optional],
        "power" | "inplace_power" => vec![object.clone(), object],
        "repeat" | "inplace_repeat" | "item" => vec![quote!(isize)],
        "set_item" => vec![quote!(isize), optional],
        "get_buffer" => vec![view, quote!(i32)],
        "release_buffer" => vec![view],
        _ => vec![object],
    }
}

/// The slot's C result type, and the function that turns the Rust function's result into it.
fn result(slot: &str) -> (TokenStream, TokenStream) {
    let object = quote!(crate::object::PyResult<crate::object::Owned>);
    match slot {
        "hash" => (quote!(isize), quote!(crate::object::boundary::hash)),
        "length" | "mapping_length" => (quote!(isize), quote!(crate::object::boundary::length)),
        "truth" | "contains" => (quote!(i32), quote!(crate::object::boundary::truth)),
        "setattr" | "descr_set" | "set_item" | "set_subscript" | "get_buffer" => {
            (quote!(i32), quote!(crate::object::boundary::status))
        }
        "finalize" | "release_buffer" => (quote!(()), quote!(::std::convert::identity)),
        "next" => (object, quote!(crate::object::boundary::next)),
        _ => (object, quote!(crate::object::IntoPy::into_py)),
    }
}

/// A statement that wraps `function` and stores the wrapper in its slot.
pub fn install(slot: &Ident, function: &TokenStream) -> Result<TokenStream> {
    // Only rvm calls these, so they need no C wrappers.
    let direct = match slot.to_string().as_str() {
        "call_unboxed" => Some((quote!(call), quote!(values))),
        "number_at" => Some((quote!(number_at), quote!(index))),
        "set_number_at" => Some((quote!(set_number_at), quote!(index, number))),
        _ => None,
    };
    if let Some((field, rest)) = direct {
        let wrapper = quote!(|this, #rest| unsafe { #function(this.cast(), #rest) });
        return Ok(quote!(class.direct_slots().inspect(|direct| direct.#field.set(Some(#wrapper)));));
    }
    let (cell, name) = (cell(slot)?, slot.to_string());
    let types = parameters(&name);
    let names: Vec<_> = (0..types.len()).map(|index| format_ident!("operand{index}")).collect();
    let call = quote!(#function(this.cast(), #(#names),*));
    let (result, convert) = result(&name);
    let wrapper = if name == "send" {
        quote! {
            unsafe extern "C" fn wrapper(
                this: &crate::object::Object,
                operand0: &crate::object::Object,
                out: *mut Option<crate::object::Owned>,
            ) -> i32 {
                crate::object::boundary::contain(|| unsafe { crate::object::boundary::sent(#call, out) })
            }
        }
    } else {
        quote! {
            unsafe extern "C" fn wrapper(this: &crate::object::Object, #(#names: #types),*) -> #result {
                crate::object::boundary::contain(|| unsafe { #convert(#call) })
            }
        }
    };
    Ok(quote!({ #wrapper #cell.set(Some(wrapper)); }))
}
