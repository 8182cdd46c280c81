//! `pyexpat` and `_elementtree`, over the parser in `rvm_xml`.

mod builder;
mod element;
mod events;
pub mod expat;
mod parser;
mod search;
mod session;
pub mod tree;
mod tree_parser;
