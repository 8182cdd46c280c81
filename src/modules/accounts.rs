//! `pwd` and `grp`: the databases of users and groups.

use super::arguments::{Account, Decoded, GroupId, SystemText, UserId};
use crate::object::allow_threads;
use crate::os::user::{Group, User};
use crate::prelude::*;

struct_sequence! {
    /// A user's account.
    Passwd "pwd.struct_passwd" [pw_name pw_passwd pw_uid pw_gid pw_gecos pw_dir pw_shell] []
}

struct_sequence! {
    /// A group and its members.
    GroupEntry "grp.struct_group" [gr_name gr_passwd gr_gid gr_mem] []
}

fn text(field: Option<Vec<u8>>) -> PyResult<Owned> {
    field.map(Decoded).into_py()
}

impl IntoPy for User {
    fn into_py(self) -> PyResult<Owned> {
        let (id, group) = (Account::<true>(self.id).into_py(), Account::<false>(self.group).into_py());
        Passwd::new([
            text(self.name),
            text(self.password),
            id,
            group,
            text(self.comment),
            text(self.home),
            text(self.shell),
        ])
    }
}

impl IntoPy for Group {
    fn into_py(self) -> PyResult<Owned> {
        let members = List::collect(self.members.into_iter().map(Decoded)).into_py();
        GroupEntry::new([text(self.name), text(self.password), Account::<false>(self.id).into_py(), members])
    }
}

fn by_name<T: Send>(function: &str, name: &Str, find: fn(&std::ffi::CStr) -> Option<T>) -> PyResult<T> {
    let (SystemText(encoded), shown) = (name.extract()?, name.repr()?);
    allow_threads(|| find(&encoded)).ok_or_else(|| raise!(KeyError, "{function}(): name not found: {shown}"))
}

pub struct Users;

/// The database of users.
#[module(name = "pwd", exec = |module| module.add_class::<Passwd>())]
impl Users {
    /// The user with that number.
    #[function]
    fn getpwuid(uid: &Object) -> PyResult<User> {
        let id = uid.extract::<UserId>().catch(exc::OverflowError)?;
        let Account(id) = id.ok_or_else(|| raise!(KeyError, "getpwuid(): uid not found"))?;
        allow_threads(|| User::with_id(id)).ok_or_else(|| raise!(KeyError, "getpwuid(): uid not found: {id}"))
    }

    /// The user of that name.
    #[function]
    fn getpwnam(name: &Str) -> PyResult<User> {
        by_name("getpwnam", name, User::named)
    }

    /// All users.
    #[function]
    fn getpwall() -> PyResult<Owned<List>> {
        List::collect(allow_threads(User::all))
    }
}

pub struct Groups;

/// The database of groups.
#[module(name = "grp", exec = |module| module.add_class::<GroupEntry>())]
impl Groups {
    /// The group with that number.
    #[function]
    fn getgrgid(#[named] id: GroupId) -> PyResult<Group> {
        allow_threads(|| Group::with_id(id.0)).ok_or_else(|| raise!(KeyError, "getgrgid(): gid not found: {}", id.0))
    }

    /// The group of that name.
    #[function]
    fn getgrnam(#[named] name: &Str) -> PyResult<Group> {
        by_name("getgrnam", name, Group::named)
    }

    /// All groups.
    #[function]
    fn getgrall() -> PyResult<Owned<List>> {
        List::collect(allow_threads(Group::all))
    }
}
