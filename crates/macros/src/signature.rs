//! A Rust parameter list read as a Python signature, and the code that binds arguments to it.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Attribute, Error, Expr, LitStr, Pat, PatType, Result, Type};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Kind {
    PositionalOnly,
    Named,
    KeywordOnly,
}

enum Omitted {
    Error,
    /// An `Option`, which is `None` when the argument is left out.
    Absent,
    /// An `Option` with `#[default(None)]`, for which passing `None` is the same as leaving it out.
    SameAsNone,
    Default(Expr),
}

struct Parameter {
    name: String,
    kind: Kind,
    omitted: Omitted,
}

/// What the Rust function receives in one position.
enum Input {
    Parameter(usize),
    /// `#[rest]`: the surplus positional arguments.
    Rest(String),
    /// `Args`: everything, unchecked.
    Everything,
}

pub struct Signature {
    parameters: Vec<Parameter>,
    inputs: Vec<Input>,
}

/// Removes the attribute of that name and returns it.
pub fn take_attribute(attributes: &mut Vec<Attribute>, name: &str) -> Option<Attribute> {
    let index = attributes.iter().position(|attribute| attribute.path().is_ident(name))?;
    Some(attributes.remove(index))
}

pub fn is_named(ty: &Type, name: &str) -> bool {
    match ty {
        Type::Group(group) => is_named(&group.elem, name),
        Type::Path(path) => path.path.segments.last().is_some_and(|segment| segment.ident == name),
        _ => false,
    }
}

impl Signature {
    /// Reads the parameters, and strips the attributes that only this macro understands.
    pub fn read<'a>(arguments: impl Iterator<Item = &'a mut PatType>) -> Result<Self> {
        let (mut parameters, mut inputs, mut kind) = (Vec::new(), Vec::new(), Kind::PositionalOnly);
        for argument in arguments {
            let name = match (take_attribute(&mut argument.attrs, "name"), &*argument.pat) {
                (Some(attribute), _) => attribute.parse_args::<LitStr>()?.value(),
                (None, Pat::Ident(pattern)) => pattern.ident.unraw().to_string().trim_start_matches('_').to_owned(),
                (None, other) => return Err(Error::new_spanned(other, "a Python parameter needs a name")),
            };
            if is_named(&argument.ty, "Args") {
                inputs.push(Input::Everything);
                continue;
            }
            if take_attribute(&mut argument.attrs, "rest").is_some() {
                inputs.push(Input::Rest(name));
                kind = Kind::KeywordOnly;
                continue;
            }
            for (mark, from_here) in [("named", Kind::Named), ("keyword", Kind::KeywordOnly)] {
                if take_attribute(&mut argument.attrs, mark).is_some() {
                    kind = from_here;
                }
            }
            let omitted = match take_attribute(&mut argument.attrs, "default").map(|a| a.parse_args()).transpose()? {
                Some(Expr::Path(path)) if path.path.is_ident("None") => Omitted::SameAsNone,
                Some(default) => Omitted::Default(default),
                None if is_named(&argument.ty, "Option") => Omitted::Absent,
                None => Omitted::Error,
            };
            inputs.push(Input::Parameter(parameters.len()));
            parameters.push(Parameter { name, kind, omitted });
        }
        Ok(Self { parameters, inputs })
    }

    fn takes_everything(&self) -> bool {
        self.inputs.iter().any(|input| matches!(input, Input::Everything))
    }

    pub fn refuses_keywords(&self) -> bool {
        !self.takes_everything() && self.parameters.iter().all(|parameter| parameter.kind == Kind::PositionalOnly)
    }

    /// Statements that bind the variable `args`, and the expressions to pass on to the Rust function.
    pub fn bind(&self, owner: &Type, name: &str) -> (TokenStream, Vec<TokenStream>) {
        let values = self.inputs.iter().map(|input| match input {
            Input::Everything => quote!(args),
            Input::Rest(_) => quote!(SIGNATURE.rest(args)),
            Input::Parameter(index) => self.convert(*index),
        });
        if self.takes_everything() {
            return (TokenStream::new(), values.collect());
        }
        let count = |last: Kind| self.parameters.iter().filter(|parameter| parameter.kind <= last).count();
        let (positional_only, positional) = (count(Kind::PositionalOnly), count(Kind::Named));
        let required = (self.parameters.iter().enumerate())
            .fold(0u32, |mask, (index, it)| mask | u32::from(matches!(it.omitted, Omitted::Error)) << index);
        let variadic = self.inputs.iter().any(|input| matches!(input, Input::Rest(_)));
        let names = self.parameters.iter().map(|parameter| &parameter.name);
        let slots = (0..self.parameters.len()).map(|index| format_ident!("slot{index}"));
        let statements = quote! {
            const SIGNATURE: &crate::object::Signature = &crate::object::Signature {
                owner: <#owner as crate::object::Namespace>::NAME,
                name: #name,
                parameters: &[#(#names),*],
                positional_only: #positional_only,
                positional: #positional,
                required: #required,
                variadic: #variadic,
            };
            let [#(#slots),*] = SIGNATURE.bind(args)?;
        };
        (statements, values.collect())
    }

    fn convert(&self, index: usize) -> TokenStream {
        let slot = format_ident!("slot{index}");
        let value = quote!(SIGNATURE.convert(#index, value)?);
        match &self.parameters[index].omitted {
            Omitted::Error => quote!({ let value = #slot.unwrap_unchecked(); #value }),
            Omitted::Absent => quote!(match #slot { Some(value) => Some(#value), None => None }),
            Omitted::SameAsNone => quote!(match #slot { Some(value) if !value.is_none() => Some(#value), _ => None }),
            Omitted::Default(default) => quote!(match #slot { Some(value) => #value, None => #default }),
        }
    }

    /// The parenthesized text that `inspect.signature` reads, unless the function takes anything.
    pub fn text(&self, receiver: Option<&str>) -> Option<String> {
        let mut words: Vec<String> = receiver.into_iter().map(str::to_owned).collect();
        let mut kind = Kind::PositionalOnly;
        let close_positional_only = |words: &mut Vec<String>, kind: Kind| {
            if kind == Kind::PositionalOnly && !words.is_empty() {
                words.push("/".into());
            }
        };
        for input in &self.inputs {
            match input {
                Input::Everything => return None,
                Input::Rest(name) => {
                    close_positional_only(&mut words, kind);
                    words.push(format!("*{name}"));
                    kind = Kind::KeywordOnly;
                }
                Input::Parameter(index) => {
                    let parameter = &self.parameters[*index];
                    if parameter.kind != kind {
                        close_positional_only(&mut words, kind);
                        kind = parameter.kind;
                        words.extend((kind == Kind::KeywordOnly).then(|| "*".into()));
                    }
                    words.push(parameter.text());
                }
            }
        }
        close_positional_only(&mut words, kind);
        Some(format!("({})", words.join(", ")))
    }
}

impl Parameter {
    fn text(&self) -> String {
        let default = match &self.omitted {
            Omitted::Error => return self.name.clone(),
            Omitted::Absent => UNKNOWN.into(),
            Omitted::SameAsNone => "None".into(),
            Omitted::Default(default) => python_text(default),
        };
        format!("{}={default}", self.name)
    }
}

const UNKNOWN: &str = "<unrepresentable>";

/// A default value as Python writes it. One that is wrapped, as in `Limit(0)`, is shown bare.
fn python_text(value: &Expr) -> String {
    match (value, value.to_token_stream().to_string().replace(' ', "").as_str()) {
        (_, "true") => "True".into(),
        (_, "false") => "False".into(),
        (_, "none()") => "None".into(),
        (_, "isize::MAX") => "sys.maxsize".into(),
        (Expr::Lit(literal), _) => literal.to_token_stream().to_string(),
        (Expr::Unary(_), text) => text.into(),
        (Expr::Call(call), _) if call.args.len() == 1 => python_text(&call.args[0]),
        _ => UNKNOWN.into(),
    }
}
