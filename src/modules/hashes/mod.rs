//! `_md5`, `_sha1`, `_sha2`, `_sha3` and `_blake2`: the message digests behind `hashlib`.

mod blake2;

use std::cell::RefCell;

pub use blake2::Blake2;
use sha2::digest::core_api::BlockSizeUser;
use sha2::digest::{Digest, ExtendableOutput};

use crate::object::Buffer;
use crate::prelude::*;

/// How much is digested between two polls, at which other threads may run.
const PIECE_SIZE: usize = 1 << 20;

const LONGEST_DIGEST: usize = (1 << 29) - 1;

/// A digest under way.
trait State {
    fn absorb(&mut self, data: &[u8]);
    /// Fills `digest`, whose length is the algorithm's own if it has one.
    fn finish(&self, digest: &mut [u8]);
    fn duplicate(&self) -> Box<dyn State>;
}

#[derive(Clone)]
struct Fixed<D>(D);

impl<D: Digest + Clone + 'static> State for Fixed<D> {
    fn absorb(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    fn finish(&self, digest: &mut [u8]) {
        digest.copy_from_slice(&self.0.clone().finalize());
    }

    fn duplicate(&self) -> Box<dyn State> {
        Box::new(self.clone())
    }
}

#[derive(Clone)]
struct Extendable<D>(D);

impl<D: ExtendableOutput + Clone + 'static> State for Extendable<D> {
    fn absorb(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    fn finish(&self, digest: &mut [u8]) {
        self.0.clone().finalize_xof_into(digest);
    }

    fn duplicate(&self) -> Box<dyn State> {
        Box::new(self.clone())
    }
}

#[layout]
struct Hash {
    base: Object,
    name: &'static str,
    /// Zero if the caller chooses.
    digest_size: usize,
    block_size: usize,
    #[untraced]
    state: RefCell<Box<dyn State>>,
}

impl Hash {
    fn unallocated(name: &'static str, digest_size: usize, block_size: usize, state: Box<dyn State>) -> Self {
        Self { base: Object::blank(), name, digest_size, block_size, state: RefCell::new(state) }
    }

    fn fixed<D: Digest + BlockSizeUser + Clone + 'static>(name: &'static str) -> Self {
        Self::unallocated(name, <D as Digest>::output_size(), D::block_size(), Box::new(Fixed(D::new())))
    }

    fn extendable<D: ExtendableOutput + BlockSizeUser + Default + Clone + 'static>(name: &'static str) -> Self {
        Self::unallocated(name, 0, D::block_size(), Box::new(Extendable(D::default())))
    }

    /// Takes in the data that a constructor was given under either of its names.
    fn start(self, class: &Type, data: Option<&Object>, string: Option<&Object>) -> PyResult<Owned<Self>> {
        if data.is_some() && string.is_some() {
            return Err(raise!(
                TypeError,
                "'data' and 'string' are mutually exclusive and support for 'string' keyword parameter is slated for \
                 removal in a future version."
            ));
        }
        data.or(string).map_or(Ok(()), |data| self.update(data))?;
        self.allocate_as(class)
    }
}

fn message(data: &Object) -> PyResult<Buffer> {
    if data.is_a::<Str>() {
        return Err(raise!(TypeError, "Strings must be encoded before hashing"));
    }
    if data.has_buffer() { data.buffer() } else { Err(raise!(TypeError, "object supporting the buffer API required")) }
}

/// A message digest under way.
#[class(name = "_sha2.Hash", flags(DISALLOW_INSTANTIATION))]
impl Hash {
    /// Takes in more data.
    #[method]
    fn update(&self, data: &Object) -> PyResult<()> {
        message(data)?.chunks(PIECE_SIZE).try_for_each(|piece| poll().map(|()| self.state.borrow_mut().absorb(piece)))
    }

    /// The digest of the data so far. SHAKE needs a length, and the others take none.
    #[method]
    fn digest(&self, #[named] length: Option<isize>) -> PyResult<Owned<Bytes>> {
        let size = match (self.digest_size, length) {
            (0, None) => Err(raise!(TypeError, "digest() missing required argument 'length' (pos 1)")),
            (0, Some(..0)) => Err(raise!(ValueError, "negative digest length")),
            (0, Some(length)) if length as usize > LONGEST_DIGEST => Err(raise!(ValueError, "length is too large")),
            (0, Some(length)) => Ok(length as usize),
            (size, None) => Ok(size),
            (_, Some(_)) => Err(raise!(TypeError, "digest() takes no arguments (1 given)")),
        }?;
        Bytes::build(size, |digest| {
            self.state.borrow().finish(digest);
            Ok(())
        })
    }

    /// The digest in hexadecimal.
    #[method]
    fn hexdigest(&self, #[named] length: Option<isize>) -> PyResult<Owned> {
        self.digest(length)?.call_method(name!("hex"), &[])
    }

    /// A hash that goes on from the same data.
    #[method]
    fn copy(&self) -> PyResult<Owned<Self>> {
        let state = self.state.borrow().duplicate();
        Self::unallocated(self.name, self.digest_size, self.block_size, state).allocate_as(self.class())
    }

    /// The algorithm's name.
    #[getter]
    fn name(&self) -> &'static str {
        self.name
    }

    /// The size of the digest in bytes, or 0 if the caller chooses it.
    #[getter]
    fn digest_size(&self) -> usize {
        self.digest_size
    }

    /// How many bytes the algorithm takes in at a time.
    #[getter]
    fn block_size(&self) -> usize {
        self.block_size
    }
}

fn exec(module: &Module) -> PyResult<()> {
    module.add("_GIL_MINSIZE", PIECE_SIZE)
}

macro_rules! modules {
    ($($module:ident $name:literal { $($function:ident: $kind:ident $algorithm:ty),* })*) => {$(
        pub struct $module;

        /// Message digests for `hashlib`.
        #[module(name = $name, exec = exec)]
        impl $module {$(
            /// Starts a digest, with some data if any is given.
            #[function]
            fn $function(
                #[named] data: Option<&Object>,
                #[keyword] #[default(true)] #[name("usedforsecurity")] _for_security: bool,
                string: Option<&Object>,
            ) -> PyResult<Owned<Hash>> {
                Hash::$kind::<$algorithm>(stringify!($function)).start(Hash::type_object(), data, string)
            }
        )*}
    )*};
}

modules! {
    Md5 "_md5" { md5: fixed md5::Md5 }
    Sha1 "_sha1" { sha1: fixed sha1::Sha1 }
    Sha2 "_sha2" {
        sha224: fixed sha2::Sha224, sha256: fixed sha2::Sha256, sha384: fixed sha2::Sha384, sha512: fixed sha2::Sha512
    }
    Sha3 "_sha3" {
        sha3_224: fixed sha3::Sha3_224, sha3_256: fixed sha3::Sha3_256, sha3_384: fixed sha3::Sha3_384,
        sha3_512: fixed sha3::Sha3_512, shake_128: extendable sha3::Shake128, shake_256: extendable sha3::Shake256
    }
}
