//! `_pickle`: the native pickler and unpickler.

mod buffer;
mod dump;
mod errors;
mod hooks;
mod input;
mod load;
mod memo;
mod names;
mod op;
mod output;
mod pickler;
mod rebuild;
mod reduce;
mod unpickler;

pub use self::buffer::PickleBuffer;
use self::input::Input;
use self::pickler::Pickler;
use self::unpickler::Unpickler;
use crate::object::Buffer;
use crate::prelude::*;

const HIGHEST_PROTOCOL: u8 = 5;

fn set_up(module: &Module) -> PyResult<()> {
    module.add_class::<Pickler>()?;
    module.add_class::<Unpickler>()?;
    module.add_class::<buffer::PickleBuffer>()?;
    errors::error_classes()?.iter().try_for_each(|class| module.add(class.short_name(), class))
}

pub struct Pickle;

/// The native half of `pickle`.
#[module(name = "_pickle", exec = set_up)]
impl Pickle {
    /// Writes the pickle of an object to a binary file.
    #[function]
    fn dump(
        #[named] obj: &Object,
        file: &Object,
        #[default(None)] protocol: Option<i64>,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[default(None)] buffer_callback: Option<&Object>,
    ) -> PyResult<()> {
        let pickler = Pickler::blank(Pickler::type_object())?;
        pickler.configure(Some(file), protocol, fix_imports, buffer_callback)?;
        dump::Dumper::new(&pickler)?.dump(obj).map(drop)
    }

    /// The pickle of an object.
    #[function]
    fn dumps(
        #[named] obj: &Object,
        #[default(None)] protocol: Option<i64>,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[default(None)] buffer_callback: Option<&Object>,
    ) -> PyResult<HeapVec<u8>> {
        let pickler = Pickler::blank(Pickler::type_object())?;
        pickler.configure(None, protocol, fix_imports, buffer_callback)?;
        dump::Dumper::new(&pickler)?.dump(obj)
    }

    /// Reads one pickled object from a binary file. The encoding and errors are for Python 2's strings.
    #[function]
    fn load(
        #[named] file: &Object,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[default("ASCII")] encoding: &str,
        #[default("strict")] errors: &str,
        #[default(None)] buffers: Option<&Object>,
    ) -> PyResult<Owned> {
        let unpickler = Unpickler::blank(Unpickler::type_object())?;
        unpickler.configure(fix_imports, encoding, errors, buffers)?;
        load::Loader::new(&unpickler, Input::of_file(file)?).load()
    }

    /// The object whose pickle some bytes start with. The encoding and errors are for Python 2's strings.
    #[function]
    fn loads(
        data: Buffer,
        #[keyword]
        #[default(true)]
        fix_imports: bool,
        #[default("ASCII")] encoding: &str,
        #[default("strict")] errors: &str,
        #[default(None)] buffers: Option<&Object>,
    ) -> PyResult<Owned> {
        let unpickler = Unpickler::blank(Unpickler::type_object())?;
        unpickler.configure(fix_imports, encoding, errors, buffers)?;
        load::Loader::new(&unpickler, Input::of_buffer(data.settled()?)).load()
    }
}
