//! Making a class from a name, bases and a namespace.

use std::ptr::fn_addr_eq;

use super::{best_base, instance, ready};
use crate::interp;
use crate::interp::{CellObject, Function};
use crate::object::heap_instance::{self, is_made_by_type};
use crate::object::heap_type::{allocate_heap_type, copy_text};
use crate::object::shape::Shape;
use crate::object::{HeapType, flags, free_collectable, generic_alloc, special};
use crate::prelude::*;
use crate::runtime;
use crate::types::Super;
use crate::types::descriptor::{ClassMethod, GetSetDescriptor, StaticMethod};

/// The most derived of a metaclass and those of the bases.
pub fn calculate_metaclass(metaclass: &Type, bases: &Tuple) -> PyResult<Owned<Type>> {
    let winner = bases.iter().map(Object::class).try_fold(metaclass, |winner, other| match winner.is_subtype(other) {
        true => Ok(winner),
        false if other.is_subtype(winner) => Ok(other),
        false => Err(raise!(
            TypeError,
            "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the metaclasses \
             of all its bases"
        )),
    });
    winner.map(Type::retain)
}

/// A class for a native module, such as its exception.
pub fn new_class(module: &str, name: &str, bases: &[&Type], doc: &str) -> PyResult<Owned<Type>> {
    let (namespace, bases) = (Dict::new()?, Tuple::collect(bases.iter().map(|base| Type::retain(base)))?);
    namespace.set_str("__module__", module)?;
    namespace.set_str("__doc__", Some(doc).filter(|doc| !doc.is_empty()))?;
    let class = Type::type_object().instantiate(Args::new(&[&*Str::new(name)?.into_object(), &bases, &namespace]))?;
    Ok(class.extract::<&Type>()?.retain())
}

/// `type.__new__(metaclass, name, bases, namespace, **keywords)`.
pub fn create(metaclass: &Type, args: Args<'_>) -> PyResult<Owned> {
    fn argument<'a, T: Class>(given: &[&'a Object], index: usize) -> PyResult<&'a T> {
        given[index].downcast().ok_or_else(|| {
            let (number, expected, found) = (index + 1, T::type_object().name(), given[index].type_name());
            raise!(TypeError, "type.__new__() argument {number} must be {expected}, not {found}")
        })
    }
    let given = args.positional();
    if given.len() != 3 {
        return Err(raise!(TypeError, "type.__new__() takes exactly 3 arguments ({} given)", given.len()));
    }
    let (name, bases, namespace): (&Str, &Tuple, &Dict) =
        (argument(given, 0)?, argument(given, 1)?, argument(given, 2)?);
    for base in bases.iter().filter(|base| !base.is_a::<Type>()) {
        if base.has_attr(name!("__mro_entries__"))? {
            return Err(raise!(TypeError, "type() doesn't support MRO entry resolution; use types.new_class()"));
        }
    }
    let winner = calculate_metaclass(metaclass, bases)?;
    let is_type_new = winner.new.get().zip(Type::type_object().new.get()).is_some_and(|(a, b)| fn_addr_eq(a, b));
    if !winner.is(metaclass) && !is_type_new {
        return winner.new_instance(args);
    }
    let bases = if bases.is_empty() { Tuple::new(&[Object::type_object()])? } else { bases.retain() };
    let class = build(&winner, name, bases, namespace.duplicate()?)?;
    announce_names(&class)?;
    if class.search_mro(|ancestor| ancestor.is(&class).then_some(())).is_none() {
        return Err(raise!(TypeError, "mro() returned an order without the class itself ('{}')", class.name()));
    }
    let keywords = Args::with_names(&args.values()[3..], args.names());
    Super::lookup(&class, &class, name!("__init_subclass__"))?.call(&class, keywords)?;
    Ok(class.into_object())
}

fn build(metaclass: &Type, name: &Str, bases: Owned<Tuple>, dict: Owned<Dict>) -> PyResult<Owned<Type>> {
    let base = best_base(&bases)?;
    let additions = Additions::read(name, &base, &bases, &dict)?;
    let class = allocate_heap_type(metaclass, additions.slots.as_ref().map_or(0, |slots| slots.len()))?;
    class.add_flags(flags::BASE_TYPE | flags::HAVE_GC);
    class.alloc.set(Some(generic_alloc));
    class.free.set(Some(free_collectable));
    class.dealloc.set(Some(heap_instance::dealloc));
    class.traverse.set(Some(heap_instance::traverse));
    class.clear.set(Some(heap_instance::clear));
    class.base.set(base.clone());
    class.bases.set(bases);
    class.dict.set(dict.clone());
    class.rename(name)?;
    read_namespace(&class, name, &dict)?;
    additions.apply(&class, &base)?;
    for (key, content) in [(name!("__classcell__"), class.as_object()), (name!("__classdictcell__"), &dict)] {
        let Some(cell) = dict.remove(key)? else { continue };
        let Some(cell) = cell.downcast::<CellObject>() else {
            return Err(raise!(TypeError, "{key} must be a nonlocal cell, not {}", cell.class().to_object().repr()?));
        };
        cell.value.set(content.retain());
    }
    let comparison = |class: &Type| class.compare.get().map(|slot| slot as usize);
    let is_plain = |class: &Type| class.has_atoms() || comparison(class) == comparison(Str::type_object());
    if !dict.entries().all(|(key, _)| is_plain(key.class())) {
        crate::jit::give_up("looking up an attribute of a class could run Python code");
    }
    ready(&class)?;
    special::update_all_slots(&class);
    if dict.entries().any(|(key, _)| !key.is_a::<Str>()) {
        runtime::warn(exc::RuntimeWarning, &format!("non-string key in the __dict__ of class {}", class.name()), 1)?;
    }
    Ok(class.class.retain())
}

/// Acts on the entries that mean something to `type` itself.
fn read_namespace(class: &HeapType, name: &Str, dict: &Dict) -> PyResult<()> {
    if let Some(module) = interp::current_frame().and_then(|frame| frame.globals().get_str(name!("__name__"))) {
        dict.set_default(name!("__module__"), &module)?;
    }
    let qualname = dict.remove(name!("__qualname__"))?.unwrap_or_else(|| name.to_object()).downcast_into::<Str>();
    let qualname =
        qualname.map_err(|it| raise!(TypeError, "type __qualname__ must be a str, not {}", it.type_name()))?;
    class.qualname.set(qualname);
    if let Some(Ok(doc)) = dict.get_str(name!("__doc__")).map(Owned::downcast_into::<Str>) {
        class.doc.set(copy_text(doc.to_str()?.as_bytes())?);
    }
    let function = |name| dict.get_str(name).filter(|it| it.is_exact::<Function>());
    if let Some(function) = function(name!("__new__")) {
        dict.replace(name!("__new__"), StaticMethod::new(&function)?.into_object())?;
    }
    for name in [name!("__init_subclass__"), name!("__class_getitem__")] {
        if let Some(function) = function(name) {
            dict.replace(name, ClassMethod::new(&function)?.into_object())?;
        }
    }
    Ok(())
}

/// What the instances of a class have that those of its base do not.
struct Additions {
    /// The mangled and sorted `__slots__`, if the class has that attribute.
    slots: Option<Owned<Tuple>>,
    dict: bool,
    weak_references: bool,
}

impl Additions {
    fn read(class_name: &Str, base: &Type, bases: &Tuple, namespace: &Dict) -> PyResult<Self> {
        let may_add_dict = base.dict_offset.get() == 0;
        let may_add_weak = base.weaklist_offset.get() == 0 && base.item_size.get() == 0;
        let Some(slots) = namespace.get_str(name!("__slots__")) else {
            return Ok(Self { slots: None, dict: may_add_dict, weak_references: may_add_weak });
        };
        let slots = if slots.is_a::<Str>() { Tuple::new(&[&slots])? } else { slots.to_tuple()? };
        if !slots.is_empty() && base.item_size.get() != 0 {
            return Err(raise!(TypeError, "nonempty __slots__ not supported for subtype of '{}'", base.name()));
        }
        let (mut names, mut dict, mut weak_references) = (HeapVec::new(), false, false);
        for item in slots.iter() {
            let name = item.downcast::<Str>();
            let name =
                name.ok_or_else(|| raise!(TypeError, "__slots__ items must be strings, not '{}'", item.type_name()))?;
            if !name.is_identifier() {
                return Err(raise!(TypeError, "__slots__ must be identifiers"));
            }
            match name.to_str()? {
                "__dict__" if dict || !may_add_dict => {
                    return Err(raise!(TypeError, "__dict__ slot disallowed: we already got one"));
                }
                "__weakref__" if weak_references || !may_add_weak => {
                    return Err(raise!(TypeError, "__weakref__ slot disallowed: we already got one"));
                }
                "__dict__" => dict = true,
                "__weakref__" => weak_references = true,
                _ => names.push(mangle(class_name, name)?)?,
            }
        }
        for name in names.iter() {
            let is_removed = ["__qualname__", "__classcell__", "__classdictcell__"].iter().any(|it| **name == **it);
            if namespace.has(name)? && !is_removed {
                return Err(raise!(ValueError, "'{name}' in __slots__ conflicts with class variable"));
            }
        }
        names.sort_by(|first, second| first.chars().cmp(second.chars()));
        let others = || bases.iter().filter_map(Object::downcast::<Type>);
        dict |= may_add_dict && others().any(|other| other.dict_offset.get() != 0);
        weak_references |= may_add_weak && others().any(|other| other.weaklist_offset.get() != 0);
        Ok(Self { slots: Some(Tuple::collect(names)?), dict, weak_references })
    }

    fn apply(self, class: &HeapType, base: &Type) -> PyResult<()> {
        class.define_slots(base.basic_size.get(), self.slots)?;
        class.item_size.set(base.item_size.get());
        let added = [
            (self.dict, flags::MANAGED_DICT, instance::dict_property()),
            (self.weak_references, flags::MANAGED_WEAKREF, instance::weakref_property()),
        ];
        for (_, flag, property) in added.into_iter().filter(|(is_added, ..)| *is_added) {
            class.add_flags(flag);
            #[expect(unsafe_code)]
            // SAFETY: both properties take any object.
            let descriptor = unsafe { GetSetDescriptor::new(class, property) }?;
            class.attributes().set_default(descriptor.name(), &descriptor)?;
        }
        let is_bare = class.basic_size.get() == size_of::<Object>() && class.item_size.get() == 0;
        // An extension's slots know nothing of inline values, so only classes with none of those get them.
        let is_ours =
            base.lineage().all(|it| it.has(flags::SHARED) || it.has(flags::HEAP_TYPE) && is_made_by_type(&it));
        if is_bare && is_ours && (self.dict || base.has(flags::MANAGED_DICT)) {
            class.shape.set(Shape::new(expected_attributes(class)?)?);
            class.add_flags(flags::INLINE_VALUES);
        }
        Ok(())
    }
}

/// The attributes that the methods of the class and of its bases assign to `self`.
fn expected_attributes(class: &Type) -> PyResult<HeapVec<Owned<Str>>> {
    let mut names = HeapVec::new();
    // The bases' come first, so that a base's methods find them in the same places in most subclasses.
    for base in class.base_list() {
        names.extend(base.shape().map(Shape::names).transpose()?.unwrap_or_default())?;
    }
    let listed = class.attributes().get_str(name!("__static_attributes__"));
    let listed = listed.iter().filter_map(|it| it.exact::<Tuple>()).flat_map(Tuple::iter);
    names.extend(listed.filter_map(Object::exact).map(Str::retain)).map(|()| names)
}

/// A private name as the compiler spells it inside the class.
fn mangle(class_name: &Str, name: &Str) -> PyResult<Owned<Str>> {
    let (class_name, text) = (class_name.to_str()?.trim_start_matches('_'), name.to_str()?);
    match text.starts_with("__") && !text.ends_with("__") && !class_name.is_empty() {
        true => Str::format(format_args!("_{class_name}{text}")),
        false => name.to_exact(),
    }
}

/// Calls `__set_name__` on each of the class's attributes that has it.
fn announce_names(class: &Type) -> PyResult<()> {
    for (name, value) in class.attributes().duplicate()?.entries() {
        if let Err(raised) = value.call_special(name!("__set_name__"), &[class, &name]) {
            let exception = raised.take();
            let (name, kind, owner) = (name.repr()?, value.type_name(), class.name());
            let note =
                Str::format(format_args!("Error calling __set_name__ on '{kind}' instance {name} in '{owner}'"))?;
            exception.add_note(&note)?;
            return Err(exception.restore());
        }
    }
    Ok(())
}
