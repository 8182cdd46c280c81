//! How the collector sees the references inside a Rust value.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;

use super::slots::VisitFunction;
use super::{Layout, Object, Owned};
use crate::heap::HeapVec;

/// A C visiting function with its argument. After one non-zero result, it visits nothing more.
pub struct Visitor {
    function: VisitFunction,
    argument: *mut c_void,
    result: i32,
}

impl Visitor {
    /// Runs `walk` as the body of a `tp_traverse`, and returns that slot's result.
    ///
    /// # Safety
    /// `function` accepts any object together with `argument`, and runs no Python code.
    #[inline(always)]
    pub unsafe fn run(function: VisitFunction, argument: *mut c_void, walk: impl FnOnce(&mut Self)) -> i32 {
        let mut visitor = Self { function, argument, result: 0 };
        walk(&mut visitor);
        visitor.result
    }

    #[inline(always)]
    pub fn object(&mut self, object: &Object) {
        if self.result == 0 {
            // SAFETY: as the caller of `run` promised.
            self.result = unsafe { (self.function)(object, self.argument) };
        }
    }
}

/// A value that may hold counted references. `#[layout]` and `#[derive(Traverse)]` implement this from the fields,
/// leaving out those marked `#[untraced]`. A reference that is left out can only leak.
pub trait Traverse {
    /// Whether it can hold any. An object is collectable exactly when its layout can.
    const CYCLIC: bool;

    /// Shows each counted reference once.
    fn traverse(&self, visit: &mut Visitor);

    /// Drops the references that it can do without. The value must stay usable: finalizers may still see it.
    fn break_cycles(&self) {}
}

macro_rules! holds_no_objects {
    ($($plain:ty),*) => {$(
        impl Traverse for $plain {
            const CYCLIC: bool = false;

            #[inline(always)]
            fn traverse(&self, _: &mut Visitor) {}
        }
    )*};
}

holds_no_objects!((), bool, char, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, String);

impl<T: ?Sized> Traverse for &'static T {
    const CYCLIC: bool = false;

    fn traverse(&self, _: &mut Visitor) {}
}

impl<T: Copy> Traverse for Cell<T> {
    const CYCLIC: bool = false;

    #[inline(always)]
    fn traverse(&self, _: &mut Visitor) {}
}

impl<T: Layout> Traverse for Owned<T> {
    const CYCLIC: bool = true;

    #[inline(always)]
    fn traverse(&self, visit: &mut Visitor) {
        visit.object(self.as_object());
    }
}

/// A cell that is being changed shows nothing, which keeps its contents alive.
impl<T: Traverse> Traverse for RefCell<T> {
    const CYCLIC: bool = T::CYCLIC;

    fn traverse(&self, visit: &mut Visitor) {
        if let Ok(value) = self.try_borrow() {
            value.traverse(visit);
        }
    }

    fn break_cycles(&self) {
        if let Ok(value) = self.try_borrow() {
            value.break_cycles();
        }
    }
}

macro_rules! holds_items {
    ($([$($generics:tt)*] $container:ty),*) => {$(
        impl<T: Traverse, $($generics)*> Traverse for $container {
            const CYCLIC: bool = T::CYCLIC;

            #[inline]
            fn traverse(&self, visit: &mut Visitor) {
                self.iter().for_each(|item| item.traverse(visit));
            }

            fn break_cycles(&self) {
                self.iter().for_each(T::break_cycles);
            }
        }
    )*};
}

holds_items!([] Option<T>, [] HeapVec<T>, [const N: usize] [T; N]);

impl<A: Traverse, B: Traverse> Traverse for (A, B) {
    const CYCLIC: bool = A::CYCLIC || B::CYCLIC;

    fn traverse(&self, visit: &mut Visitor) {
        self.0.traverse(visit);
        self.1.traverse(visit);
    }

    fn break_cycles(&self) {
        self.0.break_cycles();
        self.1.break_cycles();
    }
}
