//! Constants: telling them apart, and computing with them at compile time.

mod fold;
mod numbers;

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use num_bigint::BigInt;
use num_traits::{FromPrimitive, Zero};
use rvm_bytecode::{Code, Constant};

pub use fold::{Unary, binary, unary};

use crate::ast;

pub fn from_tree(value: &ast::Constant) -> Constant {
    match value {
        ast::Constant::None => Constant::None,
        ast::Constant::Ellipsis => Constant::Ellipsis,
        ast::Constant::Bool(value) => Constant::Bool(*value),
        ast::Constant::Int(value) => Constant::int(value.clone()),
        ast::Constant::Float(value) => Constant::Float(*value),
        ast::Constant::Complex { real, imag } => Constant::Complex(*real, *imag),
        ast::Constant::Str(text) => Constant::Str(text.as_bytes().into()),
        ast::Constant::Bytes(bytes) => Constant::Bytes(bytes.as_slice().into()),
        ast::Constant::Tuple(items) => Constant::tuple(items.iter().map(from_tree)),
        ast::Constant::FrozenSet(items) => frozen_set(items.iter().map(from_tree)),
    }
}

/// Of members that are equal, the first is kept.
pub fn frozen_set(members: impl IntoIterator<Item = Constant>) -> Constant {
    let mut seen = HashSet::default();
    Constant::FrozenSet(members.into_iter().filter(|member| seen.insert(Key::by_value(member))).collect())
}

pub fn is_true(value: &Constant) -> bool {
    match value {
        Constant::None => false,
        Constant::Bool(value) => *value,
        Constant::Int(value) => !value.is_zero(),
        Constant::Float(value) => *value != 0.0,
        Constant::Complex(real, imaginary) => *real != 0.0 || *imaginary != 0.0,
        Constant::Str(bytes) | Constant::Bytes(bytes) => !bytes.is_empty(),
        Constant::Tuple(items) | Constant::FrozenSet(items) => !items.is_empty(),
        Constant::Ellipsis | Constant::Slice(_) | Constant::Code(_) => true,
    }
}

/// The constants of one code object, each only once.
#[derive(Default)]
pub struct Pool {
    values: IndexSet<Key, RandomState>,
    /// The bytes that have been added since the host was last asked.
    unreserved: usize,
}

impl Pool {
    pub fn add(&mut self, value: Constant) -> u32 {
        let size = match &value {
            Constant::Str(bytes) | Constant::Bytes(bytes) => bytes.len(),
            Constant::Tuple(items) | Constant::FrozenSet(items) => size_of_val(&**items),
            Constant::Int(number) => number.bits() as usize / 8,
            _ => 0,
        };
        let (index, is_new) = self.values.insert_full(Key(value));
        self.unreserved += if is_new { size } else { 0 };
        index as u32
    }

    /// Asks the host for the memory of new constants. Folding can make far more of them than the source shows.
    pub fn settle(&mut self, host: &dyn crate::Host) -> crate::Result<()> {
        if self.unreserved == 0 { Ok(()) } else { host.reserve(std::mem::take(&mut self.unreserved)) }
    }

    pub fn get(&self, index: u32) -> &Constant {
        &self.values[index as usize].0
    }

    pub fn into_vec(self) -> Vec<Constant> {
        self.values.into_iter().map(|key| key.0).collect()
    }
}

/// Equal to another when one can stand for the other: `1`, `1.0` and `True` differ, and so do `0.0` and `-0.0`.
pub struct Key(pub Constant);

impl Key {
    /// A key that is the same for values which Python finds equal.
    pub fn by_value(value: &Constant) -> Key {
        Key(match value {
            Constant::Bool(value) => Constant::int(u8::from(*value)),
            Constant::Float(real) | Constant::Complex(real, 0.0) => {
                BigInt::from_f64(*real).filter(|_| real.fract() == 0.0).map_or(Constant::Float(*real), Constant::int)
            }
            Constant::Complex(real, imaginary) => Constant::Complex(real + 0.0, *imaginary),
            Constant::Tuple(items) => Constant::tuple(items.iter().map(|item| Key::by_value(item).0)),
            other => other.clone(),
        })
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Key) -> bool {
        same(&self.0, &other.0)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        hash(&self.0, state);
    }
}

fn same(left: &Constant, right: &Constant) -> bool {
    let same_float = |left: f64, right: f64| left == right && left.to_bits() == right.to_bits();
    match (left, right) {
        (Constant::None, Constant::None) | (Constant::Ellipsis, Constant::Ellipsis) => true,
        (Constant::Bool(left), Constant::Bool(right)) => left == right,
        (Constant::Int(left), Constant::Int(right)) => left == right,
        (Constant::Float(left), Constant::Float(right)) => same_float(*left, *right),
        (Constant::Complex(a, b), Constant::Complex(c, d)) => same_float(*a, *c) && same_float(*b, *d),
        (Constant::Str(left), Constant::Str(right)) | (Constant::Bytes(left), Constant::Bytes(right)) => left == right,
        (Constant::Tuple(left), Constant::Tuple(right)) => all_same(left, right),
        (Constant::Slice(left), Constant::Slice(right)) => all_same(&**left, &**right),
        (Constant::FrozenSet(left), Constant::FrozenSet(right)) => {
            let keys = |members: &Rc<[Constant]>| members.iter().cloned().map(Key).collect::<HashSet<_>>();
            keys(left) == keys(right)
        }
        (Constant::Code(left), Constant::Code(right)) => same_code(left, right),
        _ => false,
    }
}

fn all_same(left: &[Constant], right: &[Constant]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same(left, right))
}

/// Code is compiled twice when it stands in a `finally` block, for one.
fn same_code(left: &Code, right: &Code) -> bool {
    let numbers = |code: &Code| {
        (code.flags, code.first_line, code.argument_count, code.positional_only_count, code.keyword_only_count)
    };
    numbers(left) == numbers(right)
        && (&left.name, &left.names, &left.local_names) == (&right.name, &right.names, &right.local_names)
        && (&left.line_table, &left.exception_table) == (&right.line_table, &right.exception_table)
        && left.units == right.units
        && all_same(&left.constants, &right.constants)
}

fn hash(value: &Constant, state: &mut impl Hasher) {
    match value {
        Constant::None | Constant::Ellipsis => {}
        Constant::Bool(value) => value.hash(state),
        Constant::Int(value) => value.hash(state),
        Constant::Float(value) => value.to_bits().hash(state),
        Constant::Complex(real, imaginary) => (real.to_bits(), imaginary.to_bits()).hash(state),
        Constant::Str(bytes) | Constant::Bytes(bytes) => bytes.hash(state),
        Constant::Tuple(items) => items.iter().for_each(|item| hash(item, state)),
        Constant::Slice(parts) => parts.iter().for_each(|part| hash(part, state)),
        Constant::FrozenSet(members) => {
            let alone = |member| {
                let mut state = std::hash::DefaultHasher::new();
                hash(member, &mut state);
                state.finish()
            };
            members.iter().map(alone).fold(0, u64::wrapping_add).hash(state);
        }
        Constant::Code(code) => (code.first_line, &code.line_table).hash(state),
    }
    std::mem::discriminant(value).hash(state);
}
