//! Integers that mean something: counts, positions, descriptors and accounts.

use crate::object::Mismatch;
use crate::prelude::*;
use crate::runtime::warn;

/// An integer for which C has an unsigned type.
#[inline]
pub fn non_negative(object: &Object) -> PyResult<Owned<Int>> {
    let number = object.to_index()?;
    if number.is_negative() { Err(raise!(ValueError, "Cannot convert negative int")) } else { Ok(number) }
}

pub fn warn_if_bool(descriptor: &Object) -> PyResult<()> {
    if descriptor.is_exact::<Bool>() {
        warn(exc::RuntimeWarning, "bool is used as a file descriptor", 1)
    } else {
        Ok(())
    }
}

pub fn descriptor_number(object: &Object) -> PyResult<i32> {
    warn_if_bool(object)?;
    let number = object.to_isize_clamped()?;
    let bound = if number < 0 { "less than minimum" } else { "greater than maximum" };
    number.try_into().map_err(|_| raise!(OverflowError, "fd is {bound}"))
}

/// A descriptor, or an object with a `fileno` method.
#[derive(Clone, Copy)]
pub struct Descriptor(pub i32);

impl FromPy<'_> for Descriptor {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        let number = if object.is_a::<Int>() {
            warn_if_bool(object).and_then(|()| object.extract())?
        } else {
            let method = object.find_attr(name!("fileno"))?;
            let method =
                method.ok_or_else(|| raise!(TypeError, "argument must be an int, or have a fileno() method."))?;
            let number = method.call(&[])?;
            number.downcast::<Int>().ok_or_else(|| raise!(TypeError, "fileno() returned a non-integer"))?.extract()?
        };
        if number < 0 {
            return Err(raise!(ValueError, "file descriptor cannot be a negative integer ({number})").into());
        }
        Ok(Self(number))
    }
}

/// The number of a user or of a group. The highest is spelt -1, and means none.
#[derive(Clone, Copy)]
pub struct Account<const IS_USER: bool>(pub u32);

pub type UserId = Account<true>;
pub type GroupId = Account<false>;

impl<const IS_USER: bool> FromPy<'_> for Account<IS_USER> {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        let kind = if IS_USER { "uid" } else { "gid" };
        if !object.has_index() {
            return Err(raise!(TypeError, "{kind} should be integer, not {}", object.class().short_name()).into());
        }
        match object.to_isize_clamped()? {
            ..-1 => Err(raise!(OverflowError, "{kind} is less than minimum").into()),
            0xFFFF_FFFF.. => Err(raise!(OverflowError, "{kind} is greater than maximum").into()),
            number => Ok(Self(number as u32)),
        }
    }
}

impl<const IS_USER: bool> IntoPy for Account<IS_USER> {
    fn into_py(self) -> PyResult<Owned> {
        if self.0 == u32::MAX { (-1).into_py() } else { self.0.into_py() }
    }
}
