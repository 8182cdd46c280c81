//! `_hmac`, and the construction of RFC 2104 over any digest.

use super::{Hash, State, feed, message};
use crate::prelude::*;
use crate::types::bytes::BytesLike;

exception_class!(fn unknown_hash = "_hmac" "UnknownHashError" (ValueError) "There is no such digest.");

/// The size of the longest digest that has a size of its own.
pub const LONGEST: usize = 64;

/// Gives two fresh states of one algorithm the key, which makes them the inner and the outer digest.
pub(super) fn absorb_key(
    states: [&mut dyn State; 2],
    key: &[u8],
    digest_size: usize,
    block_size: usize,
) -> PyResult<()> {
    let mut block = vec![0; block_size.max(digest_size)];
    if key.len() > block_size {
        let mut shortener = states[0].duplicate();
        feed(&mut *shortener, key)?;
        shortener.finish(&mut block[..digest_size]);
    } else {
        block[..key.len()].copy_from_slice(key);
    }
    for (state, pad) in states.into_iter().zip([0x36, 0x36 ^ 0x5C]) {
        block.iter_mut().for_each(|byte| *byte ^= pad);
        state.absorb(&block);
    }
    Ok(())
}

struct Keyed {
    inner: Box<dyn State>,
    outer: Box<dyn State>,
}

impl State for Keyed {
    fn absorb(&mut self, data: &[u8]) {
        self.inner.absorb(data);
    }

    fn finish(&self, digest: &mut [u8]) {
        let mut outer = self.outer.duplicate();
        self.inner.finish(digest);
        outer.absorb(digest);
        outer.finish(digest);
    }

    fn duplicate(&self) -> Box<dyn State> {
        Box::new(Self { inner: self.inner.duplicate(), outer: self.outer.duplicate() })
    }
}

impl Hash {
    /// Turns a fresh digest into the HMAC over its algorithm, of the data if there is any.
    pub(super) fn keyed(self, key: &[u8], data: Option<&Object>) -> PyResult<Self> {
        let mut inner = self.state.into_inner();
        let mut outer = inner.duplicate();
        absorb_key([&mut *inner, &mut *outer], key, self.digest_size, self.block_size)?;
        data.map_or(Ok(()), |data| feed(&mut *inner, &message(data)?))?;
        let (name, state) = (format!("hmac-{}", self.name), Box::new(Keyed { inner, outer }));
        Ok(Self::unallocated(name, self.digest_size, self.block_size, state))
    }
}

#[layout]
pub struct Hmac {
    base: Hash,
}

/// A code that authenticates a message, under way.
#[class(name = "_hmac.HMAC", base = Hash, flags(DISALLOW_INSTANTIATION))]
impl Hmac {
    /// Takes in more of the message.
    #[method(name = "update")]
    fn go_on(&self, #[named] msg: &Object) -> PyResult<()> {
        self.update(msg)
    }

    #[slot(repr)]
    fn describe(&self) -> String {
        format!("<{} HMAC object @ {:#x}>", self.name.trim_start_matches("hmac-"), self.id())
    }
}

pub fn missing_digest() -> Raised {
    raise!(TypeError, "Missing required parameter 'digestmod'.")
}

/// Starts the digest with this name, in `hashlib`'s spelling or OpenSSL's.
fn find(name: &Object) -> PyResult<Hash> {
    let spelling = name.downcast().and_then(Str::as_ascii).unwrap_or_default().to_ascii_lowercase();
    let spelling = spelling.replace("sha2-", "sha").replace("sha-", "sha").replace('-', "_");
    match super::plain(spelling.strip_suffix("256").filter(|it| *it == "blake2s").unwrap_or(&spelling)) {
        Some(hash) if hash.digest_size > 0 => Ok(hash),
        _ => name.repr().and_then(|name| Err(raise_own!(unknown_hash, "unsupported hash type: {name}"))),
    }
}

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Hmac>()?;
    module.add("UnknownHashError", unknown_hash())?;
    super::exec(module)
}

pub struct Hmacs;

macro_rules! hmacs {
    ($($function:ident $name:literal)*) => {
        /// HMAC over rvm's own digests.
        #[module(name = "_hmac", exec = exec)]
        impl Hmacs {
            /// Starts a code with a key and the name of a digest.
            #[function]
            fn new(
                #[named] key: &Object,
                #[default(None)] msg: Option<&Object>,
                digestmod: Option<&Object>,
            ) -> PyResult<Owned<Hash>> {
                find(digestmod.ok_or_else(missing_digest)?)?.keyed(&message(key)?, msg)?.allocate_as(Hmac::type_object())
            }

            /// The code for a whole message.
            #[function]
            fn compute_digest(#[named] key: BytesLike<'_>, msg: &Object, digest: &Object) -> PyResult<Owned<Bytes>> {
                find(digest)?.keyed(&key, Some(msg))?.digest(None)
            }

            $(
                /// The code for a whole message, with the digest that the function is named for.
                #[function]
                fn $function(key: BytesLike<'_>, msg: &Object) -> PyResult<Owned<Bytes>> {
                    Self::compute_digest(key, msg, name!($name))
                }
            )*
        }
    };
}

hmacs! {
    compute_md5 "md5" compute_sha1 "sha1"
    compute_sha224 "sha224" compute_sha256 "sha256" compute_sha384 "sha384" compute_sha512 "sha512"
    compute_sha3_224 "sha3_224" compute_sha3_256 "sha3_256" compute_sha3_384 "sha3_384" compute_sha3_512 "sha3_512"
    compute_blake2s_32 "blake2s" compute_blake2b_32 "blake2b"
}
