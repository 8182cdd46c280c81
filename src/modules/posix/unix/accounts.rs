//! Whom the process acts for.

use std::ffi::CStr;

use super::Posix;
use crate::modules::arguments::{Account, Decoded, GroupId, SystemText, UserId, each};
use crate::os::user;
use crate::prelude::*;
use crate::runtime::blocking;

/// Defines functions that only convert ids for the system calls of the same names.
macro_rules! id_calls {
    (get { $($(#[$get_doc:meta])* $get:ident $result:ident;)* } set { $($(#[$doc:meta])* $set:ident($($id:ident)*) $kind:ident;)* } $($others:tt)*) => {
        #[methods(FUNCTIONS)]
        impl Posix {
            $($(#[$get_doc])* #[function] fn $get() -> $result { Account(user::$get()) })*
            $($(#[$doc])* #[function] fn $set($($id: $kind),*) -> PyResult<()> { Ok(user::$set($($id.0),*)?) })*
            $($others)*
        }
    };
}

id_calls! {
    get {
        /// The real user.
        getuid UserId;
        /// The effective user.
        geteuid UserId;
        /// The real group.
        getgid GroupId;
        /// The effective group.
        getegid GroupId;
    }
    set {
        /// Changes the user.
        setuid(uid) UserId;
        /// Changes the effective user.
        seteuid(euid) UserId;
        /// Changes the real and effective user.
        setreuid(ruid euid) UserId;
        /// Changes the real, effective and saved user.
        setresuid(ruid euid suid) UserId;
        /// Changes the group.
        setgid(gid) GroupId;
        /// Changes the effective group.
        setegid(egid) GroupId;
        /// Changes the real and effective group.
        setregid(rgid egid) GroupId;
        /// Changes the real, effective and saved group.
        setresgid(rgid egid sgid) GroupId;
    }

    /// The real, effective and saved user.
    #[function]
    fn getresuid() -> PyResult<(UserId, UserId, UserId)> {
        Ok(user::user_ids()?.map(Account).into())
    }

    /// The real, effective and saved group.
    #[function]
    fn getresgid() -> PyResult<(GroupId, GroupId, GroupId)> {
        Ok(user::group_ids()?.map(Account).into())
    }

    /// The supplementary groups.
    #[function]
    fn getgroups() -> PyResult<Owned<List>> {
        List::collect(user::groups()?)
    }

    /// Changes the supplementary groups.
    #[function]
    fn setgroups(groups: &Object) -> PyResult<()> {
        if !groups.is_sequence() {
            return Err(raise!(TypeError, "setgroups argument must be a sequence"));
        }
        if groups.length()? > user::MOST_GROUPS {
            return Err(raise!(ValueError, "too many groups"));
        }
        Ok(user::set_groups(&each::<GroupId>(groups)?.iter().map(|group| group.0).collect::<Vec<_>>())?)
    }

    /// The groups that a user is in, and `group`.
    #[function]
    fn getgrouplist(user: &CStr, group: GroupId) -> PyResult<Owned<List>> {
        List::collect(blocking::call(|| user::groups_of(user, group.0))?)
    }

    /// Makes the groups that a user is in, and `gid`, the supplementary ones.
    #[function]
    fn initgroups(username: SystemText, gid: GroupId) -> PyResult<()> {
        Ok(user::initgroups(&username.0, gid.0)?)
    }

    /// The name of the user who logged in on the controlling terminal.
    #[function]
    fn getlogin() -> PyResult<Decoded<Vec<u8>>> {
        blocking::call(user::login_name).map(Decoded)
    }
}
