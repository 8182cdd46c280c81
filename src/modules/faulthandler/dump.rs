//! Writing stacks straight to a descriptor. Nothing here allocates or counts references, so signal handlers can use it.

use std::fmt::{self, Write};

use crate::object::{ThreadState, instance};
use crate::os::{Errno, descriptor};
use crate::prelude::*;

const MOST_FRAMES: usize = 100;
const MOST_THREADS: usize = 100;
const LONGEST_NAME: usize = 500;

#[derive(Clone, Copy)]
pub struct Output(pub i32);

impl Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            match descriptor::write(self.0, rest) {
                Ok(count) => rest = &rest[count..],
                Err(Errno::INTERRUPTED) => {}
                Err(_) => return Err(fmt::Error),
            }
        }
        Ok(())
    }
}

impl Output {
    fn name(&mut self, name: &Str) -> fmt::Result {
        if let Some(plain) =
            name.as_ascii().filter(|name| name.len() <= LONGEST_NAME && !name.contains(char::is_control))
        {
            return self.write_str(plain);
        }
        name.chars().take(LONGEST_NAME).try_for_each(|code| match code {
            0x20..0x7F => self.write_char(char::from(code as u8)),
            ..=0xFF => write!(self, "\\x{code:02x}"),
            0x100..=0xFFFF => write!(self, "\\u{code:04x}"),
            _ => write!(self, "\\U{code:08x}"),
        })?;
        self.write_str(if name.len() > LONGEST_NAME { "..." } else { "" })
    }

    /// The stack of a thread that is not running, or is the caller.
    fn frames(&mut self, thread: &ThreadState) -> fmt::Result {
        // SAFETY: the frames of a thread stay in place while it does not run.
        let Some(top) = (unsafe { thread.frame.get().as_ref() }) else {
            return self.write_str("  <no Python frame>\n");
        };
        let mut frames = top.chain();
        for frame in frames.by_ref().take(MOST_FRAMES) {
            self.write_str("  File \"")?;
            // SAFETY: no Python code runs while the name is written.
            self.name(unsafe { frame.code().filename.peek() })?;
            match frame.line() {
                ..0 => self.write_str("\", line ??? in "),
                line => write!(self, "\", line {line} in "),
            }?;
            self.name(&frame.code().name)?;
            self.write_char('\n')?;
        }
        self.write_str(if frames.next().is_some() { "  ...\n" } else { "" })
    }

    fn thread(&mut self, title: &str, thread: &ThreadState) -> fmt::Result {
        writeln!(self, "{title} {:#018x} (most recent call first):", thread.ident.get())?;
        self.frames(thread)
    }

    /// The caller's own stack.
    pub fn own_stack(&mut self, own: &ThreadState, names_thread: bool) -> fmt::Result {
        if names_thread {
            return self.thread("Current thread", own);
        }
        self.write_str("Stack (most recent call first):\n")?;
        self.frames(own)
    }

    /// The stack of every thread, newest first. It needs the instance's lock.
    pub fn all_stacks(&mut self, includes_own: bool) {
        let mut count = 0;
        for state in instance().threads().iter().rev() {
            // SAFETY: a state is in the list only while it lives, and the list is locked.
            let state = unsafe { state.as_ref() };
            let is_own = std::ptr::eq(state, thread());
            if is_own && !includes_own {
                continue;
            }
            _ = self.write_str(if count > 0 { "\n" } else { "" });
            count += 1;
            if count > MOST_THREADS {
                _ = self.write_str("...\n");
                break;
            }
            _ = self.thread(if is_own { "Current thread" } else { "Thread" }, state);
        }
    }
}
