//! The iterator of a built-in sequence that is walked by position.

/// Defines an iterator type over `$sequence`, which has `len`. `$item` gives the item at a position, or `None` past
/// the end, and an exhausted iterator is pickled as one over `$nothing`. The rest goes to `#[class]`.
macro_rules! indexed_iterator {
    ($iterator:ident over $sequence:ty, $item:expr, $nothing:expr, [$($options:tt)*]) => {
        #[layout]
        pub struct $iterator {
            base: Object,
            pub(crate) position: std::cell::Cell<usize>,
            /// Let go at the end, after which the iterator stays exhausted.
            pub(crate) sequence: Field<$sequence>,
        }

        #[class($($options)*, flags(DISALLOW_INSTANTIATION), ends_quietly = true)]
        impl $iterator {
            pub fn over(sequence: &$sequence) -> PyResult<Owned> {
                let sequence = Field::new(sequence.retain());
                Self { base: Object::blank(), position: 0.into(), sequence }.allocate().into_py()
            }

            #[inline(always)]
            #[expect(unsafe_code)]
            fn step<T>(&self, item: fn(&$sequence, usize) -> Option<T>) -> Option<T> {
                // SAFETY: reading an item of a built-in sequence runs no Python code.
                let item = item(unsafe { self.sequence.peek() }?, self.position.get());
                if item.is_some() { self.position.update(|position| position + 1) } else { self.sequence.set(None) }
                item
            }

            #[slot]
            fn next(&self) -> PyResult<Option<Owned>> {
                self.step($item).map(IntoPy::into_py).transpose()
            }

            /// How many items are left.
            #[method]
            fn __length_hint__(&self) -> usize {
                self.sequence.get().map_or(0, |sequence| sequence.len().saturating_sub(self.position.get()))
            }

            #[method]
            fn __reduce__(&self) -> PyResult<Owned> {
                // The look-up can run code that advances the iterator, so it comes first.
                let iter = $crate::runtime::builtin(name!("iter"))?;
                match self.sequence.get() {
                    Some(sequence) => (iter, (sequence,), self.position.get()).into_py(),
                    None => (iter, ($nothing,)).into_py(),
                }
            }

            /// Moves to a position.
            #[method]
            fn __setstate__(&self, state: isize) {
                if let Some(sequence) = self.sequence.get() {
                    self.position.set(usize::try_from(state).unwrap_or(0).min(sequence.len()));
                }
            }
        }
    };
}

pub(crate) use indexed_iterator;
