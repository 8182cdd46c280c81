//! Items and slices.

use rvm_bytecode::op;

use crate::interp::cache::MAY_TAG;
use crate::interp::frame::Link;
use crate::interp::machine::{Machine, Step, guard, miss};
use crate::interp::slot::Slot;
use crate::interp::specialize::special_function;
use crate::interp::table::size_of_instruction;
use crate::object::Unboxed;
use crate::object::{key_error, within};
use crate::prelude::*;
use crate::types::Slice;
use crate::types::slice::Bounds;

/// A part of a list, or a run of a string or a tuple, with no `slice` object.
#[inline(always)]
pub(crate) fn take_plain_slice(container: &Object, bounds: Bounds) -> Option<PyResult<Owned>> {
    let run = |length| Some(bounds.select(length).range().unwrap_or_default()).filter(|_| bounds.step == 1);
    Some(match () {
        () if let Some(list) = container.exact::<List>() => list.slice(bounds).into_py(),
        () if let Some(text) = container.exact::<Str>() => text.substring(run(text.len())?).into_py(),
        () => {
            let tuple = container.exact::<Tuple>()?;
            let part = &tuple.as_slice()[run(tuple.len())?];
            if part.len() == tuple.len() { tuple.into_py() } else { Tuple::new(part).into_py() }
        }
    })
}

impl Machine<'_> {
    /// The position that the top entry names in a sequence of this length.
    #[inline(always)]
    fn position(&self, length: usize) -> Option<usize> {
        within(self.peek_int(0)? as isize, length)
    }

    #[inline(always)]
    pub fn subscript_list(&mut self) -> Step {
        let list = self.peek_guarded::<List>(1)?;
        let position = self.position(list.len()).ok_or_else(miss)?;
        // SAFETY: the list has that item, which is retained before anything is released.
        self.produce_part::<2>(unsafe { &*list.storage().raw().add(position) })
    }

    #[inline(always)]
    pub fn slice_list(&mut self) -> Step {
        #[inline(never)]
        fn take_slice(list: &List, slice: &Slice) -> PyResult<Owned<List>> {
            list.slice(slice.bounds()?)
        }
        let (list, slice) = (self.peek_guarded::<List>(1)?, self.peek_guarded::<Slice>(0)?);
        self.compute(2, move |_| take_slice(list, slice))
    }

    #[inline(always)]
    pub fn subscript_tuple(&mut self) -> Step {
        let tuple = self.peek_guarded::<Tuple>(1)?;
        self.produce_part::<2>(self.position(tuple.len()).and_then(|at| tuple.items().get(at)).ok_or_else(miss)?)
    }

    #[inline(always)]
    pub fn subscript_str(&mut self) -> Step {
        let text = self.peek_guarded::<Str>(1)?;
        let code = self.position(text.len()).and_then(|at| u8::try_from(text.char_at(at)?).ok()).ok_or_else(miss)?;
        self.produce_slot(2, Slot::borrowed(Str::of_byte(code)))
    }

    #[inline(always)]
    pub fn subscript_dict(&mut self) -> Step {
        #[inline(never)]
        fn look_up(dict: &Dict, key: &Object) -> PyResult<Owned> {
            dict.get(key)?.ok_or_else(|| key_error(key))
        }
        let dict = self.peek_guarded::<Dict>(1)?;
        self.compute(2, |it| look_up(dict, it.peek_boxed(0)?))
    }

    /// An item of an array, which needs no object.
    pub fn subscript_numbers(&mut self) -> Step {
        guard(!self.slot(1).is_tagged())?;
        let (array, index) = (self.peek(1), self.peek_int(0).ok_or_else(miss)?);
        let read = array.class().direct_slots().and_then(|slots| slots.number_at.get()).ok_or_else(miss)?;
        // SAFETY: the slot is the object's own type's.
        let item = Slot::of_unboxed(unsafe { read(array, index) }.ok_or_else(miss)?)?;
        self.produce_slot(2, if self.cached(MAY_TAG) != 0 { item } else { item.boxed()? })
    }

    pub fn store_subscr_numbers(&mut self) -> Step {
        let (array, index) = (self.peek(1), self.peek_int(0).ok_or_else(miss)?);
        let write = array.class().direct_slots().and_then(|slots| slots.set_number_at.get()).ok_or_else(miss)?;
        let number = match self.peek_float(2) {
            Some(real) => Unboxed::Real(real),
            None => Unboxed::Integer(self.peek_int(2).ok_or_else(miss)?),
        };
        // SAFETY: the slot is the object's own type's.
        unsafe { write(array, index, number) }.ok_or_else(miss)?;
        self.discard(3);
        Ok(())
    }

    /// Calls `__getitem__` inside this loop.
    #[inline(always)]
    pub fn subscript_python(&mut self) -> Step {
        let method = special_function(self.peek_boxed(1)?.class(), name!("__getitem__")).ok_or_else(miss)?;
        self.peek_boxed(0)?;
        let callee = self.frame_of_special(method, [self.slot(1), self.slot(0)])?;
        self.forget(2);
        self.enter(callee, Link::Call, size_of_instruction(op::BINARY_OP))
    }

    /// `value, container, key --`
    #[inline(always)]
    pub fn store_subscr(&mut self) -> Step {
        self.consume(3, |it| it.peek(1).set_item(it.peek_boxed(0)?, it.peek(2)))
    }

    #[inline(always)]
    pub fn store_subscr_list(&mut self) -> Step {
        let list = self.peek(1).guarded::<List>()?;
        let position = self.position(list.len()).ok_or_else(miss)?;
        let (index, container) = (self.pop_slot(), self.pop_slot());
        let (Ok(old) | Err(old)) = list.replace(position, self.pop());
        self.release(Slot::owned(old));
        self.release(index);
        self.release(container);
        Ok(())
    }

    #[inline(always)]
    pub fn store_subscr_dict(&mut self) -> Step {
        let dict = self.peek(1).guarded::<Dict>()?;
        self.consume(3, |it| dict.set(it.peek_boxed(0)?, it.peek(2)))
    }

    /// Calls `__setitem__` inside this loop.
    #[inline(always)]
    pub fn store_subscr_python(&mut self) -> Step {
        let method = special_function(self.peek(1).class(), name!("__setitem__")).ok_or_else(miss)?;
        self.peek_boxed(0)?;
        let callee = self.frame_of_special(method, [self.slot(1), self.slot(0), self.slot(2)])?;
        self.forget(3);
        self.enter(callee, Link::Discard, size_of_instruction(op::STORE_SUBSCR))
    }

    /// `container, key --`
    pub fn delete_subscr(&mut self) -> Step {
        self.consume(2, |it| it.peek(1).del_item(it.peek(0)))
    }

    /// `container, start, stop -- items`
    #[inline(always)]
    pub fn binary_slice(&mut self) -> Step {
        #[inline(never)]
        fn take_slice(container: &Object, start: &Object, stop: &Object) -> PyResult<Owned> {
            let is_plain = container.is_exact::<List>() || container.is_exact::<Str>() || container.is_exact::<Tuple>();
            let bounds = is_plain.then(|| Bounds::new(start, stop, none())).transpose()?;
            bounds.and_then(|bounds| take_plain_slice(container, bounds)).unwrap_or_else(|| {
                container.get_item(&Slice::new(start.retain(), stop.retain(), none().retain())?.into_object())
            })
        }
        self.compute(3, |it| take_slice(it.peek(2), it.peek_boxed(1)?, it.peek_boxed(0)?))
    }

    /// `items, container, start, stop --`
    pub fn store_slice(&mut self) -> Step {
        self.consume(4, |it| {
            let (items, container, start, stop) = (it.peek(3), it.peek(2), it.peek(1), it.peek(0));
            match container.exact::<List>() {
                Some(list) => list.assign_slice(Bounds::new(start, stop, none())?, Some(items)),
                None => container
                    .set_item(&Slice::new(start.retain(), stop.retain(), none().retain())?.into_object(), items),
            }
        })
    }
}
