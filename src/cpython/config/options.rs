//! `PyConfig` and `PyPreConfig`: their layouts, their options by name, and what they mean as an instance's settings.

use std::path::PathBuf;

use super::status::Status;
use super::wide::{WideList, WideString};
use crate::runtime::command::{self, Request};
use crate::runtime::program::Program;
use crate::runtime::{Flags, Settings};
use crate::types::str::hash;

/// Where an option is kept. A switch or a number that is negative has been left to the environment.
pub enum Place<'a> {
    Switch(&'a mut i32),
    Number(&'a mut i32),
    Seed(&'a mut u64),
    Text(&'a mut WideString),
    List(&'a mut WideList),
}

type Switch = i32;
type Number = i32;
type Seed = u64;
type Text = WideString;
type List = WideList;

/// Defines a struct of options, with the values that the `python` command starts from.
macro_rules! options {
    ($(#[$doc:meta])* $name:ident { $($field:ident: $kind:ident $(= $value:expr)?,)* }) => {
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone)]
        pub struct $name {
            $(pub $field: $kind,)*
        }

        impl $name {
            pub fn python() -> Self {
                Self { $($field: None$(.or(Some($value)))?.unwrap_or_default(),)* }
            }

            pub fn places(&mut self) -> impl Iterator<Item = (&'static str, Place<'_>)> {
                [$((stringify!($field), Place::$kind(&mut self.$field)),)*].into_iter()
            }
        }
    };
}

options! {
    /// `PyPreConfig`.
    PreConfig {
        _config_init: Number = 2,
        parse_argv: Switch = 1,
        isolated: Switch,
        use_environment: Switch = 1,
        configure_locale: Switch = 1,
        coerce_c_locale: Switch = -1,
        coerce_c_locale_warn: Switch = -1,
        utf8_mode: Switch = -1,
        dev_mode: Switch = -1,
        allocator: Number,
    }
}

options! {
    /// `PyConfig`.
    Config {
        _config_init: Number = 2,
        isolated: Switch,
        use_environment: Switch = 1,
        dev_mode: Switch = -1,
        install_signal_handlers: Switch = 1,
        use_hash_seed: Switch = -1,
        hash_seed: Seed,
        faulthandler: Switch = -1,
        tracemalloc: Number = -1,
        perf_profiling: Number,
        remote_debug: Number,
        import_time: Number = -1,
        code_debug_ranges: Switch = 1,
        show_ref_count: Switch,
        dump_refs: Switch,
        dump_refs_file: Text,
        malloc_stats: Switch,
        filesystem_encoding: Text,
        filesystem_errors: Text,
        pycache_prefix: Text,
        parse_argv: Switch = 1,
        orig_argv: List,
        argv: List,
        xoptions: List,
        warnoptions: List,
        site_import: Switch = 1,
        bytes_warning: Number,
        warn_default_encoding: Switch,
        inspect: Switch,
        interactive: Switch,
        optimization_level: Number,
        parser_debug: Switch,
        write_bytecode: Switch = 1,
        verbose: Number,
        quiet: Switch,
        user_site_directory: Switch = 1,
        configure_c_stdio: Switch = 1,
        buffered_stdio: Switch = 1,
        stdio_encoding: Text,
        stdio_errors: Text,
        check_hash_pycs_mode: Text,
        use_frozen_modules: Switch = 1,
        safe_path: Switch,
        int_max_str_digits: Number = -1,
        thread_inherit_context: Number,
        context_aware_warnings: Number,
        cpu_count: Number = -1,
        pathconfig_warnings: Switch = 1,
        program_name: Text,
        pythonpath_env: Text,
        home: Text,
        platlibdir: Text,
        module_search_paths_set: Switch,
        module_search_paths: List,
        stdlib_dir: Text,
        executable: Text,
        base_executable: Text,
        prefix: Text,
        base_prefix: Text,
        exec_prefix: Text,
        base_exec_prefix: Text,
        skip_source_first_line: Switch,
        run_command: Text,
        run_module: Text,
        run_filename: Text,
        sys_path_0: Text,
        _install_importlib: Switch = 1,
        _init_main: Switch = 1,
        _is_python_build: Switch,
    }
}

pin_layout!(PreConfig: 40, utf8_mode @ 28);
pin_layout!(Config: 456, argv @ 128, stdio_encoding @ 232, program_name @ 288, run_command @ 408);

/// The `_config_init` of an isolated configuration.
const ISOLATED: i32 = 3;

impl PreConfig {
    pub fn isolated() -> Self {
        Self {
            _config_init: ISOLATED,
            parse_argv: 0,
            isolated: 1,
            use_environment: 0,
            configure_locale: 0,
            coerce_c_locale: 0,
            coerce_c_locale_warn: 0,
            utf8_mode: 0,
            dev_mode: 0,
            allocator: 0,
        }
    }
}

impl Config {
    pub fn isolated() -> Self {
        Self {
            _config_init: ISOLATED,
            isolated: 1,
            use_environment: 0,
            dev_mode: 0,
            install_signal_handlers: 0,
            use_hash_seed: 0,
            faulthandler: 0,
            tracemalloc: 0,
            parse_argv: 0,
            user_site_directory: 0,
            configure_c_stdio: 0,
            safe_path: 1,
            int_max_str_digits: crate::types::int::DEFAULT_DIGIT_LIMIT as i32,
            pathconfig_warnings: 0,
            ..Self::python()
        }
    }

    /// What goes with this configuration if the host gives no other.
    pub fn implied_preconfig(&self) -> PreConfig {
        if self._config_init == ISOLATED { PreConfig::isolated() } else { PreConfig::python() }
    }

    fn program(&self) -> Option<Program> {
        let file = |path| Program::File { path: PathBuf::from(path), skip_first_line: self.skip_source_first_line > 0 };
        let command = self.run_command.get().map(Program::Command);
        command.or_else(|| self.run_module.get().map(Program::Module)).or_else(|| self.run_filename.get().map(file))
    }

    /// The settings that the command line gives, if that is to be parsed.
    fn command_line(&self) -> Result<(Settings, Program), Status> {
        let argv = self.argv.get();
        if self.parse_argv == 1 && !argv.is_empty() {
            return match command::parse(argv) {
                Request::Run(settings, program) => Ok((Settings { owns_process: false, ..*settings }, program)),
                Request::Answered(status) => Err(Status::exit(status)),
            };
        }
        let flags = Flags { site: true, use_environment: true, ..Flags::default() };
        let original_argv = if argv == [""] { Vec::new() } else { argv.clone() };
        Ok((Settings { flags, argv, original_argv, ..Settings::default() }, Program::StandardInput))
    }

    /// Adds the options that the command line and the environment can add to as well.
    fn add_switches(&self, settings: &mut Settings) {
        let flags = &mut settings.flags;
        let levels = [
            (&mut flags.debug, self.parser_debug),
            (&mut flags.inspect, self.inspect),
            (&mut flags.interactive, self.interactive),
            (&mut flags.optimize, self.optimization_level),
            (&mut flags.verbose, self.verbose),
            (&mut flags.bytes_warning, self.bytes_warning),
            (&mut flags.quiet, self.quiet),
        ];
        levels.into_iter().for_each(|(flag, given)| *flag = flag.saturating_add(given.clamp(0, 255) as u8));
        flags.isolated |= self.isolated > 0;
        flags.use_environment &= self.use_environment != 0 && !flags.isolated;
        flags.no_user_site |= self.user_site_directory == 0 || flags.isolated;
        flags.safe_path |= self.safe_path > 0 || flags.isolated;
        flags.site &= self.site_import != 0;
        flags.dont_write_bytecode |= self.write_bytecode == 0;
        flags.dev_mode |= self.dev_mode > 0;
        flags.random_hashes |= self.use_hash_seed >= 0;
        settings.unbuffered |= self.buffered_stdio == 0;
        settings.x_options.splice(0..0, self.xoptions.get());
        settings.executable = self.executable.get().or_else(|| self.program_name.get()).map(PathBuf::from);
        if !self.orig_argv.is_empty() {
            settings.original_argv = self.orig_argv.get();
        }
    }

    /// Applies the options that overrule the environment.
    fn overrule(&self, settings: &mut Settings) -> Result<(), Status> {
        fn prefer<T>(setting: &mut Option<T>, given: Option<impl Into<T>>) {
            *setting = given.map(Into::into).or(setting.take());
        }
        let flags = &mut settings.flags;
        flags.warn_default_encoding |= self.warn_default_encoding > 0;
        flags.thread_inherit_context |= self.thread_inherit_context > 0;
        flags.context_aware_warnings |= self.context_aware_warnings > 0;
        flags.no_debug_ranges |= self.code_debug_ranges == 0;
        flags.import_time = self.import_time.try_into().unwrap_or(flags.import_time);
        prefer(&mut flags.int_max_str_digits, usize::try_from(self.int_max_str_digits).ok());
        settings.fault_handler = if self.faulthandler < 0 { settings.fault_handler } else { self.faulthandler > 0 };
        settings.traced_frames = self.tracemalloc.try_into().unwrap_or(settings.traced_frames);
        prefer(&mut settings.cpu_count, (self.cpu_count > 0).then_some(self.cpu_count));
        prefer(&mut settings.pycache_prefix, self.pycache_prefix.get());
        prefer(&mut settings.stream_encoding, self.stdio_encoding.text());
        prefer(&mut settings.stream_errors, self.stdio_errors.text());
        prefer(&mut settings.check_hash_based_pycs, self.check_hash_pycs_mode.text());
        prefer(&mut settings.base_executable, self.base_executable.get());
        settings.prefix = self.prefix.get().map(PathBuf::from).or(settings.prefix.take());
        settings.prefix = settings.prefix.take().or(self.home.get().map(PathBuf::from));
        let given = self.warnoptions.get();
        settings.warning_options.retain(|option| !given.contains(option));
        settings.warning_options.extend(given);
        if self.module_search_paths_set > 0 {
            settings.path = self.module_search_paths.get().into_iter().map(PathBuf::from).collect();
        } else if let Some(folders) = self.pythonpath_env.get().filter(|_| settings.flags.use_environment) {
            settings.path = std::env::split_paths(&folders).collect();
        }
        if self.use_hash_seed > 0 && !u32::try_from(self.hash_seed).is_ok_and(hash::seed_hashes) {
            return Err(Status::error(
                "hash_seed must be below 2**32, and cannot change once a process has hashed text",
            ));
        }
        Ok(())
    }

    /// The settings for an instance, and what `Py_RunMain` would run in it.
    pub fn resolve(&self, early: &PreConfig) -> Result<(Settings, Program), Status> {
        let (mut settings, program) = self.command_line()?;
        self.add_switches(&mut settings);
        command::read_environment(&mut settings, early.configure_locale != 0).map_err(|text| Status::error(&text))?;
        if early.utf8_mode >= 0 {
            settings.flags.utf8_mode = early.utf8_mode > 0;
        }
        self.overrule(&mut settings).map(|()| (settings, self.program().unwrap_or(program)))
    }

    /// Fills in what the settings have decided.
    pub fn adopt(&mut self, settings: &Settings) {
        let flags = &settings.flags;
        let numbers = [
            (&mut self.isolated, flags.isolated.into()),
            (&mut self.use_environment, flags.use_environment.into()),
            (&mut self.dev_mode, flags.dev_mode.into()),
            (&mut self.faulthandler, settings.fault_handler.into()),
            (&mut self.tracemalloc, settings.traced_frames.into()),
            (&mut self.import_time, flags.import_time.into()),
            (&mut self.code_debug_ranges, (!flags.no_debug_ranges).into()),
            (&mut self.site_import, flags.site.into()),
            (&mut self.bytes_warning, flags.bytes_warning.into()),
            (&mut self.warn_default_encoding, flags.warn_default_encoding.into()),
            (&mut self.inspect, flags.inspect.into()),
            (&mut self.interactive, flags.interactive.into()),
            (&mut self.optimization_level, flags.optimize.into()),
            (&mut self.parser_debug, flags.debug.into()),
            (&mut self.write_bytecode, (!flags.dont_write_bytecode).into()),
            (&mut self.verbose, flags.verbose.into()),
            (&mut self.quiet, flags.quiet.into()),
            (&mut self.user_site_directory, (!flags.no_user_site).into()),
            (&mut self.buffered_stdio, (!settings.unbuffered).into()),
            (&mut self.safe_path, flags.safe_path.into()),
            (
                &mut self.int_max_str_digits,
                flags.int_max_str_digits.unwrap_or(crate::types::int::DEFAULT_DIGIT_LIMIT) as i32,
            ),
            (&mut self.thread_inherit_context, flags.thread_inherit_context.into()),
            (&mut self.context_aware_warnings, flags.context_aware_warnings.into()),
            (&mut self.cpu_count, settings.cpu_count.unwrap_or(-1)),
        ];
        numbers.into_iter().for_each(|(option, value): (&mut i32, i32)| *option = value);
        let texts = [
            (&mut self.filesystem_encoding, "utf-8"),
            (&mut self.filesystem_errors, "surrogateescape"),
            (&mut self.stdio_encoding, settings.stream_encoding.as_deref().unwrap_or("utf-8")),
            (&mut self.stdio_errors, settings.stream_errors.as_deref().unwrap_or("strict")),
            (&mut self.check_hash_pycs_mode, settings.check_hash_based_pycs.as_deref().unwrap_or("default")),
        ];
        texts.into_iter().for_each(|(option, value)| *option = WideString::new(Some(value)));
        if let Some(seed) = hash::chosen_seed() {
            (self.use_hash_seed, self.hash_seed) = (1, seed.into());
        }
        self.pycache_prefix = WideString::new(settings.pycache_prefix.as_ref());
        self.orig_argv = WideList::new(&settings.original_argv);
        self.argv = if settings.argv.is_empty() { WideList::new([""]) } else { WideList::new(&settings.argv) };
        self.xoptions = WideList::new(&settings.x_options);
        self.warnoptions = WideList::new(&settings.warning_options);
        // A command line is parsed only once.
        self.parse_argv += i32::from(self.parse_argv == 1);
    }

    pub fn adopt_program(&mut self, program: &Program) {
        match program {
            Program::Command(command) => self.run_command = WideString::new(Some(command)),
            Program::Module(name) => self.run_module = WideString::new(Some(name)),
            Program::File { path, skip_first_line } => {
                self.run_filename = WideString::new(Some(path));
                self.skip_source_first_line = (*skip_first_line).into();
            }
            Program::StandardInput => {}
        }
    }
}

/// Both structs, as `PyInitConfig` and `PyConfig_Get` see them.
#[derive(Clone)]
pub struct Options {
    pub config: Config,
    pub early: PreConfig,
}

impl Options {
    /// The options that have a public name. Where both structs have one, the first is `PyConfig`'s.
    pub fn places(&mut self) -> impl Iterator<Item = (&'static str, Place<'_>)> {
        const UNNAMED: [&str; 3] = ["pythonpath_env", "sys_path_0", "module_search_paths_set"];
        let all = self.config.places().chain(self.early.places());
        all.filter(|(name, _)| !name.starts_with('_') && !UNNAMED.contains(name))
    }

    pub fn place(&mut self, wanted: &str) -> Option<Place<'_>> {
        self.places().find(|(name, _)| *name == wanted).map(|(_, place)| place)
    }
}
