//! The part of `intrcheck.h` for C code that forks.

use super::errors::without_raising;
use super::prelude::*;
use crate::object::instance;
use crate::runtime::fork;

#[export]
fn PyOS_BeforeFork() {
    without_raising("PyOS_BeforeFork", fork::prepare);
}

#[export]
fn PyOS_AfterFork_Parent() {
    without_raising("PyOS_AfterFork_Parent", || fork::resume(false));
}

#[export]
fn PyOS_AfterFork_Child() {
    instance().lock.across_fork(|| (), |()| true);
    without_raising("PyOS_AfterFork_Child", || fork::resume(true));
}

#[export]
fn PyOS_AfterFork() {
    PyOS_AfterFork_Child();
}
