//! Bounds, constraints, defaults and aliased types, which are evaluated only when they are asked for.

use crate::prelude::*;

/// `annotationlib.Format.STRING`.
const AS_TEXT: i32 = 4;

/// A value, a function that gives it, or neither.
#[derive(Default, Traverse)]
pub(super) struct Lazy {
    value: Field,
    function: Field,
}

impl Lazy {
    pub fn known(value: Option<Owned>) -> Self {
        Self { value: Field::new(value), function: Field::empty() }
    }

    pub fn deferred(function: Option<&Object>) -> Self {
        Self { value: Field::empty(), function: Field::new(function.map(Object::retain)) }
    }

    pub fn defer(&self, function: &Object) {
        self.function.set(function.retain());
        self.value.set(None);
    }

    pub fn function(&self) -> Option<Owned> {
        self.function.get()
    }

    pub fn get(&self) -> PyResult<Option<Owned>> {
        match self.function() {
            Some(function) => self.value.get_or_try_init(|| function.call(&[])).map(Some),
            None => Ok(self.value.get()),
        }
    }

    /// A function that gives the value in the format that it is asked for.
    pub fn evaluator(&self) -> PyResult<Option<Owned>> {
        let constant = |value| Constant { base: Object::blank(), value }.allocate().into_py();
        self.function().map(Ok).or_else(|| self.value.get().map(constant)).transpose()
    }
}

/// The evaluator of a value that was given outright.
#[layout]
struct Constant {
    base: Object,
    value: Owned,
}

#[class(name = "_typing._ConstEvaluator", flags(DISALLOW_INSTANTIATION))]
impl Constant {
    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("<constevaluator {}>", self.value.repr()?))
    }

    #[slot(call)]
    fn evaluate(&self, format: i32) -> PyResult<Owned> {
        if format != AS_TEXT {
            return Ok(self.value.clone());
        }
        let mut text = StrBuilder::new();
        match self.value.downcast::<Tuple>() {
            Some(items) => {
                text.push_text("(")?;
                super::write_types(&mut text, items.items(), ", ")?;
                text.push_text(")")?;
            }
            None => super::write_type(&mut text, &self.value)?,
        }
        text.finish().into_py()
    }
}
