//! What a t-string evaluates to: a `Template` of strings and `Interpolation`s.

use std::cell::Cell;

use rvm_bytecode::Conversion;

use super::generic_alias::SUBSCRIPTABLE;
use crate::prelude::*;
use crate::runtime::import_from;

#[layout]
pub struct Interpolation {
    base: Object,
    value: Owned,
    expression: Owned<Str>,
    conversion: Option<char>,
    specification: Owned<Str>,
}

/// One pair of braces in a t-string.
pub fn interpolation(
    value: &Object,
    expression: &Str,
    conversion: Option<Conversion>,
    specification: &Str,
) -> PyResult<Owned> {
    let conversion = conversion.map(|conversion| match conversion {
        Conversion::Str => 's',
        Conversion::Repr => 'r',
        Conversion::Ascii => 'a',
    });
    let (value, expression, specification) = (value.retain(), expression.retain(), specification.retain());
    Interpolation { base: Object::blank(), value, expression, conversion, specification }.allocate().into_py()
}

fn list_fields(class: &Type) -> PyResult<()> {
    class.attributes().set_str("__match_args__", ("value", "expression", "conversion", "format_spec"))
}

/// A value in a template, with how it was written.
#[class(name = "string.templatelib.Interpolation", include(SUBSCRIPTABLE), setup = list_fields)]
impl Interpolation {
    #[slot]
    fn new(
        _class: &Type,
        #[named] value: &Object,
        #[default(Str::empty())] expression: &Str,
        #[default(None)] conversion: Option<&Str>,
        #[default(Str::empty())] format_spec: &Str,
    ) -> PyResult<Owned> {
        let parse = |letter: &Str| match letter.as_ascii() {
            Some("s") => Ok(Conversion::Str),
            Some("r") => Ok(Conversion::Repr),
            Some("a") => Ok(Conversion::Ascii),
            _ => Err(raise!(ValueError, "Interpolation() argument 'conversion' must be one of 's', 'a' or 'r'")),
        };
        interpolation(value, expression, conversion.map(parse).transpose()?, format_spec)
    }

    fn fields(&self) -> PyResult<Owned> {
        (&self.value, &self.expression, self.conversion, &self.specification).into_py()
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        name!("Interpolation").concat(&*self.fields()?.repr()?)
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        (self.class(), self.fields()).into_py()
    }

    /// What the expression evaluated to.
    #[getter]
    fn value(&self) -> &Object {
        &self.value
    }

    /// The source text of the expression.
    #[getter]
    fn expression(&self) -> &Str {
        &self.expression
    }

    /// The letter after `!`, or None.
    #[getter]
    fn conversion(&self) -> Option<char> {
        self.conversion
    }

    /// The text after `:`.
    #[getter]
    fn format_spec(&self) -> &Str {
        &self.specification
    }
}

#[layout]
pub struct Template {
    base: Object,
    /// One more than there are interpolations: they take turns.
    strings: Owned<Tuple>,
    interpolations: Owned<Tuple>,
}

pub fn from_parts(strings: &Tuple, interpolations: &Tuple) -> PyResult<Owned> {
    let (strings, interpolations) = (strings.retain(), interpolations.retain());
    Template { base: Object::blank(), strings, interpolations }.allocate().into_py()
}

/// Makes a template of strings and interpolations in any order.
fn join<'a>(parts: impl Iterator<Item = &'a Object>) -> PyResult<Owned> {
    let (mut strings, mut interpolations, mut text) = (HeapVec::new(), HeapVec::new(), Str::empty().retain());
    for part in parts {
        if let Some(more) = part.downcast::<Str>() {
            Str::append(&mut text, more)?;
        } else if part.is_exact::<Interpolation>() {
            strings.push(std::mem::replace(&mut text, Str::empty().retain()))?;
            interpolations.push(part.retain())?;
        } else {
            let found = part.class().full_name()?;
            return Err(raise!(
                TypeError,
                "Template.__new__ *args need to be of type 'str' or 'Interpolation', got {found}"
            ));
        }
    }
    strings.push(text)?;
    from_parts(&*Tuple::collect(strings)?, &*Tuple::collect(interpolations)?)
}

/// The strings and interpolations of a t-string.
#[class(name = "string.templatelib.Template", include(SUBSCRIPTABLE))]
impl Template {
    #[slot]
    fn new(_class: &Type, args: Args<'_>) -> PyResult<Owned> {
        if args.has_keywords() {
            return Err(raise!(TypeError, "Template.__new__ only accepts *args arguments"));
        }
        join(args.positional().iter().copied())
    }

    fn part(&self, index: usize) -> Option<&Object> {
        [&self.strings, &self.interpolations][index % 2].as_slice().get(index / 2).copied()
    }

    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let (strings, interpolations) = (self.strings.as_object().repr()?, self.interpolations.as_object().repr()?);
        Str::format(format_args!("Template(strings={strings}, interpolations={interpolations})"))
    }

    #[slot]
    fn concat(&self, other: &Object) -> PyResult<Owned> {
        let Some(other) = other.exact::<Self>() else {
            let (class, found) = (self.type_name(), other.class().full_name()?);
            return Err(raise!(TypeError, "can only concatenate {class} (not \"{found}\") to {class}"));
        };
        join([self, other].into_iter().flat_map(|template| (0..).map_while(|index| template.part(index))))
    }

    #[slot]
    fn iter(&self) -> PyResult<Owned<Parts>> {
        Parts { base: Object::blank(), template: self.retain(), index: Cell::new(0) }.allocate()
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        let rebuild = import_from("string.templatelib", name!("_template_unpickle"));
        (rebuild, (&self.strings, &self.interpolations)).into_py()
    }

    /// The text before, between and after the interpolations, empty where there is none.
    #[getter]
    fn strings(&self) -> &Tuple {
        &self.strings
    }

    /// The interpolations in order.
    #[getter]
    fn interpolations(&self) -> &Tuple {
        &self.interpolations
    }

    /// The value of each interpolation.
    #[getter]
    fn values(&self) -> PyResult<Owned<Tuple>> {
        Tuple::try_collect(self.interpolations.iter().map(|it| it.extract().map(Interpolation::value)))
    }
}

/// Goes through a template, leaving out the empty strings.
#[layout]
struct Parts {
    base: Object,
    template: Owned<Template>,
    index: Cell<usize>,
}

#[class(name = "string.templatelib.TemplateIter", flags(DISALLOW_INSTANTIATION))]
impl Parts {
    #[slot]
    fn next(&self) -> PyResult<Option<&Object>> {
        let mut parts = std::iter::from_fn(|| {
            self.template.part(self.index.get()).inspect(|_| self.index.update(|index| index + 1))
        });
        Ok(parts.find(|part| !part.downcast().is_some_and(Str::is_empty)))
    }
}
