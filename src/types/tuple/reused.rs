//! The tuple that an iterator yields again and again, for as long as each one is let go before the next is asked for.

use crate::prelude::*;

#[derive(Default, Traverse)]
pub struct ReusedTuple(Field<Tuple>);

#[expect(unsafe_code)]
impl ReusedTuple {
    /// A tuple of these items. Producing them may run Python code.
    #[inline(always)]
    pub fn fill(&self, items: impl ExactSizeIterator<Item = PyResult<Owned>>) -> PyResult<Owned<Tuple>> {
        let mut tuple = match self.0.get() {
            Some(tuple) if tuple.reference_count() == 2 && tuple.len() == items.len() => tuple,
            kept => {
                let tuple = Tuple::collect((0..items.len()).map(|_| Owned::of_immortal(none())))?;
                if kept.is_none() {
                    self.0.set(tuple.clone());
                }
                tuple
            }
        };
        let mut owners = tuple.reference_count();
        for (position, item) in items.enumerate() {
            let item = item?;
            // That code can get hold of the tuple through `gc`.
            if tuple.reference_count() != owners {
                (tuple, owners) = (Tuple::new(tuple.as_slice())?, 1);
            }
            // SAFETY: only the iterator refers to the tuple, and it borrows no item.
            unsafe { tuple.replace(position, Some(item)) };
        }
        Ok(tuple)
    }

    /// Lets go of the tuple, unless that might free one of its items. Returns whether it has.
    #[cfg(feature = "jit")]
    pub fn drop_quietly(&self) -> bool {
        let Some(tuple) = self.0.get() else { return true };
        let outlives = |item: &&Object| item.reference_count() as usize > tuple.iter().filter(|it| it.is(item)).count();
        let is_harmless = tuple.reference_count() > 2 || tuple.as_slice().iter().all(outlives);
        if is_harmless {
            self.0.take();
        }
        is_harmless
    }

    #[inline(always)]
    pub fn pair(&self, first: Owned, second: Owned) -> PyResult<Owned<Tuple>> {
        #[inline(never)]
        fn fill(reused: &ReusedTuple, first: Owned, second: Owned) -> PyResult<Owned<Tuple>> {
            reused.fill([Ok(first), Ok(second)].into_iter())
        }
        let Some(tuple) = self.0.get().filter(|tuple| tuple.reference_count() == 2 && tuple.len() == 2) else {
            return fill(self, first, second);
        };
        // SAFETY: only the iterator referred to the tuple, and it borrows no item.
        let _old = unsafe { [tuple.replace(0, Some(first)), tuple.replace(1, Some(second))] };
        Ok(tuple)
    }
}
