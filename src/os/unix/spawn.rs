//! Starting programs: `posix_spawn`, and the fork and exec behind `subprocess`.

use std::convert::Infallible;
use std::ffi::{CStr, CString, c_char, c_void};
use std::io::Write;
use std::mem::MaybeUninit;

use super::call::{check, check_status, null_terminated};
use super::signal::{self, Action, SignalSet};
use super::{Errno, Result, descriptor, environment, path, process};

pub enum FileAction {
    Open { fd: i32, path: CString, flags: i32, mode: u32 },
    Close(i32),
    Duplicate { fd: i32, target: i32 },
    CloseFrom(i32),
}

/// What `posix_spawn` does before it starts the program.
#[derive(Default)]
pub struct SpawnOptions {
    pub search_path: bool,
    pub file_actions: Vec<FileAction>,
    pub process_group: Option<i32>,
    pub reset_ids: bool,
    pub new_session: bool,
    pub blocked_signals: Option<SignalSet>,
    pub default_signals: Option<SignalSet>,
    /// A policy, unless it stays, and a priority.
    pub scheduling: Option<(Option<i32>, i32)>,
}

pub fn spawn(
    program: &CStr,
    arguments: &[CString],
    environment: Option<&[CString]>,
    options: &SpawnOptions,
) -> Result<i32> {
    let (arguments, environment) = (null_terminated(arguments), environment::for_program(environment));
    let (mut actions, mut attributes, mut child) = (MaybeUninit::uninit(), MaybeUninit::uninit(), 0);
    let (actions, attributes) = (actions.as_mut_ptr(), attributes.as_mut_ptr());
    let start = if options.search_path { libc::posix_spawnp } else { libc::posix_spawn };
    // SAFETY: both structures are initialized first, which cannot fail, and destroyed last. The arrays end in null.
    unsafe {
        libc::posix_spawn_file_actions_init(actions);
        libc::posix_spawnattr_init(attributes);
        let result = options.describe(actions, attributes).and_then(|()| {
            let environment = environment.as_ptr();
            check_status(start(&mut child, program.as_ptr(), actions, attributes, arguments.as_ptr(), environment))
        });
        libc::posix_spawnattr_destroy(attributes);
        libc::posix_spawn_file_actions_destroy(actions);
        result.map(|()| child)
    }
}

impl SpawnOptions {
    /// # Safety
    /// Both structures are initialized.
    unsafe fn describe(
        &self,
        actions: *mut libc::posix_spawn_file_actions_t,
        attributes: *mut libc::posix_spawnattr_t,
    ) -> Result<()> {
        let mut flags = if self.reset_ids { libc::POSIX_SPAWN_RESETIDS } else { 0 };
        flags |= if self.new_session { libc::POSIX_SPAWN_SETSID.into() } else { 0 };
        let mut set = |flag, status| {
            flags |= flag;
            check_status(status)
        };
        // SAFETY: by the contract; each call copies what it is given.
        unsafe {
            for action in &self.file_actions {
                check_status(match *action {
                    FileAction::Open { fd, ref path, flags, mode } => {
                        libc::posix_spawn_file_actions_addopen(actions, fd, path.as_ptr(), flags, mode)
                    }
                    FileAction::Close(fd) => libc::posix_spawn_file_actions_addclose(actions, fd),
                    FileAction::Duplicate { fd, target } => libc::posix_spawn_file_actions_adddup2(actions, fd, target),
                    FileAction::CloseFrom(fd) => libc::posix_spawn_file_actions_addclosefrom_np(actions, fd),
                })?;
            }
            if let Some(group) = self.process_group {
                set(libc::POSIX_SPAWN_SETPGROUP, libc::posix_spawnattr_setpgroup(attributes, group))?;
            }
            if let Some(signals) = &self.blocked_signals {
                set(libc::POSIX_SPAWN_SETSIGMASK, libc::posix_spawnattr_setsigmask(attributes, &signals.0))?;
            }
            if let Some(signals) = &self.default_signals {
                set(libc::POSIX_SPAWN_SETSIGDEF, libc::posix_spawnattr_setsigdefault(attributes, &signals.0))?;
            }
            if let Some((policy, sched_priority)) = self.scheduling {
                if let Some(policy) = policy {
                    set(libc::POSIX_SPAWN_SETSCHEDULER, libc::posix_spawnattr_setschedpolicy(attributes, policy))?;
                }
                let parameters = libc::sched_param { sched_priority };
                set(libc::POSIX_SPAWN_SETSCHEDPARAM, libc::posix_spawnattr_setschedparam(attributes, &parameters))?;
            }
            check_status(libc::posix_spawnattr_setflags(attributes, flags as i16))
        }
    }
}

/// A child as `subprocess` describes it. A descriptor that is not there is -1.
pub struct Subprocess {
    /// The paths to try in turn.
    pub programs: Vec<CString>,
    pub arguments: Vec<CString>,
    pub environment: Option<Vec<CString>>,
    pub directory: Option<CString>,
    /// What become the standard input, output and error.
    pub streams: [i32; 3],
    /// The parent's ends of pipes.
    pub parent_ends: [i32; 4],
    /// Where the child says why it could not start, as `exception:hexadecimal errno:detail`.
    pub error_pipe: i32,
    /// In ascending order.
    pub kept: Vec<i32>,
    pub close_others: bool,
    pub restore_signals: bool,
    pub new_session: bool,
    pub process_group: Option<i32>,
    pub groups: Option<Vec<u32>>,
    pub group: Option<u32>,
    pub user: Option<u32>,
    pub umask: Option<u32>,
}

/// All that the child needs, made beforehand, since it may not allocate.
struct Launch<'a> {
    child: &'a Subprocess,
    arguments: Vec<*mut c_char>,
    environment: Option<Vec<*mut c_char>>,
    /// The mask to go back to, if all signals are blocked.
    signal_mask: Option<SignalSet>,
}

impl Subprocess {
    fn launch(&self) -> Launch<'_> {
        let (arguments, environment) =
            (null_terminated(&self.arguments), self.environment.as_deref().map(null_terminated));
        Launch { child: self, arguments, environment, signal_mask: None }
    }

    /// Starts the child. Where it can, it lends it the parent's memory until the exec, which costs far less than a fork.
    pub fn start(&self) -> Result<i32> {
        extern "C" fn run(launch: *mut c_void) -> i32 {
            // SAFETY: the parent is suspended, and so keeps the launch alive.
            unsafe { &*launch.cast::<Launch<'_>>() }.run(|| true)
        }

        let mut launch = self.launch();
        launch.environment.get_or_insert_with(|| environment::for_program(None));
        // glibc changes credentials by signalling all threads that it knows, and those would be the parent's.
        if self.groups.is_some() || self.group.is_some() || self.user.is_some() {
            return process::fork().inspect(|&child| _ = (child == 0).then(|| launch.run(|| true)));
        }
        let mut stack = Box::<[u128]>::new_uninit_slice(4096);
        let mask = *launch.signal_mask.insert(signal::change_mask(libc::SIG_SETMASK, &SignalSet::full())?);
        let (top, flags) = (stack.as_mut_ptr_range().end, libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD);
        // SAFETY: the child has its own stack, writes no other memory but `errno`, and runs none of our signal handlers.
        let child = check(unsafe { libc::clone(run, top.cast(), flags, (&raw mut launch).cast()) });
        signal::change_mask(libc::SIG_SETMASK, &mask).and(child)
    }

    /// Turns a forked child into the program. `prepare` runs just before, and says whether to go on.
    pub fn become_child(&self, prepare: impl FnOnce() -> bool) -> ! {
        self.launch().run(prepare)
    }
}

impl Launch<'_> {
    fn run(&self, prepare: impl FnOnce() -> bool) -> ! {
        let mut pipe = self.child.error_pipe;
        while (0..3).contains(&pipe) {
            pipe = descriptor::duplicate(pipe).unwrap_or(-1);
        }
        let mut stage = "noexec";
        let Err(error) = self.execute(&mut stage, prepare);
        let mut message = std::io::Cursor::new([0; 80]);
        _ = match error {
            Errno(0) => write!(message, "SubprocessError:0:Exception occurred in preexec_fn."),
            Errno(number) => write!(message, "OSError:{number:x}:{stage}"),
        };
        _ = descriptor::write(pipe, &message.get_ref()[..message.position() as usize]);
        process::exit(255)
    }

    fn execute(&self, stage: &mut &str, prepare: impl FnOnce() -> bool) -> Result<Infallible> {
        let child = self.child;
        self.arrange_descriptors()?;
        if let Some(directory) = &child.directory {
            path::chdir(directory).inspect_err(|_| *stage = "noexec:chdir")?;
        }
        child.umask.map(path::umask);
        self.arrange_signals()?;
        child.new_session.then(process::setsid).transpose()?;
        child.process_group.map(|group| process::setpgid(0, group)).transpose()?;
        child.groups.as_deref().map(super::user::set_groups).transpose()?;
        child.group.map(|group| super::user::setregid(group, group)).transpose()?;
        child.user.map(|user| super::user::setreuid(user, user)).transpose()?;
        *stage = "";
        if !prepare() {
            return Err(Errno(0));
        }
        if child.close_others {
            let mut first = 3;
            for &kept in child.kept.iter().filter(|&&kept| kept >= 3) {
                descriptor::close_range(first, kept - 1);
                first = kept.saturating_add(1);
            }
            descriptor::close_range(first, i32::MAX);
        }
        // The first failure other than a missing file says the most.
        let mut failure = Errno::NOT_FOUND;
        for program in &child.programs {
            let environment = self.environment.as_ref().map_or_else(environment::array, Vec::as_ptr);
            // SAFETY: both arrays hold C strings and end in null.
            unsafe { libc::execve(program.as_ptr(), self.arguments.as_ptr().cast(), environment.cast()) };
            if matches!(failure, Errno::NOT_FOUND | Errno::NOT_DIRECTORY) {
                failure = Errno::last();
            }
        }
        Err(failure)
    }

    fn arrange_descriptors(&self) -> Result<()> {
        let child = self.child;
        child
            .kept
            .iter()
            .filter(|&&fd| fd != child.error_pipe)
            .try_for_each(|&fd| descriptor::set_inheritable(fd, true))?;
        child.parent_ends.into_iter().filter(|&fd| fd != -1).try_for_each(descriptor::close)?;
        let mut streams = child.streams;
        // A source must not be overwritten before its turn comes.
        for (target, source) in (0..).zip(&mut streams) {
            while (0..target).contains(source) {
                *source = descriptor::duplicate(*source)?;
            }
        }
        (0..).zip(streams).try_for_each(|(target, source)| match source {
            -1 => Ok(()),
            _ if source == target => descriptor::set_inheritable(source, true),
            _ => descriptor::dup2(source, target).map(drop),
        })
    }

    fn arrange_signals(&self) -> Result<()> {
        if self.child.restore_signals {
            signal::set_action(libc::SIGPIPE, Action::Default)?;
            signal::set_action(libc::SIGXFSZ, Action::Default)?;
        }
        let Some(mask) = &self.signal_mask else { return Ok(()) };
        for number in (1..signal::COUNT).filter(|&number| matches!(signal::action(number), Ok(None))) {
            signal::set_action(number, Action::Default)?;
        }
        signal::change_mask(libc::SIG_SETMASK, mask).map(drop)
    }
}
