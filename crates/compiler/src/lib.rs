//! rvm's compiler.
