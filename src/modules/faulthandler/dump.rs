//! Writing stacks straight to a descriptor. Nothing here allocates, so signal handlers can use it.

use std::fmt::{self, Write};
use std::ptr::{self, NonNull};

use super::onlooker;
use crate::object::{ThreadState, instance};
use crate::os::crash::{self, NativeFrame};
use crate::os::{self, Errno, descriptor};
use crate::prelude::*;
use crate::types::set::AnySet;

const MOST_FRAMES: usize = 100;
const MOST_THREADS: usize = 100;
const LONGEST_NAME: usize = 500;

#[derive(Clone, Copy)]
pub struct Output(pub i32);

impl Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.bytes(text.as_bytes())
    }
}

/// The thread that asks for a dump, or has got a signal.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub thread: &'a ThreadState,
    pub is_collecting: bool,
}

impl Output {
    fn bytes(&mut self, mut rest: &[u8]) -> fmt::Result {
        while !rest.is_empty() {
            match descriptor::write(self.0, rest) {
                Ok(count) => rest = &rest[count..],
                Err(Errno::INTERRUPTED) => {}
                Err(_) => return Err(fmt::Error),
            }
        }
        Ok(())
    }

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

    /// The stack of a thread that is the caller, or is thought to be at rest.
    fn frames(&mut self, thread: &ThreadState) -> fmt::Result {
        let Some(top) = onlooker::top_frame(thread) else {
            return self.write_str("  <no Python frame>\n");
        };
        let mut frames = top.chain();
        for frame in frames.by_ref().take(MOST_FRAMES) {
            self.write_str("  File \"")?;
            self.name(onlooker::file_name(frame))?;
            match frame.line() {
                ..0 => self.write_str("\", line ??? in "),
                line => write!(self, "\", line {line} in "),
            }?;
            self.name(&frame.code().name)?;
            self.write_char('\n')?;
        }
        self.write_str(if frames.next().is_some() { "  ...\n" } else { "" })
    }

    fn thread(&mut self, thread: &ThreadState, caller: Option<Caller<'_>>) -> fmt::Result {
        let caller = caller.filter(|caller| ptr::eq(caller.thread, thread));
        write!(self, "{} {:#018x}", if caller.is_some() { "Current thread" } else { "Thread" }, thread.ident.get())?;
        // The thread of a state without frames may have ended.
        if !thread.frame.get().is_null()
            && let Ok(name) = os::thread::name_of(thread.ident.get())
            && !name.is_empty()
        {
            [b" [", &name[..], b"]"].into_iter().try_for_each(|part| self.bytes(part))?;
        }
        self.write_str(" (most recent call first):\n")?;
        self.write_str(if caller.is_some_and(|caller| caller.is_collecting) { "  Garbage-collecting\n" } else { "" })?;
        self.frames(thread)
    }

    pub fn own_stack(&mut self, own: &ThreadState) -> fmt::Result {
        self.write_str("Stack (most recent call first):\n")?;
        self.frames(own)
    }

    /// The stacks of an instance's threads, whose list is locked, newest first.
    pub fn all_stacks(
        &mut self,
        threads: &[NonNull<ThreadState>],
        is_wanted: impl Fn(&ThreadState) -> bool,
        caller: Option<Caller<'_>>,
    ) -> fmt::Result {
        for (index, thread) in onlooker::states(threads).rev().filter(|thread| is_wanted(thread)).enumerate() {
            match index {
                0 => {}
                MOST_THREADS => return self.write_str("\n...\n"),
                _ => self.write_char('\n')?,
            }
            self.thread(thread, caller)?;
        }
        Ok(())
    }

    fn native_frame(&mut self, NativeFrame { address, file, function, offset }: NativeFrame<'_>) -> fmt::Result {
        let Some(file) = file else { return writeln!(self, "  Binary file \"<unknown>\" [{address:#x}]") };
        let parts = [b"  Binary file \"", file.to_bytes(), b"\", at ", function.unwrap_or_default().to_bytes()];
        parts.into_iter().try_for_each(|part| self.bytes(part))?;
        writeln!(self, "+{offset:#x} [{address:#x}]")
    }

    pub fn native_stack(&mut self) -> fmt::Result {
        self.write_str("Current thread's C stack trace (most recent call first):\n")?;
        let has_more = crash::walk_stack(|frame| _ = self.native_frame(frame));
        self.write_str(if has_more { "  <truncated rest of calls>\n" } else { "" })
    }

    /// The native modules that are not of the standard library, which are the usual suspects. It needs the lock.
    pub fn extension_modules(&mut self) -> fmt::Result {
        let Some((modules, sys)) = instance().modules.get().zip(instance().sys.get()) else { return Ok(()) };
        let (standard, mut count) = (sys.get_str(name!("stdlib_module_names")), 0);
        let standard = standard.as_deref().and_then(AnySet::exact);
        for (name, module) in modules.entries() {
            let Some((name, module)) = name.exact::<Str>().zip(module.downcast::<Module>()) else { continue };
            let is_native = module.extension.is_set() || name.as_ascii().and_then(crate::modules::find).is_some();
            if is_native && standard.is_none_or(|standard| standard.has(name) != Ok(true)) {
                self.write_str(if count == 0 { "\nExtension modules: " } else { ", " })?;
                self.name(name)?;
                count += 1;
            }
        }
        if count > 0 { writeln!(self, " (total: {count})") } else { Ok(()) }
    }
}
