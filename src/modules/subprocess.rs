//! `_posixsubprocess`: starting a child for `subprocess`.

use super::arguments::{GroupId, SystemText, UserId, each, system_texts};
use crate::object::allow_threads;
use crate::os::spawn::Subprocess;
use crate::os::user::MOST_GROUPS;
use crate::prelude::*;
use crate::runtime::{fork, is_finalizing};

fn kept_descriptors(numbers: &Tuple) -> PyResult<Vec<i32>> {
    let number = |item: &Object| i32::try_from(item.downcast::<Int>()?.to_i64()?).ok().filter(|&fd| fd >= 0);
    let kept = numbers.iter().map(number).collect::<Option<Vec<_>>>().filter(|kept| kept.is_sorted_by(|a, b| a < b));
    kept.ok_or_else(|| raise!(ValueError, "bad value(s) in fds_to_keep"))
}

fn group_list(groups: &Object) -> PyResult<Vec<u32>> {
    let groups = groups.downcast::<List>().ok_or_else(|| raise!(TypeError, "setgroups argument must be a list"))?;
    if groups.len() > MOST_GROUPS {
        return Err(raise!(ValueError, "too many extra_groups"));
    }
    let groups =
        each::<GroupId>(groups).catch(exc::OverflowError)?.ok_or_else(|| raise!(ValueError, "invalid group id"))?;
    Ok(groups.iter().map(|group| group.0).collect())
}

pub struct PosixSubprocess;

/// Starts children for `subprocess`.
#[module(name = "_posixsubprocess")]
impl PosixSubprocess {
    /// Starts a child and returns its id. If the child cannot run the program, it says why on `errpipe_write`.
    #[function]
    fn fork_exec(
        args: &Object,
        executable_list: &Object,
        close_fds: bool,
        pass_fds: &Tuple,
        cwd: &Object,
        env: &Object,
        p2cread: i32,
        p2cwrite: i32,
        c2pread: i32,
        c2pwrite: i32,
        errread: i32,
        errwrite: i32,
        errpipe_read: i32,
        errpipe_write: i32,
        restore_signals: bool,
        call_setsid: bool,
        pgid_to_set: i32,
        gid: &Object,
        extra_groups: &Object,
        uid: &Object,
        child_umask: i32,
        preexec_fn: &Object,
    ) -> PyResult<i32> {
        if close_fds && errpipe_write < 3 {
            return Err(raise!(ValueError, "errpipe_write must be >= 3"));
        }
        let child = Subprocess {
            kept: kept_descriptors(pass_fds)?,
            programs: system_texts(executable_list)?,
            arguments: args.unless_none().map_or(Ok(Vec::new()), system_texts)?,
            environment: env.unless_none().map(system_texts).transpose()?,
            directory: cwd.unless_none().map(Object::extract::<SystemText>).transpose()?.map(|path| path.0),
            streams: [p2cread, c2pwrite, errwrite],
            parent_ends: [p2cwrite, c2pread, errread, errpipe_read],
            error_pipe: errpipe_write,
            close_others: close_fds,
            restore_signals,
            new_session: call_setsid,
            process_group: (pgid_to_set >= 0).then_some(pgid_to_set),
            groups: extra_groups.unless_none().map(group_list).transpose()?,
            group: gid.unless_none().map(Object::extract::<GroupId>).transpose()?.map(|group| group.0),
            user: uid.unless_none().map(Object::extract::<UserId>).transpose()?.map(|user| user.0),
            umask: child_umask.try_into().ok(),
        };
        if preexec_fn.is_none() {
            return Ok(allow_threads(|| child.start())?);
        }
        if is_finalizing() {
            return Err(raise!(PythonFinalizationError, "preexec_fn not supported at interpreter shutdown"));
        }
        match fork::fork()? {
            0 => child.become_child(|| preexec_fn.call(&[]).is_ok()),
            id => Ok(id),
        }
    }
}
