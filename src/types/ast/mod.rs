//! The classes of the `ast` module, and conversions between their instances and the compiler's trees.

mod classes;
mod forms;
mod node;
mod parts;

use rvm_compiler::Mode;
use rvm_compiler::ast::Mod;

pub use classes::Classes;
use forms::Form;
pub use node::Node;
use parts::{Intake, Part};

use crate::heap::Charge;
use crate::prelude::*;

pub fn is_node(object: &Object) -> bool {
    object.is_a::<Node>()
}

pub fn to_object(tree: &Mod) -> PyResult<Owned> {
    tree.to_object(&*Classes::get()?)
}

/// Reads a tree whose root must suit the mode. The result is well typed, but has still to be validated.
pub fn from_object(object: &Object, mode: Mode, memory: &Charge) -> PyResult<Mod> {
    let classes = Classes::get()?;
    let root = match mode {
        Mode::Exec => Form::Module,
        Mode::Eval => Form::Expression,
        Mode::Single => Form::Interactive,
        Mode::FuncType => Form::FunctionType,
    };
    if !object.has_type(classes.of(root)) {
        return Err(raise!(
            TypeError,
            "expected {} node, got {}",
            root.description().name,
            object.class().short_name()
        ));
    }
    Mod::from_object(object, &Intake { classes: &classes, memory })
}
