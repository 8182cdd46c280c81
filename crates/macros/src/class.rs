//! `#[class]`, `#[module]` and `#[methods]`: the statics that describe a type or a module.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, Parser};
use syn::{Error, Expr, ExprPath, Ident, ItemImpl, LitStr, Result, Token, Type};

use crate::members::{Members, c_string, doc_comment, signed_doc};

#[derive(Default)]
struct Options {
    name: String,
    export: Option<LitStr>,
    base: Option<Type>,
    /// The base as a `&StaticType`, for one that has no layout of its own.
    base_object: Option<Expr>,
    /// The constructor's parameters, where its Rust function does not spell them out.
    doc_signature: Option<String>,
    includes: Vec<ExprPath>,
    flags: Vec<Ident>,
    /// A flag that exactly the subclasses of this type carry.
    subclass_flag: Option<Ident>,
    /// Fields of the definition, such as `item_size`, given by name.
    fields: Vec<(Ident, Expr)>,
}

impl Options {
    fn parse(tokens: TokenStream, block: &ItemImpl) -> Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            let key = option.path.require_ident()?.clone();
            match key.to_string().as_str() {
                "name" => options.name = option.value()?.parse::<LitStr>()?.value(),
                "export" => options.export = Some(option.value()?.parse()?),
                "base" => options.base = Some(option.value()?.parse()?),
                "base_object" => options.base_object = Some(option.value()?.parse()?),
                "doc_signature" => options.doc_signature = Some(option.value()?.parse::<LitStr>()?.value()),
                "subclass_flag" => options.subclass_flag = Some(option.value()?.parse()?),
                "include" => {
                    let list;
                    syn::parenthesized!(list in option.input);
                    options.includes.extend(list.parse_terminated(ExprPath::parse, Token![,])?);
                }
                "flags" => option.parse_nested_meta(|inner| {
                    options.flags.push(inner.path.require_ident()?.clone());
                    Ok(())
                })?,
                _ => options.fields.push((key, option.value()?.parse()?)),
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        if options.name.is_empty() {
            return Err(Error::new_spanned(&block.self_ty, "the option `name` is required"));
        }
        Ok(options)
    }

    /// References to the included members. A `#[cfg]` before a path goes before its reference.
    fn included(&self) -> impl Iterator<Item = TokenStream> {
        self.includes.iter().map(|ExprPath { attrs, path, .. }| quote!(#(#attrs)* &#path))
    }

    fn field_values(&self) -> impl Iterator<Item = TokenStream> {
        self.fields.iter().map(|(key, value)| quote!(#key: #value))
    }
}

pub fn expand_class(options: TokenStream, mut block: ItemImpl) -> Result<TokenStream> {
    let options = Options::parse(options, &block)?;
    let members = Members::gather(&mut block)?;
    let (Options { name, flags, .. }, includes) = (&options, options.included());
    let short_name = name.rsplit('.').next().unwrap_or(name);
    let signature = options.doc_signature.as_deref().or(members.constructor.as_deref());
    let doc = c_string(&signed_doc(short_name, signature, &doc_comment(&block.attrs)));
    let (owner, c_name, members, fields) = (&block.self_ty, c_string(name), members.value(), options.field_values());
    let export = options.export.iter();
    let registration = options.export.is_some().then(|| {
        quote! {
            #[linkme::distributed_slice(crate::types::EXPORTED_TYPES)]
            static EXPORTED: &crate::object::StaticType = &TYPE;
        }
    });
    let base = options.base.as_ref().map_or(quote!(crate::object::Object), |base| quote!(#base));
    let base = options.base_object.as_ref().map_or(quote!(<#base as crate::object::Class>::TYPE), |it| quote!(#it));
    let subclass_flag = options.subclass_flag.as_ref().map_or(quote!(0), |flag| quote!(crate::object::flags::#flag));
    Ok(quote! {
        #[allow(non_snake_case, clippy::new_ret_no_self, clippy::should_implement_trait, clippy::too_many_arguments)]
        #block

        #[allow(unsafe_code, unused_variables, unused_unsafe, clippy::all, clippy::undocumented_unsafe_blocks)]
        const _: () = {
            static MEMBERS: crate::object::Members = #members;

            static DEFINITION: crate::object::Definition = crate::object::Definition {
                doc: #doc,
                base: #base,
                flags: #subclass_flag #(| crate::object::flags::#flags)*,
                members: &[&MEMBERS #(, #includes)*],
                #(#fields,)*
                ..crate::object::Definition::of::<#owner>(#c_name)
            };

            #(#[unsafe(export_name = #export)])*
            static TYPE: crate::object::StaticType = crate::object::StaticType::new(&DEFINITION);

            #registration

            impl crate::object::Namespace for #owner {
                const NAME: &'static str = #name;
            }

            unsafe impl crate::object::Class for #owner {
                const TYPE: *const crate::object::StaticType = &raw const TYPE;
                const SUBCLASS_FLAG: u64 = #subclass_flag;
            }
        };
    })
}

pub fn expand_module(options: TokenStream, mut block: ItemImpl) -> Result<TokenStream> {
    let options = Options::parse(options, &block)?;
    let members = Members::gather(&mut block)?.value();
    let (name, includes) = (&options.name, options.included());
    let (owner, doc, fields) = (&block.self_ty, doc_comment(&block.attrs), options.field_values());
    Ok(quote! {
        #[allow(non_snake_case, clippy::new_ret_no_self, clippy::should_implement_trait, clippy::too_many_arguments)]
        #block

        #[allow(unused_variables, unused_unsafe, clippy::all, clippy::undocumented_unsafe_blocks)]
        const _: () = {
            static MEMBERS: crate::object::Members = #members;

            impl crate::object::Namespace for #owner {
                const NAME: &'static str = #name;
            }

            impl #owner {
                pub const DEFINITION: crate::object::NativeModule = crate::object::NativeModule {
                    doc: #doc,
                    members: &[&MEMBERS #(, #includes)*],
                    #(#fields,)*
                    ..crate::object::NativeModule::empty(#name)
                };
            }
        };
    })
}

pub fn expand_methods(name: &Ident, mut block: ItemImpl) -> Result<TokenStream> {
    let members = Members::gather(&mut block)?.value();
    Ok(quote! {
        #[allow(non_snake_case, clippy::new_ret_no_self, clippy::should_implement_trait, clippy::too_many_arguments)]
        #block

        #[allow(unused_variables, unused_unsafe, clippy::all, clippy::undocumented_unsafe_blocks)]
        pub static #name: crate::object::Members = #members;
    })
}
