//! Telling C tools that a type's attributes have changed.

use crate::object::state;
use crate::object::watchers::{Watcher, Watchers};
use crate::prelude::*;
use crate::runtime::report_unraisable;

pub type TypeWatcher = extern "C" fn(&Type) -> i32;

impl Watcher for TypeWatcher {
    const KIND: &'static str = "type";
    const FIRST: usize = 1;

    fn address(self) -> usize {
        self as usize
    }
}

impl Type {
    /// A raised exception is left as it was.
    #[cold]
    pub fn tell_watchers(&self) {
        let set_aside = thread().exception.take();
        for (number, callback) in state::<Watchers<TypeWatcher>>().each(self.watched.get()) {
            if callback(self) < 0 {
                let failure = Raised.take();
                let name = self.as_object().repr().map_or_else(|_| self.name().to_owned(), |name| name.to_string());
                let message = format_args!("Exception ignored in type watcher callback #{number} for {name}");
                report_unraisable(failure.restore(), message, None);
            }
        }
        thread().exception.set(set_aside);
    }
}
