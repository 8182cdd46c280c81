//! The exceptions that add no more than a few attributes.

use crate::object::{Namespace, Parameters};
use crate::prelude::*;

#[layout]
pub struct StopIteration {
    base: BaseException,
    pub value: Field,
}

pin_layout!(StopIteration: 80, value @ 72);

/// An iterator has no more items.
#[class(
    name = "StopIteration", base_object = exc::Exception, flags(BASE_TYPE),
    fields = fields!(StopIteration: c"value" writable value), ends_quietly = true
)]
impl StopIteration {
    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        // Cython reads the value without a check for NULL.
        let value = args.positional().first().copied().unwrap_or(none());
        self.init_plain(args).map(|()| self.value.set(value.retain()))
    }
}

/// Raises the `StopIteration` that carries a generator's return value.
pub fn raise_stop_iteration(value: &Object) -> Raised {
    exc::StopIteration.raise(value.unless_none().as_slice())
}

/// Catches a `StopIteration` and gives its value; with no exception set, `None`.
pub fn take_return_value(raised: Raised) -> PyResult<Owned> {
    let Some(exception) = thread().exception.get() else { return ().into_py() };
    let value = exception.downcast::<StopIteration>().ok_or(raised)?.value.get_or_none();
    raised.clear();
    Ok(value)
}

#[layout]
pub struct SystemExit {
    base: BaseException,
    pub code: Field,
}

/// Asks the program to end.
#[class(
    name = "SystemExit", base = BaseException, flags(BASE_TYPE), fields = fields!(SystemExit: c"code" writable code),
    ends_quietly = true
)]
impl SystemExit {
    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        self.init_plain(args)?;
        match args.positional() {
            [] => {}
            [code] => self.code.set(code.to_object()),
            _ => self.code.set(self.arguments().into_object()),
        }
        Ok(())
    }
}

/// What the `__init__` of `class` does, whose keywords are exactly these fields.
fn init_with_keywords<const N: usize>(
    this: &BaseException,
    class: &str,
    args: Args<'_>,
    fields: &[(&str, &Field); N],
) -> PyResult<()> {
    this.keep_arguments(args.positional())?;
    let (names, mut values) = (fields.map(|(name, _)| name), [None; N]);
    let parameters = Parameters {
        function: Some(class.as_bytes()),
        names: &names,
        positional_only: 0,
        positional: 0,
        least_positional: 0,
        is_flexible: false,
        variadic: false,
    };
    parameters
        .bind(Args::with_names(&args.values()[args.positional().len()..], args.names()), &mut values, |_| false)?;
    fields.iter().zip(values).for_each(|((_, field), value)| field.set(value.map(Object::retain)));
    Ok(())
}

#[layout]
pub struct ImportError {
    base: BaseException,
    pub message: Field,
    pub name: Field,
    pub path: Field,
    pub name_from: Field,
}

/// A module, or a name in one, cannot be imported.
#[class(
    name = "ImportError", base_object = exc::Exception, flags(BASE_TYPE),
    fields = fields!(ImportError: c"msg" writable message, c"name" writable name, c"path" writable path, c"name_from" writable name_from),
    ends_quietly = true
)]
impl ImportError {
    fn keywords(&self) -> [(&str, &Field); 3] {
        [("name", &self.name), ("path", &self.path), ("name_from", &self.name_from)]
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        init_with_keywords(self, "ImportError", args, &self.keywords())?;
        self.message.set(if let [only] = args.positional() { Some(only.to_object()) } else { None });
        Ok(())
    }

    #[slot(str)]
    fn text(&self) -> PyResult<Owned> {
        self.message.get().filter(|message| message.is_exact::<Str>()).map_or_else(|| self.plain_text().into_py(), Ok)
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        self.reduce_to(&self.arguments(), self.state_with(&self.keywords().map(|(name, field)| (name, field.get())))?)
    }
}

/// An instance of `ImportError` or of a subclass, about the module of that name and in that file.
pub fn import_error(
    class: &Type,
    message: &Object,
    name: Option<&Object>,
    path: Option<&Object>,
) -> PyResult<Owned<BaseException>> {
    let (values, names) =
        ([message, name.unwrap_or(none()), path.unwrap_or(none())], Tuple::new(&[name!("name"), name!("path")])?);
    let error = class.call_with(Args::with_names(&values, Some(&names)))?;
    error.downcast_into().map_err(|_| raise!(TypeError, "expected a subclass of ImportError"))
}

#[layout]
pub struct NameError {
    base: BaseException,
    pub name: Field,
}

/// No variable has that name.
#[class(
    name = "NameError", base_object = exc::Exception, flags(BASE_TYPE),
    fields = fields!(NameError: c"name" writable name), ends_quietly = true
)]
impl NameError {
    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        init_with_keywords(self, "NameError", args, &[("name", &self.name)])
    }
}

#[layout]
pub struct AttributeError {
    base: BaseException,
    pub object: Field,
    pub name: Field,
}

/// An object has no such attribute, or does not let it be changed.
#[class(
    name = "AttributeError", base_object = exc::Exception, flags(BASE_TYPE),
    fields = fields!(AttributeError: c"name" writable name, c"obj" writable object), ends_quietly = true
)]
impl AttributeError {
    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        init_with_keywords(self, "AttributeError", args, &[("name", &self.name), ("obj", &self.object)])
    }

    /// The attributes to pickle. `obj` is not among them, since it often cannot be.
    #[method]
    fn __getstate__(&self) -> PyResult<Option<Owned<Dict>>> {
        self.state_with(&[("name", self.name.get()), ("args", self.args.get().map(Owned::into_object))])
    }

    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        self.reduce_to(&self.arguments(), self.__getstate__()?)
    }
}

/// Sets `name` and `obj` of a raised `AttributeError` that has neither.
#[cold]
pub fn name_missing_attribute(raised: Raised, object: &Object, name: &Str) -> Raised {
    if let Some(Ok(error)) = thread().exception.get().map(Owned::downcast_into::<AttributeError>)
        && !error.name.is_set()
        && !error.object.is_set()
    {
        error.name.set(name.to_object());
        error.object.set(object.retain());
    }
    raised
}

struct KeyError;

impl Namespace for KeyError {
    const NAME: &'static str = "KeyError";
}

#[methods(KEY_ERROR)]
impl KeyError {
    /// A lone argument is the key, which would be easy to miss if it were an empty string.
    #[slot(str)]
    fn text(error: &BaseException) -> PyResult<Owned<Str>> {
        if let [key] = error.arguments().as_slice() { key.repr() } else { error.plain_text() }
    }
}
