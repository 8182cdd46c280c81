//! Loading and storing attributes, for each class that a site has had.

use super::calls::Callee;
use super::*;
use crate::interp::Method;
use crate::interp::internals::{Location, inherits_getattribute, locate_in};
use crate::object::attribute::generic_setattr;
use crate::object::slots::SetAttrFunction;
use crate::types::Super;
use crate::types::class::instance::dict_property;
use crate::types::descriptor::{ClassMethod, GetSetDescriptor, Property, StaticMethod, TupleGetter};

/// How the instances of a class, which have no dict, get at an attribute.
#[derive(Clone, Copy)]
enum Access<'a> {
    /// At that offset, and whether it is an inline value.
    Field(i32, bool),
    /// It is in the dict that they do have.
    InDict,
    Method(&'a Object),
    /// A value of the class.
    Inherited(&'a Object),
    Property(&'a Property, &'a Function),
    /// A class method or a static method, and the class.
    Decorated(&'a Object, &'a Type),
    /// `__class__` or `__dict__`.
    Word(i32),
    /// An item of a tuple.
    Item(usize),
}

impl PartialEq for Access<'_> {
    /// Whether classes with these can share their code.
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Field(offset, is_inline), Self::Field(other, is_too)) => (offset, is_inline) == (other, is_too),
            (Self::Method(this), Self::Method(other)) | (Self::Inherited(this), Self::Inherited(other)) => {
                this.is(other)
            }
            (Self::Property(this, _), Self::Property(other, _)) => this.is(other),
            (Self::Word(this), Self::Word(other)) => this == other,
            (Self::Item(this), Self::Item(other)) => this == other,
            _ => false,
        }
    }
}

impl Access<'_> {
    /// Whether it matters what an instance's dict has.
    fn yields_to_dict(self) -> bool {
        !matches!(self, Self::Field(_, false) | Self::Property(..) | Self::Word(_) | Self::Item(_))
    }
}

/// The classes that share an access, and whether their instances have dicts.
struct Case<'a> {
    classes: Vec<&'a Type>,
    has_dict: bool,
    access: Access<'a>,
}

fn field(location: Location) -> Option<Access<'static>> {
    match location {
        Location::Inline(position) => Some(Access::Field(INLINE_VALUES + WORD * position as i32, true)),
        Location::Slot(offset) => Some(Access::Field(offset.try_into().ok()?, false)),
        Location::Dict(_) => None,
    }
}

impl Translator<'_> {
    fn looked_up<'a>(&mut self, class: &Type, name: &Str) -> Option<&'a Object> {
        class.lookup(name).map(|found| self.keep(found))
    }

    fn load_access<'a>(&mut self, class: &Type, has_dict: bool, name: &Str, is_call: bool) -> Option<Access<'a>> {
        let is_usual = class.uses_generic_getattr() || inherits_getattribute(class, Object::type_object());
        let inherited = is_usual.then(|| self.looked_up(class, name))?;
        let location = locate_in(class, None, name, inherited, false);
        let Some(inherited) = inherited.filter(|_| location.is_none()) else {
            return match location {
                Some(slot @ Location::Slot(_)) => field(slot),
                _ if has_dict => dict_offset(class).filter(|_| inherited.is_none()).map(|_| Access::InDict),
                location => field(location?),
            };
        };
        if let Some(property) = inherited.exact::<Property>().filter(|_| !is_call && class.uses_generic_getattr()) {
            let getter = self.keep(property.getter.get()?.downcast_into::<Function>().ok()?);
            return Some(Access::Property(property, getter))
                .filter(|_| self.bind_special(&Callee::like(getter), 1).is_some());
        }
        if let Some(descriptor) = inherited.exact::<GetSetDescriptor>() {
            let is_class = descriptor.owner().is(Object::type_object());
            let is_dict = has_dict && descriptor.is_defined_by(dict_property()) && !class.has(flags::TYPE_SUBCLASS);
            let offset = is_class.then_some(CLASS).or(dict_offset(class).filter(|_| is_dict));
            return offset.filter(|_| class.is_subtype(descriptor.owner())).map(Access::Word);
        }
        if let Some(getter) = inherited.exact::<TupleGetter>().filter(|_| class.has(flags::TUPLE_SUBCLASS)) {
            return Some(Access::Item(getter.index)).filter(|_| getter.index <= u16::MAX.into());
        }
        let may_hide = class.shape().is_some_and(|shape| shape.position(name).is_some()) && !has_dict;
        match inherited.class() {
            _ if may_hide || class.dict_offset.get() != 0 && dict_offset(class).is_none() => None,
            kind if kind.has(flags::METHOD_DESCRIPTOR) => {
                (is_call || inherited.is_exact::<Function>()).then_some(Access::Method(inherited))
            }
            _ if inherited.is_exact::<StaticMethod>() || inherited.is_exact::<ClassMethod>() && is_call => {
                Some(Access::Decorated(inherited, self.keep(class.retain())))
            }
            kind => (kind.descr_get.get().is_none() && kind.assign_version().is_some())
                .then_some(Access::Inherited(inherited)),
        }
    }

    fn store_access<'a>(&mut self, class: &Type, has_dict: bool, name: &Str) -> Option<Access<'a>> {
        let is_usual =
            class.setattr.get().is_some_and(|slot| std::ptr::fn_addr_eq(slot, generic_setattr as SetAttrFunction));
        let inherited = is_usual.then(|| self.looked_up(class, name))?;
        field(locate_in(class, None, name, inherited, true)?)
            .filter(|access| !has_dict || matches!(access, Access::Field(_, false)))
    }

    /// What to do for each class that the top entry may have, if there is a quiet way for all.
    fn cases<'a>(
        &mut self,
        mut access: impl FnMut(&mut Self, &Type, bool) -> Option<Access<'a>>,
    ) -> Option<Vec<Case<'a>>> {
        let mut seen = Vec::new();
        for sight in self.sights() {
            match sight {
                Sight::Instance(class) => seen.extend(self.seen_class(class).map(|class| (class, false))),
                Sight::WithDict(class) => seen.extend(self.seen_class(class).map(|class| (class, true))),
                _ => return None,
            }
        }
        if let Some(known) = self.class_of(self.top(0)) {
            let is_made = self.virtual_fields(self.top(0)).is_none();
            let has_dict = is_made && seen.iter().any(|&(class, has_dict)| class.is(known) && has_dict);
            seen.retain(|&(class, with_dict)| class.is(known) && has_dict && !with_dict);
            seen.push((known, has_dict));
        }
        let mut cases: Vec<Case<'a>> = Vec::new();
        for (class, has_dict) in seen {
            let access = class.assign_version().and_then(|_| access(self, class, has_dict))?;
            let is_alike = |case: &&mut Case<'a>| {
                case.access == access && case.has_dict == has_dict && dict_offset(case.classes[0]) == dict_offset(class)
            };
            match cases.iter_mut().find(is_alike) {
                Some(case) => case.classes.push(class),
                None => cases.push(Case { classes: vec![class], has_dict, access }),
            }
        }
        (!cases.is_empty()).then_some(cases)
    }

    /// Translates each case on a path of its own. `work` gets the owner's dict, if the case has one.
    fn for_each_case<'a>(
        &mut self,
        cases: Vec<Case<'a>>,
        work: impl Fn(&mut Self, Access<'a>, Option<Value>) -> Flow,
    ) -> Flow {
        let owner = self.top(0);
        if self.virtual_fields(owner).is_some() {
            return work(self, cases[0].access, None);
        }
        let object = self.object(owner);
        for (position, case) in cases.iter().enumerate() {
            let tests: Vec<_> = case.classes.iter().map(|class| self.has_class(object, class)).collect();
            let test = self.any(&tests);
            let is_twin =
                |other: &Case<'a>| other.classes.iter().any(|it| case.classes.iter().any(|class| class.is(it)));
            let has_twin = cases[position + 1..].iter().any(is_twin);
            let dict_of =
                |this: &mut Self| dict_offset(case.classes[0]).map(|offset| this.load(object, offset, Place::Anything));
            let test = match has_twin {
                // The same class comes again, for its instances that differ in having a dict.
                true => {
                    let has_other = |this: &mut Self| {
                        let dict = this.form.load(Width::Word, object, dict_offset(case.classes[0]).unwrap_or(CLASS));
                        this.form.select(Equal.of(dict, 0), i64::from(!case.has_dict), i64::from(case.has_dict))
                    };
                    !Equal.of(self.either((test, false), has_other, |_| Value::Word(0)), 0)
                }
                false => test,
            };
            let rest = |this: &mut Self| {
                if let [class] = case.classes[..] {
                    this.note_class(object, class);
                }
                let dict = dict_of(this).filter(|_| case.access.yields_to_dict());
                dict.map(|dict| this.guard(Test { is_negated: case.has_dict, ..Equal.of(dict, 0) })).transpose()?;
                work(this, case.access, dict.filter(|_| case.has_dict))
            };
            if position + 1 == cases.len() {
                return self.guard(test).and_then(|()| rest(self));
            }
            self.fork(test, rest)?;
        }
        unreachable!("there is a last case")
    }

    fn any(&mut self, tests: &[Test]) -> Test {
        let [first, others @ ..] = tests else { return Test::always(false) };
        if others.is_empty() {
            return *first;
        }
        let flags: Vec<_> = tests.iter().map(|&test| self.flag(test)).collect();
        !Equal.of(flags.into_iter().reduce(|all, flag| self.binary(Or, all, flag)).expect("there are several"), 0)
    }

    /// The class of a slot: the one that it is known to have, or else the only one that the site has had.
    pub(super) fn sole_class<'a>(&mut self, index: usize) -> Option<&'a Type> {
        let class_in = |sight| match sight {
            Sight::Instance(class) | Sight::WithDict(class) | Sight::Indexed(class) => Some(class),
            _ => None,
        };
        let sights = self.sights();
        let seen = sights
            .first()
            .and_then(|&first| class_in(first))
            .filter(|&class| sights.iter().all(|&it| class_in(it) == Some(class)));
        self.class_of(index).or_else(|| self.seen_class(seen?)).filter(|class| class.assign_version().is_some())
    }

    pub(super) fn guard_class(&mut self, index: usize, class: &Type) -> Flow {
        match self.class_of(index) {
            Some(known) => self.guard(Test::always(known.is(class))),
            None => {
                let object = self.object(index);
                self.guard_value_class(object, class)
            }
        }
    }

    fn produce_attribute(&mut self, value: Content, is_call: bool) -> Flow {
        self.produce(1, value)?;
        is_call.then(|| self.push(Content::Null));
        Ok(())
    }

    /// `owner -- function, owner`
    fn produce_method(&mut self, function: Content) -> Flow {
        let owner = self.pop();
        self.push(function);
        self.produce(0, owner)
    }

    pub(super) fn load_attribute(&mut self, name: &Str, is_call: bool) -> Flow {
        let owner = self.top(0);
        if let Some(module) = self.constant(owner).and_then(Object::exact::<Module>)
            && let Some(dict) = module.dict.get().filter(|_| Module::type_object().lookup(name).is_none())
            && let Some(name_in) = self.find_name(&dict, name)
        {
            self.exact::<Module>(owner)?;
            let value = self.load_name(name_in)?;
            return self.produce_attribute(value, is_call);
        }
        let seen = if let [Sight::Class(class)] = self.sights()[..] { self.seen_class(class) } else { None };
        if let Some(class) = self.constant(owner).map_or(seen, Object::downcast::<Type>) {
            return self.load_from_class(class, name, is_call);
        }
        let Some(cases) = self.cases(|this, class, has_dict| this.load_access(class, has_dict, name, is_call)) else {
            return self.generic();
        };
        self.for_each_case(cases, |this, access, dict| this.load_by(access, dict, name, is_call))
    }

    fn load_by(&mut self, access: Access<'_>, dict: Option<Value>, name: &Str, is_call: bool) -> Flow {
        let owner = self.top(0);
        if let Some(dict) = dict {
            let own = self.decide(helper!(dict_value), &[dict, Value::address(name)]);
            self.guard(Test { is_negated: matches!(access, Access::InDict), ..Equal.of(own, 0) })?;
            if let Access::InDict = access {
                return self.produce_attribute(Content::Object(own, Hold::Lent), is_call);
            }
        }
        match access {
            Access::Field(offset, _) => {
                let planned =
                    self.virtual_fields(owner).and_then(|fields| fields.iter().find(|it| it.0 == offset).copied());
                let value = match planned {
                    Some((_, content)) => self.lend(content),
                    None => {
                        let object = self.object(owner);
                        Content::Object(self.load_present(object, offset, Place::Attribute(offset))?, Hold::Lent)
                    }
                };
                self.produce_attribute(value, is_call)
            }
            Access::Method(function) if is_call => self.produce_method(Content::constant(function)),
            Access::Method(function) => {
                let parts = [Value::address(function), self.object(owner)];
                let method = self.allocate(helper!(new_method), &parts);
                self.note_class(method, Method::type_object());
                self.produce(1, Content::Object(method, Hold::Owned))
            }
            Access::Decorated(decorator, class) => self.load_decorated(decorator, class, is_call),
            Access::Word(CLASS) if let Some(class) = self.class_of(owner) => {
                self.produce_attribute(Content::constant(class), is_call)
            }
            Access::Word(offset) => {
                let object = self.object(owner);
                let value = self.load_present(object, offset, Place::Anything)?;
                self.produce_attribute(Content::Object(value, Hold::Lent), is_call)
            }
            Access::Item(position) => {
                let (tuple, position) = (self.object(owner), Value::Word(position as i64));
                let length = self.load(tuple, LENGTH, Place::Nothing);
                self.guard(Below.of(position, length))?;
                let item = self.item(tuple, false, position);
                self.produce_attribute(item, is_call)
            }
            Access::Inherited(value) => {
                self.guard_value_class(Value::address(value), value.class())?;
                self.produce_attribute(Content::constant(value), is_call)
            }
            Access::Property(property, getter) => {
                let function = self.load_present(Value::address(property), PROPERTY_GETTER, Place::Anything)?;
                self.call_special(Callee::like(getter), function, &[owner], Link::Call)
            }
            Access::InDict => Err(self.leave(Cause::Guard)),
        }
    }

    /// A plain value or a function of a class itself, or one of its class or static methods.
    fn load_from_class(&mut self, class: &Type, name: &Str, is_call: bool) -> Flow {
        let meta = class.as_object().class();
        let is_usual = inherits_getattribute(meta, Type::type_object()) && meta.lookup(name).is_none();
        let value = self.looked_up(class, name).filter(|_| is_usual && class.assign_version().is_some());
        let is_plain = |value: &Object| value.class().descr_get.get().is_none() || value.is_exact::<Function>();
        let is_decorated =
            |value: &Object| value.is_exact::<StaticMethod>() || value.is_exact::<ClassMethod>() && is_call;
        let Some(value) = value.filter(|value| is_plain(value) || is_decorated(value)) else { return self.generic() };
        self.guard_is_class(self.top(0), class)?;
        if is_plain(value) {
            self.guard_value_class(Value::address(value), value.class())?;
            return self.produce_attribute(Content::constant(value), is_call);
        }
        self.load_decorated(value, class, is_call)
    }

    /// Replaces the owner with what a static method or a class method that is about to be called gives for a class.
    fn load_decorated(&mut self, decorator: &Object, class: &Type, is_call: bool) -> Flow {
        let function =
            Content::Object(self.load_present(Value::address(decorator), DECORATED, Place::Anything)?, Hold::Lent);
        if decorator.is_exact::<StaticMethod>() {
            return self.produce_attribute(function, is_call);
        }
        self.produce(1, function)?;
        self.produce(0, Content::constant(class))
    }

    /// `super, class, instance -- function, instance`
    pub(super) fn load_inherited_method(&mut self, name: &Str) -> Flow {
        let (after, receiver) = (self.top(1), self.top(0));
        let is_super = self.constant(self.top(2)).is_some_and(|it| it.is(Super::type_object()));
        let (mut named, mut classes) = (Vec::new(), Vec::new());
        for sight in self.sights() {
            match sight {
                Sight::Inherits(class, after) => (named.push(after), classes.extend(self.seen_class(class))).0,
                _ => return self.generic(),
            }
        }
        let after_class = named.first().filter(|first| is_super && named.iter().all(|it| it == *first));
        let Some(after_class) = after_class.and_then(|&class| self.seen_class(class)) else { return self.generic() };
        let classes = self.class_of(receiver).map_or(classes, |known| vec![known]);
        let method =
            |class: &Type| Super::method_of(class, after_class, name).filter(|_| class.assign_version().is_some());
        let Some(methods) =
            classes.iter().map(|class| method(class)).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
        else {
            return self.generic();
        };
        self.guard_is_class(after, after_class)?;
        let last = classes.len() - 1;
        for (position, (class, method)) in classes.into_iter().zip(methods).enumerate() {
            let method = Content::constant(self.keep(method));
            let finish = |this: &mut Self| {
                let instance = this.pop();
                this.produce(2, method)?;
                this.produce(0, instance)
            };
            if position == last {
                return self.guard_class(receiver, class).and_then(|()| finish(self));
            }
            let object = self.object(receiver);
            let test = self.has_class(object, class);
            self.fork(test, |this| (this.note_class(object, class), finish(this)).1)?;
        }
        unreachable!("there is a last class")
    }

    /// `value, owner --`
    pub(super) fn store_attribute(&mut self, name: &Str) -> Flow {
        let (value, owner) = (self.top(1), self.top(0));
        // A virtual object holds no other, so none can come to hold itself.
        if self.virtual_fields(value).is_some() {
            self.object(value);
        }
        let Some(cases) = self.cases(|this, class, has_dict| this.store_access(class, has_dict, name)) else {
            return self.generic();
        };
        self.for_each_case(cases, |this, access, _| {
            let Access::Field(offset, is_inline) = access else { unreachable!("nothing else is stored quietly") };
            let old = match this.virtual_fields(owner).is_some() {
                true => this.store_planned(offset),
                false => this.store_field(offset, is_inline),
            };
            let owner = this.pop();
            this.state.slots.pop();
            this.let_go(old);
            this.let_go(owner);
            Ok(())
        })
    }

    fn store_planned(&mut self, offset: i32) -> Content {
        let content = self.for_field(self.top(1));
        let fields = self.virtual_fields(self.top(0)).expect("it is virtual");
        match fields.iter_mut().find(|it| it.0 == offset) {
            Some(field) => std::mem::replace(&mut field.1, content),
            None => (fields.push((offset, content)), Content::Null).1,
        }
    }

    fn store_field(&mut self, offset: i32, is_inline: bool) -> Content {
        let (value, place) = (self.top(1), Place::Attribute(offset));
        let object = self.object(self.top(0));
        let old = self.load(object, offset, place);
        let was_empty = Equal.of(old, 0);
        let released = self.overwrite(value, (object, offset), old, place);
        if is_inline {
            self.when((was_empty, false), |this| {
                let count = this.form.load(Width::U8, object, INLINE_COUNT);
                this.note_order(object, count, &[offset]);
            });
        }
        released
    }
}

/// Where the instances of a class have their dict, if they can have one at a fixed place.
fn dict_offset(class: &Type) -> Option<i32> {
    if class.has(flags::MANAGED_DICT) {
        Some(MANAGED_DICT)
    } else {
        i32::try_from(class.dict_offset.get()).ok().filter(|&it| it > 0)
    }
}
