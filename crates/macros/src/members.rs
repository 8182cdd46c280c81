//! The marked functions of an `impl` block, gathered into one `Members` value.

use std::ffi::CString;

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Error, Expr, ExprLit, FnArg, Ident, ImplItem, ImplItemFn, ItemImpl, Lit, LitStr, Meta, Result};

use crate::signature::{Signature, is_named, take_attribute};
use crate::slots;

#[derive(Default)]
struct Property {
    name: String,
    doc: String,
    getter: Option<TokenStream>,
    setter: Option<TokenStream>,
}

pub struct Members {
    owner: syn::Type,
    methods: Vec<TokenStream>,
    properties: Vec<Property>,
    installs: Vec<TokenStream>,
    /// Whether any method or property takes the object that it is bound to.
    has_receiver: bool,
    /// The parameters of `new` or `init`, as text.
    pub constructor: Option<String>,
}

pub fn c_string(text: &str) -> Literal {
    Literal::c_string(&CString::new(text).expect("names and doc comments have no NUL"))
}

pub fn doc_comment(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        },
        _ => None,
    });
    lines.map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned()).collect::<Vec<_>>().join("\n")
}

/// A docstring with the header from which `__text_signature__` is cut.
pub fn signed_doc(name: &str, signature: Option<&str>, doc: &str) -> String {
    signature.map_or_else(|| doc.to_owned(), |signature| format!("{name}{signature}\n--\n\n{doc}"))
}

/// The `name = "..."` of a mark, or else `default`.
fn python_name(mark: &Attribute, default: &str) -> Result<String> {
    let mut name = default.to_owned();
    if matches!(mark.meta, Meta::List(_)) {
        mark.parse_nested_meta(|option| {
            if !option.path.is_ident("name") {
                return Err(option.error("the only option is `name`"));
            }
            name = option.value()?.parse::<LitStr>()?.value();
            Ok(())
        })?;
    }
    Ok(name)
}

/// The Python signature of a function, past the first `skipped` Rust parameters.
fn signature_of(function: &mut ImplItemFn, skipped: usize) -> Result<Signature> {
    Signature::read(function.sig.inputs.iter_mut().skip(skipped).filter_map(|input| match input {
        FnArg::Typed(typed) => Some(typed),
        FnArg::Receiver(_) => None,
    }))
}

impl Members {
    /// Gathers the block's members, and strips their marks from it.
    pub fn gather(block: &mut ItemImpl) -> Result<Self> {
        let owner = (*block.self_ty).clone();
        let mut members = Self {
            owner,
            methods: vec![],
            properties: vec![],
            installs: vec![],
            has_receiver: false,
            constructor: None,
        };
        for item in &mut block.items {
            let ImplItem::Fn(function) = item else { continue };
            for kind in ["method", "classmethod", "staticmethod", "function", "getter", "setter", "slot"] {
                // Reading a signature strips its marks, and each further name needs them again.
                let parameters = function.sig.inputs.clone();
                while let Some(mark) = take_attribute(&mut function.attrs, kind) {
                    function.sig.inputs.clone_from(&parameters);
                    match kind {
                        "getter" | "setter" => members.add_accessor(kind, &mark, function)?,
                        "slot" => members.add_slot(&mark, function)?,
                        _ => members.add_method(kind, &mark, function)?,
                    }
                }
            }
        }
        Ok(members)
    }

    fn path_to(&self, function: &ImplItemFn) -> TokenStream {
        let (owner, name) = (&self.owner, &function.sig.ident);
        quote!(<#owner>::#name)
    }

    fn add_method(&mut self, kind: &str, mark: &Attribute, function: &mut ImplItemFn) -> Result<()> {
        let name = python_name(mark, &function.sig.ident.unraw().to_string())?;
        let (receiver, flags) = match kind {
            "method" => (Some("$self"), quote!(0)),
            "classmethod" => (Some("$type"), quote!(crate::object::MethodDef::CLASS)),
            "staticmethod" => (None, quote!(crate::object::MethodDef::STATIC)),
            _ => (Some("$module"), quote!(0)),
        };
        let bound = matches!(kind, "method" | "classmethod");
        let signature = signature_of(function, usize::from(bound))?;
        let (bind, values) = signature.bind(&self.owner, &name);
        self.has_receiver |= bound;
        let receiver_type = if kind == "classmethod" { quote!(crate::object::Type) } else { quote!(_) };
        let this = bound.then(|| quote!(this.unwrap_unchecked().cast::<#receiver_type>(),));
        let doc = c_string(&signed_doc(&name, signature.text(receiver).as_deref(), &doc_comment(&function.attrs)));
        let (name, path) = (c_string(&name), self.path_to(function));
        self.methods.push(quote!({
            unsafe extern "C" fn wrapper(
                this: Option<&crate::object::Object>,
                values: *const &crate::object::Object,
                count: usize,
                names: Option<&crate::types::Tuple>,
            ) -> crate::object::PyResult<crate::object::Owned> {
                crate::object::boundary::contain(|| unsafe {
                    let args = crate::object::Args::from_raw(values, count, names);
                    #bind
                    crate::object::IntoPy::into_py(#path(#this #(#values),*))
                })
            }
            crate::object::MethodDef::new(#name, wrapper, #flags, #doc)
        }));
        Ok(())
    }

    fn add_accessor(&mut self, kind: &str, mark: &Attribute, function: &ImplItemFn) -> Result<()> {
        let rust_name = function.sig.ident.unraw().to_string();
        let default = if kind == "setter" { rust_name.strip_prefix("set_").unwrap_or(&rust_name) } else { &rust_name };
        let (name, path) = (python_name(mark, default)?, self.path_to(function));
        let index = self.properties.iter().position(|property| property.name == name).unwrap_or_else(|| {
            self.properties.push(Property { name: name.clone(), ..Property::default() });
            self.properties.len() - 1
        });
        self.has_receiver = true;
        let property = &mut self.properties[index];
        if kind == "getter" {
            property.doc = doc_comment(&function.attrs);
            property.getter = Some(quote!({
                unsafe extern "C" fn wrapper(
                    this: &crate::object::Object,
                    _: *mut ::std::ffi::c_void,
                ) -> crate::object::PyResult<crate::object::Owned> {
                    crate::object::boundary::contain(|| unsafe { crate::object::IntoPy::into_py(#path(this.cast())) })
                }
                wrapper
            }));
            return Ok(());
        }
        let value = match function.sig.inputs.last() {
            Some(FnArg::Typed(value)) if is_named(&value.ty, "Option") => quote!(value),
            Some(FnArg::Typed(_)) => quote!(crate::object::boundary::assigned(this, #name, value)?),
            _ => return Err(Error::new_spanned(&function.sig, "a setter takes a value")),
        };
        property.setter = Some(quote!({
            unsafe extern "C" fn wrapper(
                this: &crate::object::Object,
                value: Option<&crate::object::Object>,
                _: *mut ::std::ffi::c_void,
            ) -> i32 {
                use crate::object::boundary::{Fallible, contain, status};
                contain(|| status((|| unsafe { Fallible::<()>::into_result(#path(this.cast(), #value)) })()))
            }
            wrapper
        }));
        Ok(())
    }

    fn add_slot(&mut self, mark: &Attribute, function: &mut ImplItemFn) -> Result<()> {
        let slot: Ident =
            if matches!(mark.meta, Meta::List(_)) { mark.parse_args()? } else { function.sig.ident.clone() };
        let path = self.path_to(function);
        let (result, finish, install) = match slot.to_string().as_str() {
            "new" => (quote!(crate::object::Owned), quote!(crate::object::IntoPy::into_py), quote!(install_new)),
            "call" => (quote!(crate::object::Owned), quote!(crate::object::IntoPy::into_py), quote!(install_call)),
            "init" => (quote!(()), quote!(crate::object::boundary::Fallible::into_result), quote!(install_init)),
            _ => {
                self.installs.push(slots::install(&slot, &path)?);
                return Ok(());
            }
        };
        let signature = signature_of(function, 1)?;
        if slot != "call" {
            self.constructor = signature.text(None).or(self.constructor.take());
        }
        let (mut bind, values) = signature.bind(&self.owner, "");
        if slot != "call" && signature.refuses_keywords() {
            let (class, other) =
                if slot == "new" { (quote!(this.cast()), quote!(init)) } else { (quote!(this.class()), quote!(new)) };
            bind = quote! {
                let other = |class: &crate::object::Type| class.#other.get().map(|slot| slot as usize);
                let args = crate::object::boundary::without_foreign_keywords(#class, other, args);
                #bind
            };
        }
        self.installs.push(quote!({
            struct Body;
            impl crate::object::boundary::CallSlot<#result> for Body {
                #[inline]
                unsafe fn call(
                    this: &crate::object::Object,
                    args: crate::object::Args<'_>,
                ) -> crate::object::PyResult<#result> {
                    unsafe {
                        #bind
                        #finish(#path(this.cast(), #(#values),*))
                    }
                }
            }
            crate::object::boundary::#install::<Body>(class);
        }));
        Ok(())
    }

    /// The constant expression for these members.
    pub fn value(&self) -> TokenStream {
        let Self { owner, methods, installs, .. } = self;
        let option = |value: &Option<TokenStream>| value.as_ref().map_or(quote!(None), |value| quote!(Some(#value)));
        let properties = self.properties.iter().map(|property| {
            let (name, doc) = (c_string(&property.name), c_string(&property.doc));
            let (getter, setter) = (option(&property.getter), option(&property.setter));
            quote!(crate::object::GetSetDef::new(#name, #getter, #setter, #doc))
        });
        let receiver = option(&self.has_receiver.then(|| quote!(::std::any::TypeId::of::<#owner>())));
        quote! {
            crate::object::Members {
                receiver: #receiver,
                methods: &[#(#methods),*],
                properties: &[#(#properties),*],
                install_slots: |class| { #(#installs)* },
            }
        }
    }
}
