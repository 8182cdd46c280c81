//! `#[layout]` and `#[derive(Traverse)]`: what follows from the fields of a struct.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Field, Fields, Ident, Result};

fn is_marked(field: &Field, mark: &str) -> bool {
    field.attrs.iter().any(|attribute| attribute.path().is_ident(mark))
}

pub fn expand(options: TokenStream, mut item: DeriveInput) -> Result<TokenStream> {
    let traverse = match syn::parse2::<Option<Ident>>(options)? {
        None => derive_traverse(&item),
        Some(option) if option == "custom_traverse" => TokenStream::new(),
        Some(option) => return Err(Error::new_spanned(option, "the only option is `custom_traverse`")),
    };
    let name = item.ident.clone();
    let fields = match &mut item.data {
        Data::Struct(data) if matches!(data.fields, Fields::Named(_)) && !data.fields.is_empty() => &mut data.fields,
        _ => return Err(Error::new_spanned(name, "a layout is a struct whose first named field is its base")),
    };
    let Field { ident: base, ty: base_type, .. } = fields.iter().next().cloned().expect("checked above");
    let offset = |mark: &str, constant: TokenStream| match fields.iter().find(|field| is_marked(field, mark)) {
        Some(Field { ident, .. }) => quote!(const #constant: usize = ::std::mem::offset_of!(#name, #ident);),
        None => quote!(const #constant: usize = <#base_type as crate::object::Layout>::#constant;),
    };
    let offsets = [offset("dict", quote!(DICT_OFFSET)), offset("weaklist", quote!(WEAKLIST_OFFSET))];
    for field in fields.iter_mut() {
        field.attrs.retain(|attr| !["dict", "weaklist", "untraced"].iter().any(|mark| attr.path().is_ident(mark)));
    }
    Ok(quote! {
        #[repr(C)]
        #item

        // SAFETY: the struct is `repr(C)` and starts with another layout, hence with the header.
        unsafe impl crate::object::Layout for #name {
            #(#offsets)*
        }

        impl ::std::ops::Deref for #name {
            type Target = #base_type;

            #[inline(always)]
            fn deref(&self) -> &#base_type {
                &self.#base
            }
        }

        #traverse
    })
}

pub fn derive_traverse(item: &DeriveInput) -> TokenStream {
    let name = &item.ident;
    let variants: Vec<(TokenStream, &Fields)> = match &item.data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => (data.variants.iter().map(|variant| (&variant.ident, &variant.fields)))
            .map(|(name, fields)| (quote!(Self::#name), fields))
            .collect(),
        Data::Union(_) => return Error::new_spanned(name, "a union cannot be traversed").into_compile_error(),
    };
    let (mut types, mut visits, mut clears) = (Vec::new(), Vec::new(), Vec::new());
    for (path, fields) in variants {
        let traced = || fields.iter().zip(fields.members()).filter(|(field, _)| !is_marked(field, "untraced"));
        let members = traced().map(|(_, member)| member);
        let bindings: Vec<_> = (0..traced().count()).map(|index| format_ident!("field{index}")).collect();
        let pattern = quote!(#path { #(#members: #bindings,)* .. });
        visits.push(quote!(#pattern => { #(crate::object::Traverse::traverse(#bindings, visit);)* }));
        clears.push(quote!(#pattern => { #(crate::object::Traverse::break_cycles(#bindings);)* }));
        types.extend(traced().map(|(field, _)| &field.ty));
    }
    let (generics, arguments, bounds) = item.generics.split_for_impl();
    quote! {
        impl #generics crate::object::Traverse for #name #arguments #bounds {
            const CYCLIC: bool = false #(|| <#types as crate::object::Traverse>::CYCLIC)*;

            #[inline]
            fn traverse(&self, visit: &mut crate::object::Visitor) {
                match self { #(#visits)* }
            }

            #[inline]
            fn break_cycles(&self) {
                match self { #(#clears)* }
            }
        }
    }
}
