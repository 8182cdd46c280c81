//! What a host can stand in for: the standard streams, and the search for modules.

use std::ffi::CStr;
use std::rc::Rc;

use rvm_compiler::Mode;

use super::{import, run_code, snippets, startup, streams};
use crate::object::{Buffer, WritableBuffer, instance, set_state, state};
use crate::prelude::*;
use crate::types::Code;
use crate::types::class::new_class;

/// Takes all the bytes for the stream with that descriptor's number.
pub type Write = Box<dyn Fn(i32, &[u8]) -> PyResult<()>>;
/// Fills part of a buffer, and tells how much.
pub type Read = Box<dyn Fn(&mut [u8]) -> PyResult<usize>>;
/// Looks for a module by its full name.
pub type Find = Box<dyn Fn(&CStr) -> PyResult<Option<Found>>>;

#[derive(Default)]
pub struct Services {
    pub write: Option<Write>,
    pub read: Option<Read>,
    pub find: Option<Find>,
}

pub struct Found {
    /// Source, code or a module.
    pub content: Owned,
    pub filename: Option<Owned<Str>>,
    pub is_package: bool,
}

pub(super) fn services() -> Rc<Services> {
    state()
}

/// Puts a host's services to use, in a new instance or a revived one.
pub fn provide(services: Services) -> PyResult<()> {
    set_state(services);
    if instance().is_started.get() { streams::create().and_then(|()| install_finder()) } else { Ok(()) }
}

/// Ends the services, since an instance can outlive its host. The streams and the finder stay, and do nothing.
pub fn withdraw() {
    set_state(Services::default());
}

/// One of the standard streams, as the host serves it.
#[layout]
struct Channel {
    base: Object,
    fd: i32,
}

#[class(name = "host_channel", flags(DISALLOW_INSTANTIATION))]
impl Channel {
    /// Whether this is the input.
    #[method]
    fn readable(&self) -> bool {
        self.fd == 0
    }

    /// Whether this is an output.
    #[method]
    fn writable(&self) -> bool {
        self.fd != 0
    }

    /// Hands all the bytes to the host, and tells how many they were.
    #[method]
    fn write(&self, bytes: Buffer) -> PyResult<usize> {
        let services = services();
        let write = services.write.as_ref().filter(|_| !bytes.is_empty());
        write.map_or(Ok(()), |write| write(self.fd, &bytes)).map(|()| bytes.len())
    }

    /// Has the host fill part of the buffer, and tells how much.
    #[method]
    fn readinto(&self, buffer: WritableBuffer) -> PyResult<usize> {
        let (services, mut buffer) = (services(), buffer);
        let read = services.read.as_ref().filter(|_| !buffer.is_empty());
        read.map_or(Ok(0), |read| read(&mut buffer))
    }
}

/// The raw file for a standard stream, if the host serves that. It is native, so that a debugger sees no frames of it.
pub(super) fn raw_stream(io: &Object, fd: i32) -> PyResult<Option<Owned>> {
    if !(if fd == 0 { services().read.is_some() } else { services().write.is_some() }) {
        return Ok(None);
    }
    let (base, channel) = (io.get_attr(name!("_RawIOBase"))?, Channel { base: Object::blank(), fd }.allocate()?);
    let class = new_class("rvm", "HostStream", &[base.extract()?], "A stream of the program that embeds Python.")?;
    for name in [name!("readable"), name!("writable"), if fd == 0 { name!("readinto") } else { name!("write") }] {
        class.set_attr(name, &*channel.get_attr(name)?)?;
    }
    class.as_object().call(&[]).map(Some)
}

/// Puts the host's importer after those of built-in and frozen modules.
pub(super) fn install_finder() -> PyResult<()> {
    let finder = Importer::type_object().as_object();
    match startup::sys()?.get_str(name!("meta_path")).filter(|_| services().find.is_some()) {
        Some(finders) if !finders.contains(finder)? => {
            finders.call_method(name!("insert"), &[Int::of_byte(2), finder]).map(drop)
        }
        _ => Ok(()),
    }
}

#[layout]
struct Importer {
    base: Object,
    content: Owned,
    filename: Owned<Str>,
}

/// Finds the modules that the program that embeds Python provides. An instance loads one.
#[class(name = "host_importer", flags(DISALLOW_INSTANTIATION))]
impl Importer {
    /// The spec of a module that the host has, or None.
    #[classmethod]
    fn find_spec(
        _class: &Type,
        #[named] fullname: &Str,
        #[name("path")] _path: Option<&Object>,
        #[name("target")] _target: Option<&Object>,
    ) -> PyResult<Option<Owned>> {
        let services = services();
        // A name that C cannot spell is none of the host's.
        let Some((find, name)) = services.find.as_ref().zip(fullname.to_c_str().catch(exc::ValueError)?) else {
            return Ok(None);
        };
        let Some(Found { content, filename, is_package }) = find(name)? else { return Ok(None) };
        if !(content.is_a::<Str>() || content.is_a::<Bytes>() || content.is_a::<Code>() || content.is_a::<Module>()) {
            let found = content.type_name();
            return Err(raise!(TypeError, "the host's importer must give source, code or a module, not {found}"));
        }
        let filename = filename.map_or_else(|| Str::format(format_args!("<host>/{fullname}.py")), Ok)?;
        let loader = Self { base: Object::blank(), content, filename }.allocate()?;
        let spec = import("_frozen_importlib")?.call_method(name!("ModuleSpec"), &[fullname, &loader])?;
        spec.set_attr(name!("origin"), &loader.filename)?;
        spec.set_attr(name!("has_location"), Bool::of(true))?;
        if is_package {
            spec.set_attr(name!("submodule_search_locations"), &*List::new()?)?;
        }
        Ok(Some(spec))
    }

    /// The module, if the host has made it itself.
    #[method]
    fn create_module(&self, _spec: &Object) -> Option<Owned> {
        Some(self.content.clone()).filter(|content| content.is_a::<Module>())
    }

    /// Runs the module's code.
    #[method]
    fn exec_module(&self, module: &Object) -> PyResult<()> {
        // Tracebacks leave out the frames of importlib that lead to this function.
        let arguments = [&*self.get_attr(name!("_run"))?, module];
        import("_frozen_importlib")?.call_method(name!("_call_with_frames_removed"), &arguments).map(drop)
    }

    #[method]
    fn _run(&self, module: &Module) -> PyResult<()> {
        self.get_code(none())?.map_or(Ok(()), |code| run_code(&code, &*module.namespace()?, None).map(drop))
    }

    /// The module's code, or None.
    #[method]
    fn get_code(&self, _fullname: &Object) -> PyResult<Option<Owned<Code>>> {
        match (self.content.downcast::<Str>(), self.content.downcast::<Bytes>()) {
            (Some(text), _) => snippets::compile_text(text.to_str()?, &self.filename).map(Some),
            (_, Some(bytes)) => snippets::compile(bytes.as_slice(), &self.filename, Mode::Exec, false).map(Some),
            _ => Ok(self.content.downcast().map(Code::retain)),
        }
    }

    /// The module's source, or None.
    #[method]
    fn get_source(&self, _fullname: &Object) -> PyResult<Option<Owned>> {
        if self.content.is_a::<Bytes>() {
            return import("_frozen_importlib_external")?
                .call_method(name!("decode_source"), &[&self.content])
                .map(Some);
        }
        Ok(Some(self.content.clone()).filter(|content| content.is_a::<Str>()))
    }
}
