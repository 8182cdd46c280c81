//! Tuples with named items, such as `os.stat_result`. Define one with `struct_sequence!`.
//!
//! Further fields, which are only attributes, lie past the tuple's length. The type's basic size counts them.

use std::ffi::c_char;
use std::ptr::{self, NonNull};

use crate::heap::tracking::GcHeader;
use crate::object::{MemberDef, Namespace, Visitor, flags, release};
use crate::prelude::*;

#[layout(custom_traverse)]
pub struct StructSequence {
    base: Tuple,
}

impl Namespace for StructSequence {
    const NAME: &'static str = "structseq";
}

pub const fn basic_size(extra: usize) -> usize {
    size_of::<Tuple>() + extra * size_of::<Field>()
}

fn extra_count(class: &Type) -> usize {
    // A subclass may have added to the size.
    match class.base.get().filter(|base| !base.is(Tuple::type_object())) {
        Some(base) => extra_count(&base),
        None => (class.basic_size.get() - size_of::<Tuple>()) / size_of::<Field>(),
    }
}

/// The attribute for the field at a position.
pub fn member(name: *const c_char, position: usize) -> MemberDef {
    let (kind, flags) = (MemberDef::OPTIONAL_OBJECT, MemberDef::READONLY);
    MemberDef { name, kind, offset: basic_size(position) as isize, flags, doc: ptr::null() }
}

/// Gives a type the attributes for these fields. Each name ends in a NUL, and `_` stands for an item without one.
pub fn set_up(class: &Type, names: &'static [&'static str]) -> PyResult<()> {
    let named = names.iter().enumerate().filter(|(_, name)| **name != "_\0");
    let members = named.map(|(position, name)| member(name.as_ptr().cast(), position));
    class.members.set(members.chain([member(ptr::null(), 0)]).collect::<Vec<_>>().leak().as_ptr());
    if class.has(flags::DISALLOW_INSTANTIATION) {
        class.vectorcall.set(None);
    }
    describe_fields(class, names.len())
}

/// Sets the class attributes that count and list the fields of a type that has its members.
pub fn describe_fields(class: &Type, count: usize) -> PyResult<()> {
    let (dict, item_count) = (class.attributes(), count - extra_count(class));
    let named = HeapVec::try_collect(named_fields(class))?;
    let matched = named.iter().filter(|(_, position)| *position < item_count).map(|(name, _)| name);
    dict.set_str("n_sequence_fields", item_count)?;
    dict.set_str("n_fields", count)?;
    dict.set_str("n_unnamed_fields", count - named.len())?;
    dict.set_str("__match_args__", Tuple::try_collect(matched))
}

/// The names of a type's fields, each with its position.
fn named_fields(class: &Type) -> impl Iterator<Item = PyResult<(Owned<Str>, usize)>> {
    class.member_definitions().map(|member| {
        let position = (member.offset as usize - size_of::<Tuple>()) / size_of::<Field>();
        Str::interned(member.name()).map(|name| (name, position))
    })
}

/// An instance of a struct sequence type, from the values of all its fields.
#[expect(unsafe_code)]
pub fn new(class: &Type, values: HeapVec<Owned>) -> PyResult<Owned> {
    let item_count = values.len().checked_sub(extra_count(class)).expect("every field has a value");
    // SAFETY: the instance has room for the items and the other fields, and is filled in before anything sees it.
    unsafe {
        let tuple = unfilled(class, item_count)?;
        values.into_iter().enumerate().for_each(|(position, value)| tuple.slots().add(position).write(Some(value)));
        Ok(tuple.into_object())
    }
}

/// An instance whose fields are all null.
///
/// # Safety
/// The class is a struct sequence type, and the items are filled in before anything reads them.
#[expect(unsafe_code)]
pub unsafe fn unfilled(class: &Type, item_count: usize) -> PyResult<Owned<Tuple>> {
    // SAFETY: the instance is new, and zeroes are valid for it.
    let tuple = unsafe { Owned::from_raw(class.allocate_zeroed::<Tuple>(item_count)?) };
    tuple.cached_hash.set(-1);
    Ok(tuple)
}

/// The `tp_dealloc` of struct sequences.
///
/// # Safety
/// The object is one, and its count is zero.
#[expect(unsafe_code)]
pub unsafe extern "C" fn dealloc(object: NonNull<Object>) {
    // SAFETY: the object is collectable and owns its fields.
    unsafe {
        let this = object.cast::<StructSequence>().as_ref();
        GcHeader::of(this).untrack();
        this.fields().iter().for_each(|field| field.set(None));
        release::free_memory(object);
    }
}

impl Traverse for StructSequence {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.fields().iter().for_each(|field| field.traverse(visit));
    }
}

#[methods(MEMBERS)]
impl StructSequence {
    #[expect(unsafe_code)]
    pub fn fields(&self) -> &[Field] {
        // SAFETY: that many nullable references follow.
        unsafe { std::slice::from_raw_parts(self.slots().cast(), self.len() + extra_count(self.class())) }
    }

    #[slot(new)]
    pub fn construct(class: &Type, #[named] sequence: &Object, dict: Option<&Object>) -> PyResult<Owned> {
        if !sequence.is_iterable() {
            return Err(raise!(TypeError, "constructor requires a sequence"));
        }
        let (mut values, name) = (sequence.to_vec()?, class.name());
        let refuse_dict = || raise!(TypeError, "{name}() takes a dict as second arg, if any");
        let dict = dict.map(|dict| dict.downcast::<Dict>().ok_or_else(refuse_dict)).transpose()?;
        let (least, given) = (class.get_attr(name!("n_sequence_fields"))?.extract::<usize>()?, values.len());
        let most = least + extra_count(class);
        if !(least..=most).contains(&given) {
            let bound = if least == most {
                "a"
            } else if given < least {
                "an at least"
            } else {
                "an at most"
            };
            let wanted = given.clamp(least, most);
            return Err(raise!(TypeError, "{name}() takes {bound} {wanted}-sequence ({given}-sequence given)"));
        }
        values.resize(most, none().retain())?;
        if let Some(dict) = dict
            && !Self::assign_named(class, &mut values, given, dict)?.is_empty()
        {
            return Err(raise!(TypeError, "{name}() got duplicate or unexpected field name(s)"));
        }
        new(class, values)
    }

    /// Changes the values from position `first` on that a dict names, and gives the rest of the dict.
    fn assign_named(class: &Type, values: &mut [Owned], first: usize, changes: &Dict) -> PyResult<Owned<Dict>> {
        let rest = changes.duplicate()?;
        for field in named_fields(class) {
            let (name, position) = field?;
            if position >= first
                && let Some(value) = rest.remove(&name)?
            {
                values[position] = value;
            }
        }
        Ok(rest)
    }

    /// An item without a name is shown under the next name that there is.
    #[slot(repr)]
    fn show(&self) -> PyResult<Owned<Str>> {
        let mut text = StrBuilder::new();
        write!(text, "{}(", self.type_name())?;
        for (index, (field, item)) in named_fields(self.class()).zip(self.iter()).enumerate() {
            write!(text, "{}{}={}", if index > 0 { ", " } else { "" }, field?.0, item.repr()?)?;
        }
        text.push_text(")")?;
        text.finish()
    }

    /// Describes the object to pickle.
    #[method]
    fn __reduce__(&self) -> PyResult<Owned> {
        let others = Dict::new()?;
        for field in named_fields(self.class()) {
            let (name, position) = field?;
            if position >= self.len() {
                others.set(&name, &self.fields()[position].get_or_none())?;
            }
        }
        (self.class(), (Tuple::new(self.as_slice()), others)).into_py()
    }

    /// A copy in which the named fields have other values.
    #[method]
    fn __replace__(&self, args: Args<'_>) -> PyResult<Owned> {
        if !args.positional().is_empty() {
            return Err(raise!(TypeError, "__replace__() takes no positional arguments"));
        }
        if named_fields(self.class()).count() < self.fields().len() {
            let name = self.type_name();
            return Err(raise!(TypeError, "__replace__() is not supported for {name} because it has unnamed field(s)"));
        }
        let mut values = HeapVec::collect(self.fields().iter().map(Field::get_or_none))?;
        if let Some(changes) = args.keyword_dict()? {
            let unknown = Self::assign_named(self.class(), &mut values, 0, &changes)?.to_list()?;
            if !unknown.is_empty() {
                return Err(raise!(TypeError, "Got unexpected field name(s): {}", unknown.repr()?));
            }
        }
        new(self.class(), values)
    }
}
