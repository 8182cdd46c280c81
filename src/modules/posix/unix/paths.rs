//! The parts of `posixpath` that run often enough to be worth having natively.

use super::Posix;
use crate::modules::arguments::path_object;
use crate::prelude::*;
use crate::types::str::Unit;

/// How many of the slashes at the start are the root. POSIX lets exactly two mean something of their own.
fn root_length<U: Unit>(path: &[U]) -> usize {
    match path.iter().take(3).take_while(|unit| unit.code() == '/'.into()).count() {
        3 => 1,
        count => count,
    }
}

fn normalize<U: Unit>(path: &[U]) -> PyResult<HeapVec<U>> {
    let ([slash, dot], root) = (['/', '.'].map(|code| U::of(code.into())), root_length(path));
    let mut normal = HeapVec::with_capacity(path.len() + 1)?;
    normal.extend_from_slice(&path[..root])?;
    // Where the names begin that `..` can take back: after the root, and after any `..` that had to stay.
    let mut floor = root;
    for name in path.split(|&unit| unit == slash).filter(|name| !name.is_empty() && **name != [dot]) {
        let goes_up = *name == [dot, dot];
        if goes_up && normal.len() > floor {
            let end = normal[floor..].iter().rposition(|&unit| unit == slash);
            normal.truncate(floor + end.unwrap_or(0));
        } else if !goes_up || root == 0 {
            normal.extend((normal.len() > root).then_some(slash))?;
            normal.extend_from_slice(name)?;
            floor = if goes_up { normal.len() } else { floor };
        }
    }
    normal.extend(normal.is_empty().then_some(dot))?;
    Ok(normal)
}

#[methods(FUNCTIONS)]
impl Posix {
    /// A path without doubled slashes, `.`, and names that `..` takes back.
    #[function]
    fn _path_normpath(#[named] path: &Object) -> PyResult<Owned> {
        let path = path_object(path, "_path_normpath", "path")?;
        match path.downcast::<Str>() {
            Some(text) => with_units!(text, |units| Str::from_units(&normalize(units)?).into_py()),
            None => normalize(path.extract::<&Bytes>()?.as_slice()).into_py(),
        }
    }

    /// A path's drive, which is empty, its root, and the rest.
    #[function]
    fn _path_splitroot_ex(#[named] p: &Object) -> PyResult<Owned> {
        let path = path_object(p, "_path_splitroot_ex", "path")?;
        if let Some(text) = path.downcast::<Str>() {
            let root = with_units!(text, |units| root_length(units));
            return (Str::empty(), text.substring(0..root), text.substring(root..text.len())).into_py();
        }
        let bytes = path.extract::<&Bytes>()?.as_slice();
        let (root, rest) = bytes.split_at(root_length(bytes));
        (Bytes::empty(), root, rest).into_py()
    }
}
