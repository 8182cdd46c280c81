//! Weak references: the layout that references and proxies share, and the list of them that each target has.

mod proxy;
mod reference;

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::ptr::{self, NonNull};

pub use proxy::{CallableProxy, Proxy, new_proxy};
pub use reference::Reference;
use rustc_hash::FxHashMap;

use crate::object::{Visitor, state};
use crate::prelude::*;
use crate::runtime::reporting::report_failed_callback;

type Link = Cell<Option<NonNull<Weak>>>;

/// A member of its target's list. The reference that all share comes first, then the shared proxy, then the newest.
#[layout(custom_traverse)]
pub struct Weak {
    base: Object,
    /// Not counted. It is `None` once the target has gone, which is how C code tells.
    target: Cell<NonNull<Object>>,
    callback: Field,
    previous: Link,
    next: Link,
}

pin_layout!(Weak: 48, target @ 16, callback @ 24);

/// The lists of immortal targets, by address. Instances may share such an object, so it cannot hold its list itself.
#[derive(Default)]
struct ImmortalLists(RefCell<FxHashMap<usize, WeakList>>);

/// Gives `work` the head of an object's list, if it can have one. It must run no Python code.
#[inline]
fn with_list<R>(target: &Object, work: impl FnOnce(&WeakList) -> R) -> Option<R> {
    let own = target.weak_list()?;
    // One that had references before it became immortal goes on with them.
    if !target.is_immortal() || own.0.get().is_some() {
        return Some(work(own));
    }
    Some(work(state::<ImmortalLists>().0.borrow_mut().entry(target.id()).or_default()))
}

/// The members of a list, including any that is being released. Use them before Python code runs.
fn members<'a>(list: &WeakList) -> impl Iterator<Item = &'a Weak> + use<'a> {
    members_from(list.0.get().map(NonNull::cast))
}

/// The same from one of them on.
#[expect(unsafe_code)]
fn members_from<'a>(first: Option<NonNull<Weak>>) -> impl Iterator<Item = &'a Weak> + use<'a> {
    // SAFETY: a list holds only this layout, and a member leaves it before it is freed.
    let follow = |link: Option<NonNull<Weak>>| link.map(|member| unsafe { member.as_ref() });
    std::iter::successors(follow(first), move |member| follow(member.next.get()))
}

#[expect(unsafe_code)]
impl Weak {
    fn unallocated(callback: Option<&Object>) -> Self {
        let (target, callback) = (Cell::new(NonNull::from(none())), Field::new(callback.map(Object::retain)));
        Self { base: Object::blank(), target, callback, previous: Cell::new(None), next: Cell::new(None) }
    }

    /// The object as a reference or a proxy, if it is one.
    pub fn of(object: &Object) -> Option<&Self> {
        let base = object.class().built_in_base().0;
        let is_weak = [Reference::TYPE, Proxy::TYPE, CallableProxy::TYPE].iter().any(|it| ptr::eq(it.cast(), base));
        // SAFETY: all three extend this layout.
        is_weak.then(|| unsafe { object.cast() })
    }

    /// A weak object of that class for the target: the shared one if it can be, and otherwise what `make` allocates.
    fn obtain<T: Class + Deref<Target = Self>>(
        class: &Type,
        target: &Object,
        callback: Option<&Object>,
        make: impl FnOnce(Self) -> PyResult<Owned<T>>,
    ) -> PyResult<Owned<T>> {
        let callback = callback.and_then(Object::unless_none);
        let suits = |it: &&Self| callback.is_none() && it.class().is(class) && it.is_shared() && it.is_in_use();
        let shared = with_list(target, |list| members(list).take(2).find(suits)?.exact().map(T::retain));
        let shared = shared
            .ok_or_else(|| raise!(TypeError, "cannot create weak reference to '{}' object", target.type_name()))?;
        shared.map_or_else(|| make(Self::unallocated(callback)).inspect(|new| new.attach(target)), Ok)
    }

    fn is_shared(&self) -> bool {
        !self.callback.is_set() && self.class().as_static_type().is_some()
    }

    /// False while it is being released.
    fn is_in_use(&self) -> bool {
        self.reference_count() != 0
    }

    fn attach(&self, target: &Object) {
        let rank = |it: &Self| if it.is_shared() { usize::from(!it.is_exact::<Reference>()) } else { 2 };
        with_list(target, |list| {
            let previous = members(list).take_while(|it| rank(it) < rank(self)).last();
            let next = match previous {
                Some(previous) => previous.next.replace(Some(self.into())),
                None => list.0.replace(Some(NonNull::from(self).cast())).map(NonNull::cast),
            };
            // SAFETY: a member's neighbours are alive.
            next.inspect(|next| unsafe { next.as_ref() }.previous.set(Some(self.into())));
            self.previous.set(previous.map(NonNull::from));
            self.next.set(next);
            self.target.set(target.into());
        });
    }

    /// Leaves the target's list, and is dead from then on.
    pub fn detach(&self) {
        // SAFETY: a target detaches its references before it is freed, and a member's neighbours are alive.
        unsafe {
            let target = self.target.replace(none().into()).as_ref();
            if target.is_none() {
                return;
            }
            let (previous, next) = (self.previous.take(), self.next.take());
            next.inspect(|next| next.as_ref().previous.set(previous));
            match previous {
                Some(previous) => previous.as_ref().next.set(next),
                None => drop(with_list(target, |list| {
                    // The lists of immortals are dropped at shutdown, perhaps before their members.
                    if list.0.get() == Some(NonNull::from(self).cast()) {
                        list.0.set(next.map(NonNull::cast));
                    }
                })),
            }
        }
    }

    /// The object referred to, unless it has gone or its release has begun.
    #[inline]
    pub fn target(&self) -> Option<Owned> {
        // SAFETY: a target detaches its references before it is freed.
        let target = unsafe { self.target.get().as_ref() };
        (!target.is_none() && target.reference_count() != 0).then(|| target.retain())
    }
}

impl Traverse for Weak {
    const CYCLIC: bool = true;

    fn traverse(&self, visit: &mut Visitor) {
        self.callback.traverse(visit);
    }

    fn break_cycles(&self) {
        self.detach();
        self.callback.set(None);
    }
}

impl Drop for Weak {
    fn drop(&mut self) {
        self.detach();
    }
}

/// Dead references whose callbacks are still to be called. It counts them, and chains them through their links.
#[derive(Default)]
pub struct Callbacks {
    first: Option<NonNull<Weak>>,
    last: Option<NonNull<Weak>>,
}

#[expect(unsafe_code)]
impl Callbacks {
    /// Kills the weak references to an object, and takes on their callbacks. It runs no Python code.
    #[inline]
    pub fn sever(&mut self, target: &Object) {
        while let Some(weak) = target.weak_list().and_then(|list| members(list).next()) {
            weak.detach();
            if weak.callback.is_set() && weak.is_in_use() {
                let weak = Some(weak.retain().into_raw());
                match std::mem::replace(&mut self.last, weak) {
                    // SAFETY: the chain counts its members.
                    Some(last) => unsafe { last.as_ref() }.next.set(weak),
                    None => self.first = weak,
                }
            }
        }
    }

    fn pop(&mut self) -> Option<Owned<Weak>> {
        // SAFETY: the chain gives up its reference.
        let first = unsafe { Owned::from_raw(self.first?) };
        self.first = first.next.take();
        Some(first)
    }

    /// Calls them, and tells whether there were any. A raised exception is left as it was.
    pub fn run(mut self) -> bool {
        if self.first.is_none() {
            return false;
        }
        let set_aside = thread().exception.take();
        while let Some(weak) = self.pop() {
            if let Some(callback) = weak.callback.take()
                && let Err(raised) = callback.call(&[&weak])
            {
                report_failed_callback(raised, "weakref", &callback);
            }
        }
        thread().exception.set(set_aside);
        true
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        while self.pop().is_some() {}
    }
}

/// Kills the weak references to a dying object, and calls their callbacks.
pub fn clear_references(object: &Object) {
    let mut callbacks = Callbacks::default();
    callbacks.sever(object);
    callbacks.run();
}

/// If the object is a weak reference, kills it without its callback.
pub fn silence(object: &Object) {
    Weak::of(object).inspect(|weak| weak.detach());
}

/// The references and proxies to an object. If Python code runs meanwhile, some may be missed.
pub fn references_to(object: &Object) -> impl Iterator<Item = Owned> {
    let in_use = |link| members_from(link).find(|weak| weak.is_in_use()).map(Weak::retain);
    let first = with_list(object, |list| list.0.get().map(NonNull::cast)).and_then(in_use);
    std::iter::successors(first, move |weak| in_use(weak.next.get())).map(Owned::into_object)
}
