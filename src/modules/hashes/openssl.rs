//! `_hashlib`: OpenSSL's digests, and the functions that derive keys from passwords.

use std::borrow::Cow;
use std::sync::OnceLock;

use ::openssl::error::ErrorStack;
use ::openssl::md::{Md, MdRef};

use super::hmac::{self, Hmac, absorb_key};
use super::library::{self, Context};
use super::{Hash, State, feed, scrypt};
use crate::modules::foreign::work_on;
use crate::object::state;
use crate::prelude::*;
use crate::types::bytes::BytesLike;
use crate::types::dict::MappingProxy;
use crate::types::set::FrozenSet;

exception_class!(fn unsupported = "_hashlib" "UnsupportedDigestmodError" (ValueError) "There is no such digest.");

/// Python's name for an algorithm, and the library's. The first twelve have a constructor of their own.
const NAMES: [(&str, &str); 17] = [
    ("md5", "MD5"),
    ("sha1", "SHA1"),
    ("sha224", "SHA2-224"),
    ("sha256", "SHA2-256"),
    ("sha384", "SHA2-384"),
    ("sha512", "SHA2-512"),
    ("sha3_224", "SHA3-224"),
    ("sha3_256", "SHA3-256"),
    ("sha3_384", "SHA3-384"),
    ("sha3_512", "SHA3-512"),
    ("shake_128", "SHAKE-128"),
    ("shake_256", "SHAKE-256"),
    ("sha512_224", "SHA2-512/224"),
    ("sha512_256", "SHA2-512/256"),
    ("blake2s", "BLAKE2S-256"),
    ("blake2b", "BLAKE2B-512"),
    ("ripemd160", "RIPEMD-160"),
];

/// From each constructor to the name of its algorithm.
#[derive(Default)]
struct Constructors(Field<Dict>);

fn python_name(algorithm: &MdRef) -> Cow<'static, str> {
    let own = library::own_name(algorithm);
    NAMES.iter().find(|it| it.1 == own).map_or_else(|| own.to_ascii_lowercase().into(), |it| it.0.into())
}

/// A digest that has not taken anything in.
struct Fresh {
    context: Context,
    name: Cow<'static, str>,
    /// Zero if the caller chooses.
    digest_size: usize,
    block_size: usize,
}

impl Fresh {
    fn of(algorithm: &MdRef, name: Cow<'static, str>) -> Option<Self> {
        let digest_size = if library::is_extendable(algorithm) { 0 } else { algorithm.size() };
        Some(Self { context: Context::new(algorithm)?, name, digest_size, block_size: algorithm.block_size() })
    }

    fn named(name: &str) -> PyResult<Self> {
        // Fetching takes longer than digesting a short message does.
        static FETCHED: [OnceLock<Option<Md>>; NAMES.len()] = [const { OnceLock::new() }; _];
        let fetch = |name: &str| (!name.contains('\0')).then(|| Md::fetch(None, name, None).ok()).flatten();
        let fresh = match NAMES.iter().zip(&FETCHED).find(|(names, _)| names.0 == name) {
            Some((&(name, own), cell)) => {
                cell.get_or_init(|| fetch(own)).as_ref().and_then(|it| Self::of(it, name.into()))
            }
            None => fetch(name).filter(|it| it.size() > 0).and_then(|it| Self::of(&it, python_name(&it))),
        };
        fresh.ok_or_else(|| {
            ErrorStack::get();
            raise_own!(unsupported, "unsupported hash type {name}")
        })
    }

    /// From a name or a constructor.
    fn for_hmac(digest: &Object) -> PyResult<Self> {
        let by_constructor = || state::<Constructors>().0.get().map_or(Ok(None), |names| names.get(digest));
        let name = if digest.is_a::<Str>() { Some(digest.retain()) } else { by_constructor()? };
        match name {
            Some(name) => Self::named(name.extract()?)?.of_fixed_size(),
            None => digest.repr().and_then(|digest| Err(raise_own!(unsupported, "Unsupported digestmod {digest}"))),
        }
    }

    fn of_fixed_size(self) -> PyResult<Self> {
        match self.digest_size {
            1..=hmac::LONGEST => Ok(self),
            _ => Err(raise!(ValueError, "{} has no size of its own, and cannot be keyed", self.name)),
        }
    }

    fn into_hash(self) -> Hash {
        Hash::unallocated(self.name, self.digest_size, self.block_size, Box::new(self.context))
    }

    fn start(self, data: Option<&Object>, string: Option<&Object>) -> PyResult<Owned<Hash>> {
        let class = if self.digest_size == 0 { Extendable::type_object() } else { Fixed::type_object() };
        self.into_hash().start(class, data, string)
    }
}

/// PBKDF2 of RFC 8018. The library's own cannot be interrupted, however many rounds it is asked for.
fn stretch(fresh: Fresh, password: &[u8], salt: &[u8], rounds: usize, key: &mut [u8]) -> PyResult<()> {
    const ROUNDS_BETWEEN_POLLS: usize = 1 << 11;
    let (size, mut inner) = (fresh.digest_size, fresh.context);
    let (mut outer, mut scratch) = (inner.clone(), inner.clone());
    absorb_key([&mut inner, &mut outer], password, size, fresh.block_size)?;
    let mut salted = inner.clone();
    feed(&mut salted, salt)?;
    for (number, block) in (1u32..).zip(key.chunks_mut(size)) {
        let link = &mut [0; hmac::LONGEST][..size];
        for first in (0..rounds).step_by(ROUNDS_BETWEEN_POLLS) {
            let batch = first..rounds.min(first + ROUNDS_BETWEEN_POLLS);
            poll()?;
            work_on(batch.len() * fresh.block_size, || {
                for round in batch {
                    let number = number.to_be_bytes();
                    scratch.clone_from(if round == 0 { &salted } else { &inner });
                    scratch.absorb(if round == 0 { &number } else { link });
                    scratch.end(link);
                    scratch.clone_from(&outer);
                    scratch.absorb(link);
                    scratch.end(link);
                    block.iter_mut().zip(&*link).for_each(|(byte, mask)| *byte ^= mask);
                }
            });
        }
    }
    Ok(())
}

/// A count from 1 up to the most that an `int` of C holds.
fn positive(number: i64, what: &str) -> PyResult<usize> {
    match number {
        ..=0 => Err(raise!(ValueError, "{what} must be greater than 0.")),
        0x8000_0000.. => Err(raise!(OverflowError, "{what} is too great.")),
        _ => Ok(number as usize),
    }
}

#[layout]
struct Fixed {
    base: Hash,
}

/// One of OpenSSL's digests under way.
#[class(name = "_hashlib.HASH", base = Hash, flags(DISALLOW_INSTANTIATION))]
impl Fixed {}

#[layout]
struct Extendable {
    base: Fixed,
}

/// One of OpenSSL's digests under way, whose length the caller chooses.
#[class(name = "_hashlib.HASHXOF", base = Fixed, flags(DISALLOW_INSTANTIATION))]
impl Extendable {}

#[layout]
struct Keyed {
    base: Hmac,
}

/// A code that authenticates a message with one of OpenSSL's digests, under way.
#[class(name = "_hashlib.HMAC", base = Hmac, flags(DISALLOW_INSTANTIATION))]
impl Keyed {}

fn exec(module: &Module) -> PyResult<()> {
    openssl_sys::init();
    module.add_class::<Fixed>()?;
    module.add_class::<Extendable>()?;
    module.add_class::<Keyed>()?;
    module.add("UnsupportedDigestmodError", unsupported())?;
    let mut names = Vec::new();
    // Those without a number are parts of other algorithms.
    library::for_each_algorithm(&mut |it| names.extend((it.type_().as_raw() != 0).then(|| python_name(it))));
    module.add("openssl_md_meth_names", FrozenSet::of_items(&*List::collect(names.iter().map(|name| &**name))?))?;
    let constructors = Dict::new()?;
    for (name, _) in &NAMES[..12] {
        constructors.set(&*module.get_attr(&*Str::format(format_args!("openssl_{name}"))?)?, &*name.into_py()?)?;
    }
    module.add("_constructors", MappingProxy::new(&constructors))?;
    state::<Constructors>().0.set(constructors);
    super::exec(module)
}

pub struct HashLib;

macro_rules! constructors {
    ($($function:ident)*) => {
        #[methods(CONSTRUCTORS)]
        impl HashLib {$(
            /// Starts the digest that the function is named for, with some data if any is given.
            #[function]
            fn $function(
                #[named] data: Option<&Object>,
                #[keyword] #[default(true)] #[name("usedforsecurity")] _for_security: bool,
                string: Option<&Object>,
            ) -> PyResult<Owned<Hash>> {
                Fresh::named(&stringify!($function)["openssl_".len()..])?.start(data, string)
            }
        )*}
    };
}

constructors! {
    openssl_md5 openssl_sha1 openssl_sha224 openssl_sha256 openssl_sha384 openssl_sha512
    openssl_sha3_224 openssl_sha3_256 openssl_sha3_384 openssl_sha3_512 openssl_shake_128 openssl_shake_256
}

/// OpenSSL's digests for `hashlib` and `hmac`.
#[module(name = "_hashlib", exec = exec, include(CONSTRUCTORS))]
impl HashLib {
    /// Starts the digest with this name, with some data if any is given.
    #[function]
    fn new(
        #[named] name: &str,
        data: Option<&Object>,
        #[keyword]
        #[default(true)]
        #[name("usedforsecurity")]
        _for_security: bool,
        string: Option<&Object>,
    ) -> PyResult<Owned<Hash>> {
        Fresh::named(name)?.start(data, string)
    }

    /// Starts a code with a key, and the name or the constructor of a digest.
    #[function]
    fn hmac_new(
        #[named] key: BytesLike<'_>,
        #[default(None)] msg: Option<&Object>,
        digestmod: Option<&Object>,
    ) -> PyResult<Owned<Hash>> {
        let fresh = Fresh::for_hmac(digestmod.ok_or_else(hmac::missing_digest)?)?;
        fresh.into_hash().keyed(&key, msg)?.allocate_as(Keyed::type_object())
    }

    /// The code for a whole message.
    #[function]
    fn hmac_digest(#[named] key: BytesLike<'_>, msg: &Object, digest: &Object) -> PyResult<Owned<Bytes>> {
        Fresh::for_hmac(digest)?.into_hash().keyed(&key, Some(msg))?.digest(None)
    }

    /// Derives a key from a password with PBKDF2. It is as long as a digest unless `dklen` says otherwise.
    #[function]
    fn pbkdf2_hmac(
        #[named] hash_name: &str,
        password: BytesLike<'_>,
        salt: BytesLike<'_>,
        iterations: i64,
        #[default(None)] dklen: Option<i64>,
    ) -> PyResult<Owned<Bytes>> {
        let (fresh, rounds) = (Fresh::named(hash_name)?.of_fixed_size()?, positive(iterations, "iteration value")?);
        let length = dklen.map_or(Ok(fresh.digest_size), |length| positive(length, "key length"))?;
        Bytes::build(length, |key| stretch(fresh, &password, &salt, rounds, key))
    }

    /// Derives a key from a password with scrypt, which takes about 128 * n * r bytes of memory.
    #[function]
    fn scrypt(
        #[named] password: BytesLike<'_>,
        #[keyword] salt: BytesLike<'_>,
        n: u64,
        r: u64,
        p: u64,
        #[default(0)] maxmem: i64,
        #[default(64)] dklen: i64,
    ) -> PyResult<Owned<Bytes>> {
        const MOST: i64 = i32::MAX as i64;
        const DEFAULT_MEMORY: u64 = 32 << 20;
        if n < 2 || !n.is_power_of_two() {
            return Err(raise!(ValueError, "n must be a power of 2."));
        }
        if !(0..=MOST).contains(&maxmem) {
            return Err(raise!(ValueError, "maxmem must be positive and smaller than {MOST}"));
        }
        if !(1..=MOST).contains(&dklen) {
            return Err(raise!(ValueError, "dklen must be greater than 0 and smaller than {MOST}"));
        }
        let allowed = if maxmem == 0 { DEFAULT_MEMORY } else { maxmem as u64 };
        if !library::allows_scrypt(n, r, p, allowed) {
            return Err(
                match ErrorStack::get().errors().last().and_then(|error| error.library().zip(error.reason())) {
                    Some((library, reason)) => raise!(ValueError, "[{library}] {reason}"),
                    None => raise!(ValueError, "Invalid parameter combination for n, r, p, maxmem."),
                },
            );
        }
        let [n, r, p] = [n, r, p].map(|it| it as usize);
        let derive = |salt: &[u8], key: &mut [u8]| stretch(Fresh::named("sha256")?, &password, salt, 1, key);
        let mut lanes = HeapVec::filled(p * r * scrypt::LANE_UNIT, 0)?;
        derive(&salt, &mut lanes)?;
        scrypt::mix_lanes(&mut lanes, n, r)?;
        Bytes::build(dklen as usize, |key| derive(&lanes, key))
    }

    /// a == b for secrets, as bytes or ASCII text. How long it takes tells nothing but their lengths.
    #[function]
    fn compare_digest(a: &Object, b: &Object) -> PyResult<bool> {
        crate::modules::operator::Operator::_compare_digest(a, b)
    }

    /// 1 if OpenSSL offers only the algorithms that FIPS approves, or else 0.
    #[function]
    fn get_fips_mode() -> i32 {
        library::is_restricted_to_fips().into()
    }
}
