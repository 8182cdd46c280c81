//! Listing directories.

use std::cell::RefCell;
use std::ffi::CString;

use super::Posix;
use super::files::target;
use super::platform::stat_result;
use crate::heap::Charge;
use crate::modules::arguments::Path;
use crate::object::allow_threads;
use crate::os;
use crate::os::path::{AT_FDCWD, Directory, Entry, S_IFDIR, S_IFLNK, S_IFMT, S_IFREG, Target};
use crate::prelude::*;
use crate::runtime::{audit, blocking, warn_unclosed};
use crate::types::exception::os_error;
use crate::types::generic_alias::SUBSCRIPTABLE;

fn open(path: &Path) -> PyResult<Directory> {
    let target = target(path, None, true);
    path.call(|_| os::path::open_directory(target))
}

#[methods(FUNCTIONS)]
impl Posix {
    /// The names in a directory, in no particular order, and without `.` and `..`.
    #[function]
    fn listdir(
        #[named]
        #[default(None)]
        path: Option<&Object>,
    ) -> PyResult<HeapVec<Owned>> {
        const BATCH: usize = 256;
        let path = Path::or_current(path, "listdir")?;
        audit("os.listdir", || (&path.object,))?;
        let (mut directory, mut names) = (open(&path)?, HeapVec::new());
        while names.len() % BATCH == 0 {
            poll()?;
            let batch: Vec<_> = allow_threads(|| directory.by_ref().take(BATCH).collect());
            if batch.is_empty() {
                break;
            }
            batch
                .into_iter()
                .try_for_each(|entry| names.push(path.similar(&entry.map_err(|error| path.error(error))?.name)?))?;
        }
        Ok(names)
    }

    /// An iterator over a directory's entries, which know their kind without a further call to the system.
    #[function]
    fn scandir(
        #[named]
        #[default(None)]
        path: Option<&Object>,
    ) -> PyResult<Owned<Scan>> {
        let path = Path::or_current(path, "scandir")?;
        audit("os.scandir", || (&path.object,))?;
        let directory = RefCell::new(Some(open(&path)?));
        Scan { base: Object::blank(), path, directory, buffer: Charge::new(32 << 10)? }.allocate()
    }
}

#[layout]
struct Scan {
    base: Object,
    #[untraced]
    path: Path,
    #[untraced]
    directory: RefCell<Option<Directory>>,
    /// The entries that the system has read ahead.
    buffer: Charge,
}

#[cfg_attr(unix, class(name = "posix.ScandirIterator", flags(DISALLOW_INSTANTIATION)))]
#[cfg_attr(windows, class(name = "nt.ScandirIterator", flags(DISALLOW_INSTANTIATION)))]
impl Scan {
    #[method]
    #[slot(iter)]
    fn __enter__(&self) -> &Self {
        self
    }

    #[method]
    fn __exit__(&self, #[rest] _exception: &[&Object]) {
        self.close();
    }

    #[slot]
    fn next(&self) -> PyResult<Option<Owned<DirEntry>>> {
        // Most entries are in memory already, so it does not pay to let other threads in.
        let next = self.directory.borrow_mut().as_mut().and_then(Iterator::next).transpose();
        if !matches!(next, Ok(Some(_))) {
            self.close();
        }
        next.map_err(|error| self.path.error(error))?.map(|entry| DirEntry::new(&self.path, entry)).transpose()
    }

    /// Closes the directory, and so ends the iteration.
    #[method]
    fn close(&self) {
        self.directory.take();
        self.buffer.impose(0);
    }

    #[slot]
    fn finalize(&self) {
        if self.directory.take().is_some() {
            warn_unclosed("scandir iterator", self);
        }
    }
}

#[layout]
pub(super) struct DirEntry {
    base: Object,
    name: Owned,
    path: Owned,
    #[untraced]
    system_path: CString,
    directory: i32,
    inode: Option<u64>,
    kind: Option<u32>,
    /// For the entry itself, and for what it leads to.
    statuses: [Field; 2],
}

impl DirEntry {
    fn new(parent: &Path, Entry { name, inode, kind }: Entry) -> PyResult<Owned<Self>> {
        let prefix = parent.name.as_bytes();
        let path = [prefix, os::path::separator_after(prefix).as_bytes(), &name].concat();
        Self {
            base: Object::blank(),
            name: parent.similar(&name)?,
            path: parent.similar(&path)?,
            system_path: CString::new(path).unwrap_or_default(),
            directory: parent.fd.unwrap_or(AT_FDCWD),
            inode,
            kind,
            statuses: Default::default(),
        }
        .allocate()
    }

    fn is_kind(&self, wanted: u32, follow_links: bool) -> PyResult<bool> {
        if let Some(kind) = self.kind.filter(|&kind| kind != S_IFLNK || !follow_links) {
            return Ok(kind == wanted);
        }
        let Some(status) = self.stat(follow_links).catch(exc::FileNotFoundError)? else { return Ok(false) };
        Ok(status.item_at(0)?.extract::<u32>()? & S_IFMT == wanted)
    }
}

/// An entry of a directory. It remembers what it has found out.
#[cfg_attr(unix, class(name = "posix.DirEntry", flags(DISALLOW_INSTANTIATION), include(SUBSCRIPTABLE)))]
#[cfg_attr(windows, class(name = "nt.DirEntry", flags(DISALLOW_INSTANTIATION), include(SUBSCRIPTABLE)))]
impl DirEntry {
    #[slot]
    fn repr(&self) -> PyResult<Owned<Str>> {
        Str::format(format_args!("<DirEntry {}>", self.name.repr()?))
    }

    /// The name within the directory.
    #[getter]
    fn name(&self) -> &Object {
        &self.name
    }

    /// The name joined to the path that was scanned.
    #[getter]
    #[method(name = "__fspath__")]
    fn path(&self) -> &Object {
        &self.path
    }

    /// The inode's number.
    #[method]
    fn inode(&self) -> PyResult<Owned> {
        self.inode.map_or_else(|| self.stat(false)?.item_at(1), IntoPy::into_py)
    }

    /// Facts about the file.
    #[method]
    fn stat(
        &self,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<Owned> {
        let follow_links = follow_symlinks && self.is_symlink()?;
        self.statuses[usize::from(follow_links)].get_or_try_init(|| {
            let target = Target::Named { directory: self.directory, path: &self.system_path, follow_links };
            stat_result(blocking::attempt(|| target.status())?.map_err(|error| os_error(error.0, &[&self.path]))?)
        })
    }

    /// Whether it is a directory.
    #[method]
    fn is_dir(
        &self,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<bool> {
        self.is_kind(S_IFDIR, follow_symlinks)
    }

    /// Whether it is an ordinary file.
    #[method]
    fn is_file(
        &self,
        #[keyword]
        #[default(true)]
        follow_symlinks: bool,
    ) -> PyResult<bool> {
        self.is_kind(S_IFREG, follow_symlinks)
    }

    /// Whether it is a symbolic link.
    #[method]
    fn is_symlink(&self) -> PyResult<bool> {
        self.is_kind(S_IFLNK, false)
    }

    /// Whether it is a junction, which only Windows has.
    #[method]
    fn is_junction(&self) -> bool {
        self.kind.is_none() && os::path::is_junction(&self.system_path)
    }
}
