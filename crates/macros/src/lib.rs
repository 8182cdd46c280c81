//! rvm's macros.
