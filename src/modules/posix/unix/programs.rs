//! Running other programs.

use std::ffi::CString;

use super::Posix;
use super::scheduling::priority_of;
use crate::heap::Charge;
use crate::modules::arguments::{Path, SystemText, gather_texts, system_texts};
use crate::modules::posix::files::target;
use crate::object::allow_threads;
use crate::os::process;
use crate::os::signal::SignalSet;
use crate::os::spawn::{self, FileAction, SpawnOptions};
use crate::prelude::*;
use crate::runtime::{audit, blocking};

/// `complaints` are about the type, an empty list and an empty first argument.
fn argument_list(argv: &Object, complaints: [&str; 3]) -> PyResult<Vec<CString>> {
    if !argv.is_a::<List>() && !argv.is_a::<Tuple>() {
        return Err(raise!(TypeError, "{}", complaints[0]));
    }
    let arguments = system_texts(argv)?;
    match arguments.first() {
        None => Err(raise!(ValueError, "{}", complaints[1])),
        Some(first) if first.is_empty() => Err(raise!(ValueError, "{}", complaints[2])),
        Some(_) => Ok(arguments),
    }
}

fn arguments_for(function: &str, argv: &Object) -> PyResult<Vec<CString>> {
    let complaints = ["must be a tuple or list", "must not be empty", "first element cannot be empty"];
    argument_list(
        argv,
        complaints.map(|complaint| format!("{function}: argv {complaint}")).each_ref().map(String::as_str),
    )
}

fn environment_list(env: &Object) -> PyResult<Vec<CString>> {
    let (names, values) = (env.mapping_keys()?.snapshot()?, env.call_method(name!("values"), &[])?.to_vec()?);
    let entry = |(name, value): (&Owned, &Owned)| {
        let (SystemText(name), SystemText(value)) = (name.extract()?, value.extract()?);
        if name.as_bytes().split_first().is_none_or(|(_, rest)| rest.contains(&b'=')) {
            return Err(raise!(ValueError, "illegal environment variable name"));
        }
        Ok(CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()).unwrap_or_default())
    };
    gather_texts(names.iter().zip(&values).map(entry))
}

fn file_action(action: &Object) -> PyResult<FileAction> {
    let Some([kind, details @ ..]) = action.downcast::<Tuple>().map(Tuple::as_slice) else {
        return Err(raise!(TypeError, "Each file_actions element must be a non-empty tuple"));
    };
    Ok(match (kind.extract::<i64>()?, details) {
        (0, [fd, path, flags, mode]) => FileAction::Open {
            fd: fd.extract()?,
            path: path.extract::<SystemText>()?.0,
            flags: flags.extract()?,
            mode: mode.extract()?,
        },
        (1, [fd]) => FileAction::Close(fd.extract()?),
        (2, [fd, target]) => FileAction::Duplicate { fd: fd.extract()?, target: target.extract()? },
        (3, [fd]) => FileAction::CloseFrom(fd.extract()?),
        (0, _) => return Err(raise!(TypeError, "An open file_action tuple must have 5 elements")),
        (1, _) => return Err(raise!(TypeError, "A close file_action tuple must have 2 elements")),
        (2, _) => return Err(raise!(TypeError, "A dup2 file_action tuple must have 3 elements")),
        (3, _) => return Err(raise!(TypeError, "A closefrom file_action tuple must have 2 elements")),
        _ => return Err(raise!(TypeError, "Unknown file_actions identifier")),
    })
}

/// One path may be listed any number of times, so together the copies must fit the memory limit.
fn action_list(actions: &Object) -> PyResult<Vec<FileAction>> {
    let charge = Charge::default();
    let admit = |action: &Owned| {
        let action = file_action(action)?;
        let path_size = if let FileAction::Open { path, .. } = &action { path.count_bytes() } else { 0 };
        poll().and_then(|()| charge.add(size_of::<FileAction>() + path_size)).map(|()| action)
    };
    actions.to_vec()?.iter().map(admit).collect()
}

fn scheduling(function: &str, scheduler: &Object) -> PyResult<(Option<i32>, i32)> {
    match scheduler.downcast::<Tuple>().map(Tuple::as_slice) {
        Some([policy, parameters]) => {
            Ok((policy.unless_none().map(Object::extract).transpose()?, priority_of(parameters)?))
        }
        Some(_) => Err(raise!(TypeError, "A scheduler tuple must have two elements")),
        None => Err(raise!(TypeError, "{function}: scheduler must be a tuple or None")),
    }
}

fn start(function: &str, [path, argv, env]: [&Object; 3], options: &SpawnOptions) -> PyResult<i32> {
    let (path, arguments) = (Path::new(path, function, "path")?, arguments_for(function, argv)?);
    if !env.is_none() && !env.is_mapping() {
        return Err(raise!(TypeError, "{function}: environment must be a mapping object or None"));
    }
    let environment = env.unless_none().map(environment_list).transpose()?;
    audit("os.posix_spawn", || (&path.object, argv, env))?;
    path.call(|program| spawn::spawn(program, &arguments, environment.as_deref(), options))
}

/// Defines the two forms of `posix_spawn`, beside other functions.
macro_rules! with_spawners {
    ([$($(#[$doc:meta])* $name:ident $search_path:literal;)*] $($others:tt)*) => {
        #[methods(FUNCTIONS)]
        impl Posix {
            $(
                $(#[$doc])*
                #[function]
                fn $name(
                    path: &Object,
                    argv: &Object,
                    env: &Object,
                    #[keyword] #[default(None)] file_actions: Option<&Object>,
                    #[default(None)] setpgroup: Option<i32>,
                    #[default(false)] resetids: bool,
                    #[default(false)] setsid: bool,
                    setsigmask: Option<SignalSet>,
                    setsigdef: Option<SignalSet>,
                    #[default(None)] scheduler: Option<&Object>,
                ) -> PyResult<i32> {
                    let options = SpawnOptions {
                        search_path: $search_path,
                        file_actions: file_actions.map_or(Ok(Vec::new()), action_list)?,
                        process_group: setpgroup,
                        reset_ids: resetids,
                        new_session: setsid,
                        blocked_signals: setsigmask,
                        default_signals: setsigdef,
                        scheduling: scheduler.map(|it| scheduling(stringify!($name), it)).transpose()?,
                    };
                    start(stringify!($name), [path, argv, env], &options)
                }
            )*
            $($others)*
        }
    };
}

with_spawners! {
    [
        /// Starts a program in a new process, and returns its id.
        posix_spawn false;
        /// Like `posix_spawn`, but looks for the program in PATH.
        posix_spawnp true;
    ]

    /// Replaces this process with a program.
    #[function]
    fn execv(path: &Object, argv: &Object) -> PyResult<()> {
        let path = Path::new(path, "execv", "path")?;
        let complaints = [
            "execv() arg 2 must be a tuple or list",
            "execv() arg 2 must not be empty",
            "execv() arg 2 first element cannot be empty",
        ];
        let arguments = argument_list(argv, complaints)?;
        audit("os.exec", || (&path.object, argv, ()))?;
        Err(process::execute(target(&path, None, true), &arguments, None).into())
    }

    /// Replaces this process with a program that has the environment `env`.
    #[function]
    fn execve(#[named] path: &Object, argv: &Object, env: &Object) -> PyResult<()> {
        let (path, arguments) = (Path::or_descriptor(path, "execve")?, arguments_for("execve", argv)?);
        if !env.is_mapping() {
            return Err(raise!(TypeError, "execve: environment must be a mapping object"));
        }
        let environment = environment_list(env)?;
        audit("os.exec", || (&path.object, argv, env))?;
        Err(path.error(process::execute(target(&path, None, true), &arguments, Some(&environment))))
    }

    /// Runs a command in a shell, and returns its wait status.
    #[function]
    fn system(#[named] command: SystemText) -> PyResult<i32> {
        audit("os.system", || (command.0.as_bytes(),))?;
        if blocking::has_host() {
            // The C library's wait cannot be ended, and it has the whole process ignore Ctrl-C for as long.
            let arguments = [c"sh".into(), c"-c".into(), c"--".into(), command.0];
            let child = blocking::call(|| spawn::spawn(c"/bin/sh", &arguments, None, &SpawnOptions::default()))?;
            return Ok(super::processes::wait_wakeably(child, 0)?.1);
        }
        let status = allow_threads(|| process::system(&command.0));
        poll().map(|()| status)
    }
}
