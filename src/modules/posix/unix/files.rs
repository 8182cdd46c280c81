//! Owners, special files and extended attributes.

use super::Posix;
use crate::modules::arguments::{Decoded, GroupId, Path, UserId};
use crate::modules::posix::files::{DirFd, at, audited, call_on};
use crate::object::{Buffer, Mismatch};
use crate::os::path;
use crate::prelude::*;
use crate::runtime::{audit, blocking};

/// A device number, of which the highest is spelt -1.
pub(super) struct Device(pub u64);

impl FromPy<'_> for Device {
    fn from_py(object: &Object) -> Result<Self, Mismatch> {
        let number = object.to_index()?;
        Ok(Device(if number.to_i64() == Some(-1) { u64::MAX } else { number.extract()? }))
    }
}

impl IntoPy for Device {
    fn into_py(self) -> PyResult<Owned> {
        if self.0 == u64::MAX { (-1).into_py() } else { self.0.into_py() }
    }
}

fn device_part(part: u32) -> Device {
    Device(if part == u32::MAX { u64::MAX } else { part.into() })
}

#[methods(FUNCTIONS)]
impl Posix {
    /// Changes the root directory.
    #[function]
    fn chroot(#[named] path: &Object) -> PyResult<()> {
        Path::new(path, "chroot", "path")?.call(path::chroot)
    }

    /// Changes a file's owner and group. Either stays if it is -1.
    #[function]
    fn chown(
        #[named] path: &Object,
        uid: UserId,
        gid: GroupId,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
        #[default(true)] follow_symlinks: bool,
    ) -> PyResult<()> {
        let path = Path::or_descriptor(path, "chown")?;
        audit("os.chown", || (&path.object, uid, gid, audited(dir_fd)))?;
        call_on(("chown", &path), dir_fd, follow_symlinks, |target| target.set_owner(uid.0, gid.0))
    }

    /// Like `chown`, but for a symbolic link itself.
    #[function]
    fn lchown(#[named] path: &Object, uid: UserId, gid: GroupId) -> PyResult<()> {
        Self::chown(&Path::new(path, "lchown", "path")?.object, uid, gid, None, false)
    }

    /// Creates a named pipe.
    #[function]
    fn mkfifo(
        #[named] path: &Object,
        #[default(0o666)] mode: i32,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
    ) -> PyResult<()> {
        let name = Path::new(path, "mkfifo", "path")?.name;
        blocking::call(|| path::mkfifoat(at(dir_fd), &name, mode as u32))
    }

    /// Creates a file of the kind that `mode` says.
    #[function]
    fn mknod(
        #[named] path: &Object,
        #[default(0o600)] mode: i32,
        #[default(Device(0))] device: Device,
        #[keyword]
        #[default(None)]
        dir_fd: Option<DirFd>,
    ) -> PyResult<()> {
        let name = Path::new(path, "mknod", "path")?.name;
        blocking::call(|| path::mknodat(at(dir_fd), &name, mode as u32, device.0))
    }

    /// The major part of a device number.
    #[function]
    fn major(device: Device) -> Device {
        device_part(path::major(device.0))
    }

    /// The minor part of a device number.
    #[function]
    fn minor(device: Device) -> Device {
        device_part(path::minor(device.0))
    }

    /// A device number from its parts.
    #[function]
    fn makedev(major: Device, minor: Device) -> PyResult<Device> {
        let narrow = |part: Device| {
            let part = if part.0 == u64::MAX { Ok(u32::MAX) } else { part.0.try_into() };
            part.map_err(|_| raise!(OverflowError, "Python int too large to convert to C unsigned int"))
        };
        Ok(Device(path::makedev(narrow(major)?, narrow(minor)?)))
    }

    /// Writes all changes to disk.
    #[function]
    fn sync() {
        crate::object::allow_threads(path::sync);
    }

    /// The value of an extended attribute.
    #[function]
    fn getxattr(
        #[named] path: &Object,
        attribute: &Object,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<Owned<Bytes>> {
        let (path, Path { object, name, .. }) =
            (Path::or_descriptor(path, "getxattr")?, Path::new(attribute, "getxattr", "attribute")?);
        audit("os.getxattr", || (&path.object, object))?;
        Bytes::new(&call_on(("getxattr", &path), None, follow_symlinks, |target| target.attribute(&name))?)
    }

    /// Sets an extended attribute.
    #[function]
    fn setxattr(
        #[named] path: &Object,
        attribute: &Object,
        value: Buffer,
        #[default(0)] flags: i32,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<()> {
        let (path, Path { object, name, .. }) =
            (Path::or_descriptor(path, "setxattr")?, Path::new(attribute, "setxattr", "attribute")?);
        let value = &*value;
        audit("os.setxattr", || (&path.object, object, value, flags))?;
        call_on(("setxattr", &path), None, follow_symlinks, |target| target.set_attribute(&name, value, flags))
    }

    /// Removes an extended attribute.
    #[function]
    fn removexattr(
        #[named] path: &Object,
        attribute: &Object,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<()> {
        let (path, Path { object, name, .. }) =
            (Path::or_descriptor(path, "removexattr")?, Path::new(attribute, "removexattr", "attribute")?);
        audit("os.removexattr", || (&path.object, object))?;
        call_on(("removexattr", &path), None, follow_symlinks, |target| target.remove_attribute(&name))
    }

    /// The names of a file's extended attributes.
    #[function]
    fn listxattr(
        #[named]
        #[default(None)]
        path: Option<&Object>,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<Owned<List>> {
        let path = Path::or_current(path, "listxattr")?;
        audit("os.listxattr", || (&path.object,))?;
        let names = call_on(("listxattr", &path), None, follow_symlinks, |target| target.attribute_names())?;
        List::collect(names.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(Decoded))
    }
}
