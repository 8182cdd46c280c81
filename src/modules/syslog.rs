//! `syslog`: messages to the system's log.

use std::cell::Cell;
use std::ffi::{CStr, CString};

use super::arguments::{Decoded, add_constants};
use crate::object::{allow_threads, state};
use crate::os::constants::various::SYSLOG;
use crate::os::log::{self, LOG_INFO, LOG_USER};
use crate::prelude::*;
use crate::runtime::{audit, sys_attribute};

#[derive(Default)]
struct IsOpen(Cell<bool>);

/// The last part of `sys.argv[0]`, if there is such a thing.
fn script_name() -> PyResult<Option<Owned<Str>>> {
    let first = sys_attribute(name!("argv"))?.and_then(|arguments| arguments.downcast::<List>()?.get(0));
    let Some(path) = first.as_deref().and_then(Object::downcast::<Str>).filter(|path| !path.is_empty()) else {
        return Ok(None);
    };
    let length = path.chars().rev().take_while(|&code| code != '/'.into()).count();
    path.substring(path.len() - length..path.len()).map(Some)
}

pub struct Syslog;

/// Messages to the system's log.
#[module(name = "syslog", exec = |module| add_constants(module, SYSLOG))]
impl Syslog {
    /// Sets the name in front of each message, which by default is the script's, the options and the facility.
    #[function]
    fn openlog(
        #[named] ident: Option<&Str>,
        #[default(0)] logoption: i32,
        #[default(LOG_USER)] facility: i32,
    ) -> PyResult<()> {
        let ident = ident.map_or_else(script_name, |ident| Ok(Some(ident.retain())))?;
        let name = ident.as_deref().map(Str::to_str).transpose()?;
        let name = name.and_then(|name| CString::new(name.split('\0').next()?).ok());
        audit("syslog.openlog", || (ident.as_ref(), logoption, facility))?;
        log::open(name, logoption, facility);
        state::<IsOpen>().0.set(true);
        Ok(())
    }

    /// Logs a message. A priority may come before it, and is LOG_INFO otherwise.
    #[function]
    fn syslog(#[rest] args: &[&Object]) -> PyResult<()> {
        let (priority, message) = match *args {
            [message] => (LOG_INFO, message),
            [priority, message] => (priority.extract()?, message),
            _ => return Err(raise!(TypeError, "syslog.syslog requires 1 to 2 arguments")),
        };
        let not_text =
            || raise!(TypeError, "syslog() argument {} must be str, not {}", args.len(), message.type_name());
        let message: &CStr = message.downcast::<Str>().ok_or_else(not_text)?.to_c_str()?;
        audit("syslog.syslog", || (priority, Decoded(message.to_bytes())))?;
        if !state::<IsOpen>().0.get() {
            Self::openlog(None, 0, LOG_USER)?;
        }
        allow_threads(|| log::write(priority, message));
        Ok(())
    }

    /// Closes the connection, and forgets what `openlog` has set.
    #[function]
    fn closelog() -> PyResult<()> {
        audit("syslog.closelog", Tuple::empty)?;
        if state::<IsOpen>().0.take() {
            log::close();
        }
        Ok(())
    }

    /// Sets which priorities are logged, unless the mask is 0, and returns the previous mask.
    #[function]
    fn setlogmask(maskpri: i32) -> PyResult<i32> {
        audit("syslog.setlogmask", || (maskpri,)).map(|()| log::setlogmask(maskpri))
    }

    /// The mask for one priority.
    #[function(name = "LOG_MASK")]
    fn mask_of(pri: i32) -> i32 {
        1i32.wrapping_shl(pri as u32)
    }

    /// The mask for a priority and all more urgent ones.
    #[function(name = "LOG_UPTO")]
    fn mask_up_to(pri: i32) -> i32 {
        Self::mask_of(pri.wrapping_add(1)).wrapping_sub(1)
    }
}
