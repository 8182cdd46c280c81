//! The host's tool, which hears of all threads and which scripts cannot reach.

use std::rc::Rc;

use super::hooks::{ENTRIES, EXITS, entry_or_exit, has_looped};
use super::{Event, Events, Monitors, OBSERVER, monitors};
use crate::interp::Frame;
use crate::prelude::*;

/// The events of `sys.settrace`.
#[derive(Clone, Copy)]
pub enum Happening {
    Call,
    Return,
    Line,
    Exception,
}

impl Happening {
    pub const ALL: [Self; 4] = [Self::Call, Self::Return, Self::Line, Self::Exception];

    fn events(&self) -> Events {
        match self {
            Self::Call => ENTRIES,
            Self::Return => EXITS,
            Self::Line => Event::Line.bit() | Event::Jump.bit(),
            Self::Exception => Event::Raise.bit(),
        }
    }
}

/// It is given the value that is returned, the exception, or `None`.
pub type Listener = Rc<dyn Fn(Happening, &Object) -> PyResult<()>>;

/// Replaces the listener, or removes it.
pub fn install(wanted: &[Happening], listener: Option<Listener>) -> PyResult<()> {
    let monitors = monitors();
    // Releasing the old one runs the host's code, so that comes last.
    let _old = monitors.observer.replace(listener);
    let result = monitors.set_events(OBSERVER, wanted.iter().fold(0, |events, it| events | it.events()));
    result.inspect_err(|_| drop(monitors.observer.take()))
}

impl Monitors {
    pub(super) fn observe(&self, event: Event, frame: &Frame, place: usize, details: &[&Object]) -> PyResult<()> {
        let is_wanted = self.tools[OBSERVER].events() & event.bit() != 0;
        let listener = self.observer.borrow().clone().filter(|_| is_wanted);
        let happening = Happening::ALL.into_iter().find(|it| it.events() & event.bit() != 0);
        let Some((listener, happening)) = listener.zip(happening) else { return Ok(()) };
        match event {
            Event::Jump if !has_looped(frame, place)? => Ok(()),
            Event::Raise => listener(happening, details[0]),
            _ => listener(happening, entry_or_exit(event, details).map_or(none(), |(_, value)| value)),
        }
    }
}
