//! rvm's bytecode.
