//! Structures and unions. The library's `ctypes._layout` decides where their fields lie.

use super::ctype::{CONSTRUCTORS, CType, Description, Kind};
use super::data::{Data, ZEROED};
use super::field::Member;
use super::layouts::{dealloc, instance_of};
use crate::object::check_stack;
use crate::prelude::*;
use crate::runtime::import_from;

macro_rules! records {
    ($($(#[$doc:meta])* $layout:ident $name:literal, $metaclass:ident $metaclass_name:literal;)*) => {$(
        #[layout]
        pub struct $metaclass {
            base: CType,
        }

        /// The metaclass of the C types that have `_fields_`.
        #[class(
            name = $metaclass_name, base = CType, flags(BASE_TYPE), basic_size = 0, dealloc = dealloc,
            include(CONSTRUCTORS, DEFINING)
        )]
        impl $metaclass {}

        #[layout]
        pub struct $layout {
            base: Data,
        }

        $(#[$doc])*
        #[class(
            name = $name, base = Data, flags(BASE_TYPE), setup = instance_of::<$metaclass>,
            include(ZEROED, INITIALIZING)
        )]
        impl $layout {}
    )*};
}

records! {
    /// The base of C structures.
    Structure "_ctypes.Structure", StructureType "_ctypes.PyCStructType";
    /// The base of C unions.
    Union "_ctypes.Union", UnionType "_ctypes.UnionType";
}

#[methods(DEFINING)]
impl CType {
    #[slot(init)]
    fn begin_record(&self, _args: Args<'_>) -> PyResult<()> {
        if self.own_attribute(name!("_abstract_")).is_some() {
            return Ok(());
        }
        let own = Description::new(Kind::Record, 0, 0, &*Bytes::new(b"B")?).attach(self)?;
        if let Some(fields) = self.own_attribute(name!("_fields_")) {
            return self.set_attr(name!("_fields_"), &fields);
        }
        if let Some(inherited) = self.base_class().and_then(|base| Description::of(&base)) {
            inherited.is_final.set(true);
            own.size.set(inherited.size.get());
            own.alignment.set(inherited.alignment.get());
            own.count.set(inherited.count.get());
            own.has_pointer.set(inherited.has_pointer.get());
            own.format.set(inherited.format.get());
            own.fields.set(inherited.fields.get());
        }
        Ok(())
    }

    #[slot(setattr)]
    fn set_record_attribute(&self, name: &Str, value: Option<&Object>) -> PyResult<()> {
        if let Some(fields) = value.filter(|_| name.downcast::<Str>().is_some_and(|name| *name == *"_fields_")) {
            self.lay_out(fields)?;
        }
        self.set_class_attribute(name, value)
    }

    fn lay_out(&self, fields: &Object) -> PyResult<()> {
        let own = Description::of(self).ok_or_else(|| raise!(TypeError, "ctypes state is not initialized"))?;
        if own.is_final.get() {
            return Err(raise!(AttributeError, "_fields_ is final"));
        }
        let base = self.base_class().filter(|base| Description::of(base).is_some());
        let inherited = base.as_ref().and_then(|base| Description::of(base));
        let arguments =
            [self.as_object(), fields, Bool::of(self.is_a::<StructureType>()), base.as_ref().map_or(none(), |it| it)];
        let layout = import_from("ctypes._layout", name!("get_layout"))?.call(&arguments)?;
        let number = |name| layout.get_attr(name)?.extract::<isize>().map(isize::unsigned_abs);
        let (size, alignment) = (number(name!("size"))?, number(name!("align"))?);
        let format = Bytes::new(layout.get_attr(name!("format_spec"))?.extract::<&str>()?.as_bytes())?;

        let mut all = inherited.as_ref().and_then(|it| it.fields.get()).map_or(Ok(HeapVec::new()), |it| it.to_vec())?;
        let mut has_pointer = inherited.is_some_and(|inherited| inherited.has_pointer.get());
        for field in layout.get_attr(name!("fields"))?.to_vec()? {
            let member: &Member = field.extract()?;
            let description = Description::of_concrete(&member.class)?;
            description.is_final.set(true);
            has_pointer |= description.has_pointer.get();
            member.index.set(all.len() as isize);
            self.set_attr(&member.name, member)?;
            all.push(field)?;
        }
        if own.is_final.replace(true) {
            return Err(raise!(AttributeError, "Structure or union cannot contain itself"));
        }
        own.size.set(size);
        own.alignment.set(alignment);
        own.count.set(all.len());
        own.has_pointer.set(has_pointer);
        own.format.set(format);
        own.fields.set(Tuple::collect(all)?);
        self.open_anonymous_fields()
    }

    fn open_anonymous_fields(&self) -> PyResult<()> {
        let Some(names) = self.find_attr(name!("_anonymous_"))? else { return Ok(()) };
        if !names.is_iterable() {
            return Err(raise!(TypeError, "_anonymous_ must be a sequence"));
        }
        for name in names.to_vec()? {
            let name = crate::object::attribute::attribute_name(&name)?;
            let found = self.get_attr(name)?;
            let missing = || raise!(AttributeError, "'{name}' is specified in _anonymous_ but not in _fields_");
            let member = found.exact::<Member>().ok_or_else(missing)?;
            member.is_anonymous.set(true);
            self.adopt_fields_of(member)?;
        }
        Ok(())
    }

    /// Makes the fields of an anonymous field the class's own.
    fn adopt_fields_of(&self, outer: &Member) -> PyResult<()> {
        check_stack(" while opening anonymous fields")?;
        let fields = Description::of_concrete(&outer.class)?.fields.get();
        let missing = || raise!(AttributeError, "type object '{}' has no attribute '_fields_'", outer.class.name());
        for field in fields.ok_or_else(missing)?.iter() {
            let inner = field.extract::<&Member>()?.within(outer)?;
            if inner.is_anonymous.get() { self.adopt_fields_of(&inner)? } else { self.set_attr(&inner.name, &inner)? }
        }
        Ok(())
    }
}

#[methods(INITIALIZING)]
impl Data {
    #[slot(init)]
    fn fill_record(&self, args: Args<'_>) -> PyResult<()> {
        let fields = self.description()?.fields.get().unwrap_or_else(|| Tuple::empty().retain());
        for (field, value) in fields.iter().zip(args.positional()) {
            let name = &field.extract::<&Member>()?.name;
            if args.keywords().any(|(keyword, _)| *keyword == **name) {
                return Err(raise!(TypeError, "duplicate values for field {}", name.as_object().repr()?));
            }
            self.set_attr(name, value)?;
        }
        if args.positional().len() > fields.len() {
            return Err(raise!(TypeError, "too many initializers"));
        }
        args.keywords().try_for_each(|(name, value)| self.set_attr(name, value))
    }
}
