//! Pickling everything else: by name, or as the call that `__reduce_ex__` describes.

use super::dump::Dumper;
use super::errors::pickling_error;
use super::names::{Global, path_of, registry};
use super::op;
use crate::interp::Function;
use crate::modules::serializing::locate;
use crate::prelude::*;
use crate::runtime::{builtin, import_from};
use crate::types::{codecs, ellipsis, not_implemented};

/// Raises `PicklingError` for a value of the wrong type.
#[cold]
fn unsuitable(requirement: &str, value: &Object) -> Raised {
    value.class().full_name().map_or(Raised, |kind| pickling_error(format_args!("{requirement}, not {kind}")))
}

fn class_to_call<'a>(class: &'a Object, function: &str) -> PyResult<&'a Type> {
    class.downcast().ok_or_else(|| unsuitable(&format!("first argument to {function}() must be a class"), class))
}

impl Dumper<'_> {
    pub fn instance(&mut self, object: &Object) -> PyResult<()> {
        let overridden = self.reducer_override.as_ref().map(|reduce| reduce.call(&[object])).transpose()?;
        let reduced = match overridden.filter(|reduced| !reduced.is_not_implemented()) {
            Some(reduced) => Some(reduced),
            None => self.reduction(object)?,
        };
        match reduced {
            None => self.global(object, None),
            Some(name) if name.is_a::<Str>() => self.global(object, name.downcast()),
            Some(reduced) => {
                self.reduced(object, &reduced).map_err(|raised| locate(raised, object, || Ok("object".into())))
            }
        }
    }

    /// What the object reduces to, or `None` if it goes by its own name.
    fn reduction(&self, object: &Object) -> PyResult<Option<Owned>> {
        if object.is_exact::<Type>() || object.is_exact::<Function>() {
            let only_instance = [none(), not_implemented(), ellipsis()].into_iter().find(|it| object.is(it.class()));
            return only_instance.map(|instance| (Type::type_object(), (instance,)).into_py()).transpose();
        }
        let table = self.pickler.dispatch_table.get().map_or_else(|| registry(name!("dispatch_table")), Ok)?;
        if let Some(reduce) = table.find_item(&object.class().retain())? {
            reduce.call(&[object]).map(Some)
        } else if object.is_a::<Type>() {
            Ok(None)
        } else if let Some(reduce) = object.find_attr(name!("__reduce_ex__"))? {
            reduce.call(&[Int::of_byte(self.protocol)]).map(Some)
        } else if let Some(reduce) = object.find_attr(name!("__reduce__"))? {
            reduce.call(&[]).map(Some)
        } else {
            Err(pickling_error(format_args!("Can't pickle {} object", object.class().full_name()?)))
        }
    }

    pub fn as_call(&mut self, object: &Object, function: &Object, arguments: impl IntoPy) -> PyResult<()> {
        self.reduced(object, &*(function, arguments).into_py()?)
    }

    fn part(&mut self, whole: &Object, role: &str, part: &Object) -> PyResult<()> {
        self.save(part).map_err(|raised| locate(raised, whole, || Ok(role.into())))
    }

    fn reduced(&mut self, object: &Object, reduced: &Object) -> PyResult<()> {
        let parts = reduced
            .downcast::<Tuple>()
            .ok_or_else(|| unsuitable("__reduce__ must return a string or tuple", reduced))?;
        let (&[function, arguments, ref rest @ ..], ..=6) = (parts.as_slice(), parts.len()) else {
            return Err(pickling_error(format_args!("tuple returned by __reduce__ must contain 2 through 6 elements")));
        };
        let [state, items, entries, set_state] =
            std::array::from_fn(|index| rest.get(index).and_then(|it| it.unless_none()));
        type Test = fn(&Object) -> bool;
        let checks: [(Option<&Object>, Test, &str, &str); 5] = [
            (Some(function), Object::is_callable, "first", "callable"),
            (Some(arguments), Object::is_a::<Tuple>, "second", "a tuple"),
            (items, Object::is_iterator, "fourth", "an iterator"),
            (entries, Object::is_iterator, "fifth", "an iterator"),
            (set_state, Object::is_callable, "sixth", "callable"),
        ];
        for (part, suits, ordinal, kind) in checks {
            if let Some(part) = part.filter(|part| !suits(part)) {
                return Err(unsuitable(
                    &format!("{ordinal} item of the tuple returned by __reduce__ must be {kind}"),
                    part,
                ));
            }
        }
        self.construction(object, function, arguments.extract()?)?;
        // If the arguments led back to the object, it has been built there, and this is a second one.
        match self.number_of(object) {
            Some(number) => self.output.op(op::POP).and_then(|()| self.recall(number))?,
            None => self.memoize(object)?,
        }
        if let Some(items) = items {
            self.batches(items.iterate()?, (Some(op::APPEND), op::APPENDS), |this, index, item| {
                this.item(object, index, &item)
            })?;
        }
        if let Some(entries) = entries {
            self.batches(entries.iterate()?, (Some(op::SETITEM), op::SETITEMS), |this, _, entry| {
                match entry.downcast::<Tuple>().map(Tuple::as_slice) {
                    Some(&[key, value]) => this.entry(object, key, value),
                    _ => Err(raise!(TypeError, "dict items iterator must return 2-tuples")),
                }
            })?;
        }
        match (state, set_state) {
            (None, _) => Ok(()),
            (Some(state), None) => self.part(object, "state", state).and_then(|()| self.output.op(op::BUILD)),
            (Some(state), Some(set_state)) => {
                self.part(object, "state setter", set_state)?;
                self.save(object)?;
                self.part(object, "state", state)?;
                self.output.raw(&[op::TUPLE2, op::REDUCE, op::POP])
            }
        }
    }

    /// Writes the call that makes an object. Two of `copyreg`'s functions have opcodes of their own.
    fn construction(&mut self, object: &Object, function: &Object, arguments: &Tuple) -> PyResult<()> {
        let name = if self.protocol >= 2 { function.find_attr(name!("__name__"))? } else { None };
        match name.as_deref().and_then(Object::downcast::<Str>).and_then(Str::as_ascii) {
            Some("__newobj__") => self.new_object(object, arguments.as_slice()),
            Some("__newobj_ex__") => self.new_object_with_keywords(object, arguments.as_slice()),
            _ => {
                self.part(object, "reconstructor", function)?;
                self.part(object, "reconstructor arguments", arguments)?;
                self.output.op(op::REDUCE)
            }
        }
    }

    fn new_object(&mut self, object: &Object, arguments: &[&Object]) -> PyResult<()> {
        let [class, arguments @ ..] = arguments else {
            return Err(pickling_error(format_args!("__newobj__ expected at least 1 argument, got 0")));
        };
        let class = class_to_call(class, "__newobj__")?;
        let own = object.find_attr(name!("__class__"))?.unwrap_or_else(|| object.class().to_object());
        if !own.is(class) {
            let (own, class) = (own.repr()?, class.as_object().repr()?);
            return Err(pickling_error(format_args!("first argument to __newobj__() must be {own}, not {class}")));
        }
        self.part(object, "class", class)?;
        self.part(object, "__new__ arguments", &*Tuple::new(arguments)?)?;
        self.output.op(op::NEWOBJ)
    }

    fn new_object_with_keywords(&mut self, object: &Object, arguments: &[&Object]) -> PyResult<()> {
        let &[class, positional, keywords] = arguments else {
            return Err(pickling_error(format_args!("__newobj_ex__ expected 3 arguments, got {}", arguments.len())));
        };
        let class = class_to_call(class, "__newobj_ex__")?;
        let not_a_tuple = || unsuitable("second argument to __newobj_ex__() must be a tuple", positional);
        let positional = positional.downcast::<Tuple>().ok_or_else(not_a_tuple)?;
        let not_a_dict = || unsuitable("third argument to __newobj_ex__() must be a dict", keywords);
        let keywords = keywords.downcast::<Dict>().ok_or_else(not_a_dict)?;
        if self.protocol >= 4 {
            self.part(object, "class", class)?;
            self.part(object, "__new__ arguments", positional)?;
            self.part(object, "__new__ arguments", keywords)?;
            return self.output.op(op::NEWOBJ_EX);
        }
        let new = class.as_object().get_attr(name!("__new__"))?;
        let bound = Tuple::try_collect([&*new, class].into_iter().chain(positional.iter()))?;
        let partial = import_from("functools", name!("partial"))?.call_unpacked(&bound, Some(keywords))?;
        self.part(object, "reconstructor", &partial)?;
        self.save(Tuple::empty())?;
        self.output.op(op::REDUCE)
    }

    fn global(&mut self, object: &Object, name: Option<&Str>) -> PyResult<()> {
        let name = match name {
            Some(name) => name.to_object(),
            None => object.find_attr(name!("__qualname__"))?.map_or_else(|| object.get_attr(name!("__name__")), Ok)?,
        };
        let global = Global::of(object, name.extract()?)?;
        if self.protocol >= 2
            && let Some(code) =
                registry(name!("_extension_registry"))?.find_item(&*(&global.module, &name).into_py()?)?
        {
            return match code.extract::<i64>()? {
                code @ 1..=0xFF => self.output.with(op::EXT1, &[code as u8]),
                code @ 1..=0xFFFF => self.output.with(op::EXT2, &(code as u16).to_le_bytes()),
                code @ 1..=0x7FFF_FFFF => self.output.with(op::EXT4, &(code as u32).to_le_bytes()),
                code => Err(raise!(RuntimeError, "extension code {code} is out of range")),
            };
        }
        if self.protocol >= 4 {
            self.save(&global.module)?;
            self.save(&name)?;
            self.output.op(op::STACK_GLOBAL)?;
        } else {
            self.global_as_text(global)?;
        }
        self.memoize(object)
    }

    /// Older protocols name only what is at the top of a module. The rest of the way is calls of `getattr`.
    fn global_as_text(&mut self, Global { module, name }: Global) -> PyResult<()> {
        let path = path_of(name.extract()?)?;
        for _ in &path[1..] {
            self.save(&*builtin(name!("getattr"))?)?;
            self.output.raw(if self.protocol < 2 { &[op::MARK] } else { &[] })?;
        }
        let mut top = Global { module, name: path[0].to_object() };
        if self.pickler.fix_imports.get() {
            top = top.translated(name!("REVERSE_NAME_MAPPING"), name!("REVERSE_IMPORT_MAPPING"))?;
        }
        self.output.op(op::GLOBAL)?;
        self.identifier("module", &top.module)?;
        self.identifier("global", &top.name)?;
        path[1..].iter().try_for_each(|attribute| {
            self.save(attribute)?;
            self.output.raw(&[if self.protocol < 2 { op::TUPLE } else { op::TUPLE2 }, op::REDUCE])
        })
    }

    fn identifier(&mut self, kind: &str, name: &Object) -> PyResult<()> {
        let (protocol, shown) = (self.protocol, name.repr()?);
        let encoded = codecs::encode(name.extract()?, if protocol < 3 { "ascii" } else { "utf-8" }, "strict").map_err(
            |raised| {
                let context = raised.take();
                pickling_error(format_args!("can't pickle {kind} identifier {shown} using pickle protocol {protocol}"))
                    .during(context)
            },
        )?;
        self.output.raw(encoded.as_slice())?;
        self.output.raw(b"\n")
    }
}
