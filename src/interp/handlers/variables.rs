//! The stack, constants, and the frame's own variables.

use rvm_bytecode::local_kind;

use super::names::name_error;
use crate::interp::CellObject;
use crate::interp::machine::{Exit, Machine, Step};
use crate::interp::slot::Slot;
use crate::prelude::*;

/// What a load may push.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::interp) enum Form {
    /// Only an object. A tagged variable gets one first, so that all its uses see the same.
    Boxed,
    /// A tag too.
    Raw,
}

impl<'a> Machine<'a> {
    #[inline(always)]
    pub fn nop(&mut self) -> Step {
        Ok(())
    }

    #[inline(always)]
    pub fn extended_arg(&mut self) -> Step {
        Err(Exit::Extended)
    }

    #[inline(always)]
    pub fn pop_top(&mut self) -> Step {
        self.discard(1);
        Ok(())
    }

    #[inline(always)]
    pub fn push_null(&mut self) -> Step {
        self.produce_slot(0, Slot::NULL)
    }

    /// `value, others -- value, others, value`
    #[inline(always)]
    pub fn copy(&mut self) -> Step {
        let slot = self.slot(self.arg - 1);
        self.produce_slot(0, if slot.is_counted() { Slot::owned(self.object(slot).retain()) } else { slot })
    }

    #[inline(always)]
    pub fn swap(&mut self) -> Step {
        self.entry(0).set(self.entry(self.arg - 1).replace(self.slot(0)));
        Ok(())
    }

    #[inline(always)]
    pub fn load_const(&mut self) -> Step {
        self.produce_slot(0, Slot::borrowed(self.constant(self.arg)))
    }

    #[inline(always)]
    pub fn load_small_int(&mut self, form: Form) -> Step {
        let value = self.arg as u8;
        let tagged = Slot::tagged(value.into()).filter(|_| form == Form::Raw);
        self.produce_slot(0, tagged.unwrap_or(Slot::borrowed(Int::of_byte(value))))
    }

    /// A variable that has a value.
    #[inline(always)]
    fn load(&self, index: usize, form: Form) -> PyResult<Slot> {
        let variable = self.variable(index);
        if form == Form::Boxed && variable.get().is_tagged() {
            std::hint::cold_path();
            variable.set(variable.get().boxed()?);
        }
        Ok(variable.get())
    }

    #[inline(always)]
    fn push_copy(&mut self, index: usize, form: Form) -> Step {
        let slot = self.load(index, form)?;
        let is_tag = form == Form::Raw && slot.is_tagged();
        self.produce_slot(0, if is_tag { slot } else { Slot::owned(self.object(slot).retain()) })
    }

    #[inline(always)]
    pub fn load_fast(&mut self, form: Form) -> Step {
        self.push_copy(self.arg, form)
    }

    #[inline(always)]
    pub fn load_fast_borrow(&mut self, form: Form) -> Step {
        self.produce_slot(0, self.load(self.arg, form)?.borrow())
    }

    #[inline(always)]
    pub fn load_fast_check(&mut self) -> Step {
        if self.variable(self.arg).get().is_null() {
            return Err(self.unbound().into());
        }
        self.load_fast(Form::Boxed)
    }

    /// `-- value or null`
    #[inline(always)]
    pub fn load_fast_and_clear(&mut self) -> Step {
        self.load(self.arg, Form::Boxed)?;
        self.produce_slot(0, self.variable(self.arg).replace(Slot::NULL))
    }

    #[inline(always)]
    pub fn load_fast_pair(&mut self) -> Step {
        self.push_copy(self.arg >> 4, Form::Boxed)?;
        self.push_copy(self.arg & 15, Form::Boxed)
    }

    #[inline(always)]
    pub fn borrow_pair(&mut self, first: Form, second: Form) -> Step {
        self.push_slot(self.load(self.arg >> 4, first)?.borrow());
        self.produce_slot(0, self.load(self.arg & 15, second)?.borrow())
    }

    #[inline(always)]
    fn store(&mut self, index: usize) -> Step {
        let old = self.variable(index).replace(self.pop_slot());
        self.release(old);
        Ok(())
    }

    #[inline(always)]
    pub fn store_fast(&mut self) -> Step {
        self.store(self.arg)
    }

    #[inline(always)]
    pub fn store_fast_pair(&mut self) -> Step {
        self.store(self.arg >> 4)?;
        self.store(self.arg & 15)
    }

    #[inline(always)]
    pub fn store_fast_load_fast(&mut self, form: Form) -> Step {
        self.store(self.arg >> 4)?;
        self.push_copy(self.arg & 15, form)
    }

    pub fn delete_fast(&mut self) -> Step {
        match self.variable(self.arg).replace(Slot::NULL) {
            Slot::NULL => return Err(self.unbound().into()),
            old => self.release(old),
        }
        Ok(())
    }

    #[cold]
    fn unbound(self) -> Raised {
        self.save();
        let code = self.frame.code();
        let name = code.variable_names()[self.arg];
        if code.variable_kinds.as_slice()[self.arg] & local_kind::FREE == 0 {
            return raise!(
                UnboundLocalError,
                "cannot access local variable '{name}' where it is not associated with a value"
            );
        }
        name_error(
            name,
            format_args!(
                "cannot access free variable '{name}' where it is not associated with a value in enclosing scope"
            ),
        )
    }

    /// Puts a variable's value, if it has one, in a new cell.
    pub fn make_cell(&mut self) -> Step {
        let cell = CellObject::new(self.frame.variable(self.arg)?)?;
        self.release(self.variable(self.arg).replace(Slot::owned(cell)));
        Ok(())
    }

    #[inline(always)]
    pub fn copy_free_vars(&mut self) -> Step {
        self.save();
        Ok(self.frame.copy_closure(self.arg)?)
    }

    #[inline(always)]
    fn cell(&self) -> PyResult<&'a CellObject> {
        #[cold]
        fn complain() -> Raised {
            raise!(SystemError, "bad bytecode: the variable is not a cell")
        }
        let slot = self.variable(self.arg).get();
        (!slot.is_null() && !slot.is_tagged()).then(|| self.object(slot).exact()).flatten().ok_or_else(complain)
    }

    #[inline(always)]
    pub fn load_deref(&mut self) -> Step {
        let machine = *self;
        self.produce(0, self.cell()?.value.get().ok_or_else(move || machine.unbound())?)
    }

    #[inline(always)]
    pub fn store_deref(&mut self) -> Step {
        let old = self.cell()?.value.replace(self.pop());
        self.release(Slot::optional(old));
        Ok(())
    }

    pub fn delete_deref(&mut self) -> Step {
        self.consume(0, |it| it.cell()?.value.take().map(drop).ok_or_else(|| it.unbound()))
    }

    /// `namespace -- value`
    pub fn load_from_dict_or_deref(&mut self) -> Step {
        self.compute(1, |it| match it.peek(0).find_item(it.frame.code().variable_names()[it.arg])? {
            Some(value) => Ok(value),
            None => it.cell()?.value.get().ok_or_else(|| it.unbound()),
        })
    }
}
