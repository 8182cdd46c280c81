//! BLAKE2, whose constructors are classes and take the parameters of keyed and tree hashing.

use std::ops::RangeInclusive;

use super::{Hash, State};
use crate::modules::arguments::non_negative;
use crate::object::Buffer;
use crate::prelude::*;

fn at_most<'a>(bytes: Option<&'a [u8]>, most: usize, what: &str) -> PyResult<&'a [u8]> {
    let bytes = Some(bytes.unwrap_or_default()).filter(|bytes| bytes.len() <= most);
    bytes.ok_or_else(|| raise!(ValueError, "maximum {what} length is {most} bytes"))
}

fn between(number: isize, range: RangeInclusive<usize>, what: &str) -> PyResult<usize> {
    let number = usize::try_from(number).ok().filter(|number| range.contains(number));
    number.ok_or_else(|| raise!(ValueError, "{what} must be between {} and {}", range.start(), range.end()))
}

fn of_bits(number: Option<&Object>, bits: u32, what: &str) -> PyResult<u64> {
    let Some(number) = number.map(non_negative).transpose()? else { return Ok(0) };
    let number = number.to_i128().filter(|number| number >> bits == 0);
    number.map(|number| number as u64).ok_or_else(|| raise!(OverflowError, "{what} is too large"))
}

macro_rules! variant {
    ($class:ident $qualified:literal $name:literal $library:ident $offset_bits:literal) => {
        impl State for $library::State {
            fn absorb(&mut self, data: &[u8]) {
                self.update(data);
            }

            fn finish(&self, digest: &mut [u8]) {
                digest.copy_from_slice(self.finalize().as_bytes());
            }

            fn duplicate(&self) -> Box<dyn State> {
                Box::new(self.clone())
            }
        }

        #[layout]
        struct $class {
            base: Hash,
        }

        impl $class {
            const LIMITS: [(&str, usize); 4] = [
                ("SALT_SIZE", $library::SALTBYTES),
                ("PERSON_SIZE", $library::PERSONALBYTES),
                ("MAX_KEY_SIZE", $library::KEYBYTES),
                ("MAX_DIGEST_SIZE", $library::OUTBYTES),
            ];
        }

        /// A BLAKE2 digest under way.
        #[class(name = $qualified, base = Hash, setup = |class| declare_limits(class, $class::LIMITS))]
        impl $class {
            #[slot]
            #[allow(clippy::too_many_arguments)]
            fn new(
                class: &Type,
                #[named] data: Option<&Object>,
                #[keyword] digest_size: Option<isize>,
                key: Option<Buffer>,
                salt: Option<Buffer>,
                person: Option<Buffer>,
                #[default(1)] fanout: isize,
                #[default(1)] depth: isize,
                leaf_size: Option<&Object>,
                node_offset: Option<&Object>,
                #[default(0)] node_depth: isize,
                #[default(0)] inner_size: isize,
                #[default(false)] last_node: bool,
                #[default(true)]
                #[name("usedforsecurity")]
                _for_security: bool,
                string: Option<&Object>,
            ) -> PyResult<Owned<Hash>> {
                use $library::{BLOCKBYTES, KEYBYTES, OUTBYTES, PERSONALBYTES, Params, SALTBYTES};
                let size = digest_size.map_or(Ok(OUTBYTES), |size| between(size, 1..=OUTBYTES, "digest_size"))?;
                let state = Params::new()
                    .hash_length(size)
                    .salt(at_most(salt.as_deref(), SALTBYTES, "salt")?)
                    .personal(at_most(person.as_deref(), PERSONALBYTES, "person")?)
                    .fanout(between(fanout, 0..=255, "fanout")? as u8)
                    .max_depth(between(depth, 1..=255, "depth")? as u8)
                    .max_leaf_length(of_bits(leaf_size, 32, "leaf_size")? as u32)
                    .node_offset(of_bits(node_offset, $offset_bits, "node_offset")?)
                    .node_depth(between(node_depth, 0..=255, "node_depth")? as u8)
                    .inner_hash_length(between(inner_size, 0..=OUTBYTES, "inner_size")?)
                    .key(at_most(key.as_deref(), KEYBYTES, "key")?)
                    .last_node(last_node)
                    .to_state();
                Hash::unallocated($name, size, BLOCKBYTES, Box::new(state)).start(class, data, string)
            }
        }
    };
}

variant!(Blake2b "_blake2.blake2b" "blake2b" blake2b_simd 64);
variant!(Blake2s "_blake2.blake2s" "blake2s" blake2s_simd 48);

/// Starts either variant with its default parameters.
pub(super) fn plain(name: &str) -> Option<Hash> {
    macro_rules! start {
        ($name:literal $library:ident) => {
            Some(Hash::unallocated($name, $library::OUTBYTES, $library::BLOCKBYTES, Box::new($library::State::new())))
        };
    }
    match name {
        "blake2b" => start!("blake2b" blake2b_simd),
        "blake2s" => start!("blake2s" blake2s_simd),
        _ => None,
    }
}

fn declare_limits(class: &Type, limits: [(&str, usize); 4]) -> PyResult<()> {
    limits.into_iter().try_for_each(|(name, size)| class.attributes().set_str(name, size))
}

pub struct Blake2;

fn exec(module: &Module) -> PyResult<()> {
    module.add_class::<Blake2b>()?;
    module.add_class::<Blake2s>()?;
    for (prefix, limits) in [("BLAKE2B", Blake2b::LIMITS), ("BLAKE2S", Blake2s::LIMITS)] {
        limits.into_iter().try_for_each(|(name, size)| module.add(&format!("{prefix}_{name}"), size))?;
    }
    super::exec(module)
}

/// The BLAKE2 digests for `hashlib`.
#[module(name = "_blake2", exec = exec)]
impl Blake2 {}
