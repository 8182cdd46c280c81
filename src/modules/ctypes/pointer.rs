//! Typed pointers, and casts between pointers.

use std::io::Write;

use super::array::{Row, storage_of};
use super::ctype::{CONSTRUCTORS, CType, Description, Kind};
use super::data::{Data, TRUTH};
use super::layouts::{dealloc, instance_of};
use super::memory::Address;
use super::parameter::Parameter;
use crate::prelude::*;
use crate::types::Slice;

#[layout]
pub struct PointerType {
    base: CType,
}

/// The metaclass of C pointers.
#[class(
    name = "_ctypes.PyCPointerType", base = CType, flags(BASE_TYPE), basic_size = 0, dealloc = dealloc,
    include(CONSTRUCTORS, POINTER_CONVERSION)
)]
impl PointerType {
    #[slot]
    fn init(&self, _name: &Object, _bases: &Object, namespace: &Dict) -> PyResult<()> {
        self.vacancy()?;
        let Some(target) = namespace.get_str(name!("_type_")) else {
            return Description::of_pointer(Kind::Pointer, b"B")?.attach(self).map(drop);
        };
        let (pointed, mut format) = (described_target(&target)?, b"&".to_vec());
        for (index, length) in pointed.shape.iter().enumerate() {
            _ = write!(format, "{}{length}", if index == 0 { '(' } else { ',' });
        }
        format.extend((!pointed.shape.is_empty()).then_some(b')'));
        let format = Bytes::concat(&[&format, pointed.format.get().as_slice()])?;
        Description::of_pointer(Kind::Pointer, format.as_slice())?.attach(self)?;
        self.aim(&target)
    }

    fn aim(&self, target: &Object) -> PyResult<()> {
        let (own, pointed) = (Description::of_concrete(self)?, described_target(target)?);
        own.element.set(target.extract::<&Type>()?.retain());
        pointed.pointer_type.get_or_try_init(|| Ok::<_, Raised>(self.to_object())).map(drop)
    }

    /// Says what an incomplete pointer type points to.
    #[method]
    fn set_type(&self, r#type: &Object) -> PyResult<()> {
        self.aim(r#type)?;
        self.store(name!("_type_"), Some(r#type)).map(drop)
    }
}

fn described_target(target: &Object) -> PyResult<Owned<Description>> {
    if target.is_a::<Type>() { storage_of(target) } else { Err(raise!(TypeError, "_type_ must be a type")) }
}

#[methods(POINTER_CONVERSION)]
impl PointerType {
    /// Checks an argument for a foreign function. An instance of the target type is passed by reference.
    #[method(name = "from_param")]
    fn convert(&self, value: &Object) -> PyResult<Owned> {
        if value.is_none() {
            return Ok(value.retain());
        }
        let target = Description::of_concrete(self)?.element.get();
        let target =
            target.ok_or_else(|| raise!(TypeError, "cannot convert argument: POINTER _type_ type is unset."))?;
        if let Some(data) = value.downcast::<Data>() {
            if value.is_instance(&target)? {
                return Parameter::reference(data, 0);
            }
            if data.description()?.element.get().map_or(Ok(false), |element| element.is_subclass(&target))? {
                return Ok(value.retain());
            }
        }
        self.check_argument(value)
    }
}

#[layout]
pub struct Pointer {
    base: Data,
}

/// The base of C pointers. A subclass has `_type_`.
#[class(name = "_ctypes._Pointer", base = Data, flags(BASE_TYPE), setup = instance_of::<PointerType>, include(TRUTH))]
impl Pointer {
    #[slot]
    fn new(class: &Type, _args: Args<'_>) -> PyResult<Owned<Data>> {
        target_of(class).and_then(|_| Data::zeroed(class))
    }

    #[slot]
    fn init(&self, args: Args<'_>) -> PyResult<()> {
        match args.positional() {
            [] => Ok(()),
            [target] => self.set_contents(Some(target)),
            all => Err(raise!(TypeError, "POINTER expected at most 1 argument, got {}", all.len())),
        }
    }

    fn row(&self) -> PyResult<Row<'_>> {
        let start = self.address().follow().non_null().ok_or_else(|| raise!(ValueError, "NULL pointer access"))?;
        Ok(Row { owner: self, element: target_of(self.class())?, start })
    }

    /// What the pointer points to.
    #[getter]
    fn contents(&self) -> PyResult<Owned> {
        let row = self.row()?;
        self.view(&row.element, 0, row.start)
    }

    #[setter]
    fn set_contents(&self, value: Option<&Object>) -> PyResult<()> {
        let (value, expected) = (value.ok_or_else(no_deletion)?, target_of(self.class())?);
        let wrong = || raise!(TypeError, "expected {} instead of {}", expected.name(), value.type_name());
        let target = value.downcast::<Data>().ok_or_else(wrong)?;
        self.address().point_to(target.address());
        self.keep(1, Some(value.retain()))?;
        self.keep(0, Some(target.kept()?))
    }

    #[slot]
    fn item(&self, index: isize) -> PyResult<Owned> {
        self.row()?.get(index)
    }

    #[slot(set_item)]
    fn replace_item(&self, index: isize, value: Option<&Object>) -> PyResult<()> {
        let value = value.ok_or_else(no_deletion)?;
        self.row()?.set(index, value)
    }

    /// A pointer has no length, so a slice's bounds are taken as they stand.
    #[slot]
    fn subscript(&self, key: &Object) -> PyResult<Owned> {
        let slice = match key.exact::<Slice>() {
            Some(slice) => slice,
            None if key.has_index() => return self.item(key.to_isize_or(exc::IndexError)?),
            None => return Err(raise!(TypeError, "Pointer indices must be integer")),
        };
        let bound = |bound: &Object| bound.unless_none().map(|it| it.to_isize_or(exc::ValueError)).transpose();
        let step = bound(&slice.step)?.unwrap_or(1);
        if step == 0 {
            return Err(raise!(ValueError, "slice step cannot be zero"));
        }
        let start = bound(&slice.start)?.or((step > 0).then_some(0));
        let start = start.ok_or_else(|| raise!(ValueError, "slice start is required for step < 0"))?;
        let stop = bound(&slice.stop)?.ok_or_else(|| raise!(ValueError, "slice stop is required"))?;
        match if (step > 0) == (stop > start) { start.abs_diff(stop).div_ceil(step.unsigned_abs()) } else { 0 } {
            0 => Row { owner: self, element: target_of(self.class())?, start: self.address() }.slice(0, 1, 0),
            count => self.row()?.slice(start, step, count),
        }
    }
}

fn target_of(class: &Type) -> PyResult<Owned<Type>> {
    let target = Description::of(class).and_then(|description| description.element.get());
    target.ok_or_else(|| raise!(TypeError, "Cannot create instance: has no _type_"))
}

fn no_deletion() -> Raised {
    raise!(TypeError, "Pointer does not support item deletion")
}

/// A pointer of the type `class` to `target`, which lies in `source` or in what that keeps alive.
pub fn cast(target: Address, source: &Object, class: &Object) -> PyResult<Owned> {
    let is_pointer = |it: Owned<Description>| {
        matches!(it.kind, Kind::Pointer | Kind::Function) || it.scalar().is_some_and(|scalar| scalar.is_pointer())
    };
    if !Description::of(class).is_some_and(is_pointer) {
        return Err(raise!(TypeError, "cast() argument 2 must be a pointer type"));
    }
    let result = Data::copied(class, Address::of(&target), size_of::<Address>())?;
    let objects = match source.downcast::<Data>() {
        Some(data) => data.objects.get_or_try_init(|| Dict::new().into_py())?,
        None => return Ok(result),
    };
    if let Some(shared) = objects.exact::<Dict>() {
        shared.set(&*source.id().into_py()?, source)?;
    }
    result.extract::<&Data>()?.objects.set(objects);
    Ok(result)
}
