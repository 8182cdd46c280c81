//! The message digests behind `hashlib` and `hmac`: rvm's own in `_md5`, `_sha1`, `_sha2`, `_sha3` and `_blake2`, and
//! OpenSSL's in `_hashlib`.

mod blake2;
mod hmac;
#[cfg(all(unix, feature = "ssl"))]
#[allow(unsafe_code)]
mod library;
#[cfg(all(unix, feature = "ssl"))]
pub mod openssl;
#[cfg(all(unix, feature = "ssl"))]
mod scrypt;

use std::borrow::Cow;

pub use blake2::Blake2;
pub use hmac::Hmacs;
use sha2::digest::core_api::BlockSizeUser;
use sha2::digest::{Digest, ExtendableOutput};

use super::foreign::{Charge, Exclusive, SHORT, work_on};
use crate::prelude::*;
use crate::types::bytes::BytesLike;
use crate::types::bytes::common::to_hex;

/// How much is digested between two polls.
const PIECE_SIZE: usize = 1 << 19;

/// About what the largest kinds of [`State`] take, outside the heap.
const STATE_SIZE: usize = 640;
const LONGEST_DIGEST: usize = (1 << 29) - 1;

/// A digest under way.
trait State: Send {
    fn absorb(&mut self, data: &[u8]);
    /// Fills `digest`, whose length is the algorithm's own if it has one.
    fn finish(&self, digest: &mut [u8]);
    fn duplicate(&self) -> Box<dyn State>;
}

#[derive(Clone)]
struct Fixed<D>(D);

impl<D: Digest + Clone + Send + 'static> State for Fixed<D> {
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

impl<D: ExtendableOutput + Clone + Send + 'static> State for Extendable<D> {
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
pub struct Hash {
    base: Object,
    #[untraced]
    name: Cow<'static, str>,
    /// Zero if the caller chooses.
    digest_size: usize,
    block_size: usize,
    state: Exclusive<Box<dyn State>>,
    state_size: Charge,
}

impl Hash {
    fn unallocated(
        name: impl Into<Cow<'static, str>>,
        digest_size: usize,
        block_size: usize,
        state: Box<dyn State>,
    ) -> Self {
        let (name, state, state_size) = (name.into(), Exclusive::new(state), Charge::default());
        state_size.impose(STATE_SIZE);
        Self { base: Object::blank(), name, digest_size, block_size, state, state_size }
    }

    fn fixed<D: Digest + BlockSizeUser + Clone + Send + 'static>(name: &'static str) -> Self {
        Self::unallocated(name, <D as Digest>::output_size(), D::block_size(), Box::new(Fixed(D::new())))
    }

    fn extendable<D: ExtendableOutput + BlockSizeUser + Default + Clone + Send + 'static>(name: &'static str) -> Self {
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

fn feed(state: &mut dyn State, data: &[u8]) -> PyResult<()> {
    data.chunks(PIECE_SIZE).try_for_each(|piece| poll().map(|()| work_on(piece.len(), || state.absorb(piece))))
}

fn message(data: &Object) -> PyResult<BytesLike<'_>> {
    if data.is_a::<Str>() {
        return Err(raise!(TypeError, "Strings must be encoded before hashing"));
    }
    if data.has_buffer() { data.extract() } else { Err(raise!(TypeError, "object supporting the buffer API required")) }
}

/// A message digest under way.
#[class(name = "_sha2.Hash", flags(DISALLOW_INSTANTIATION))]
impl Hash {
    /// Takes in more data.
    #[method]
    fn update(&self, data: &Object) -> PyResult<()> {
        let data = message(data)?;
        self.state.with(|state| feed(&mut **state, &data))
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
        self.state.with(|state| {
            Bytes::build(size, |digest| {
                let state = &mut **state;
                work_on(size, move || state.finish(digest));
                Ok(())
            })
        })
    }

    /// The digest in hexadecimal.
    #[method]
    fn hexdigest(&self, #[named] length: Option<isize>) -> PyResult<Owned<Str>> {
        Str::from_units(&to_hex(self.digest(length)?.as_slice(), None, 1)?)
    }

    /// A hash that goes on from the same data.
    #[method]
    fn copy(&self) -> PyResult<Owned<Self>> {
        let state = self.state.with(|state| Ok(state.duplicate()))?;
        Self::unallocated(self.name.clone(), self.digest_size, self.block_size, state).allocate_as(self.class())
    }

    /// The algorithm's name.
    #[getter]
    fn name(&self) -> &str {
        &self.name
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

    #[slot(repr)]
    fn show(&self) -> String {
        format!("<{} {} object @ {:#x}>", self.name, self.type_name(), self.id())
    }
}

#[layout]
struct Sponge {
    base: Hash,
}

/// A digest of the SHA-3 family under way.
#[class(name = "_sha3.Sponge", base = Hash, flags(DISALLOW_INSTANTIATION))]
impl Sponge {
    /// How much of the state the data goes into.
    #[getter]
    fn _rate_bits(&self) -> usize {
        8 * self.block_size
    }

    /// How much of the state stays hidden.
    #[getter]
    fn _capacity_bits(&self) -> usize {
        1600 - self._rate_bits()
    }

    /// The bits that follow the data, and tell SHAKE from SHA-3.
    #[getter]
    fn _suffix(&self) -> &'static [u8] {
        if self.digest_size == 0 { b"\x1f" } else { b"\x06" }
    }
}

fn exec(module: &Module) -> PyResult<()> {
    module.add("_GIL_MINSIZE", SHORT)
}

macro_rules! modules {
    ($($module:ident $name:literal $class:ident { $($function:ident: $kind:ident $algorithm:ty),* })*) => {$(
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
                Hash::$kind::<$algorithm>(stringify!($function)).start($class::type_object(), data, string)
            }
        )*}
    )*
        /// Starts one of rvm's own digests that has no parameters.
        fn plain(name: &str) -> Option<Hash> {
            match name {
                $($(stringify!($function) => Some(Hash::$kind::<$algorithm>(stringify!($function))),)*)*
                _ => blake2::plain(name),
            }
        }
    };
}

modules! {
    Md5 "_md5" Hash { md5: fixed md5::Md5 }
    Sha1 "_sha1" Hash { sha1: fixed sha1::Sha1 }
    Sha2 "_sha2" Hash {
        sha224: fixed sha2::Sha224, sha256: fixed sha2::Sha256, sha384: fixed sha2::Sha384, sha512: fixed sha2::Sha512
    }
    Sha3 "_sha3" Sponge {
        sha3_224: fixed sha3::Sha3_224, sha3_256: fixed sha3::Sha3_256, sha3_384: fixed sha3::Sha3_384,
        sha3_512: fixed sha3::Sha3_512, shake_128: extendable sha3::Shake128, shake_256: extendable sha3::Shake256
    }
}
