//! `_stat`: the parts of a file's mode. `stat` defines most constants itself, and these are only faster.

use super::arguments::add_constants;
use crate::os::constants::various::STAT;
use crate::os::path::{S_IFBLK, S_IFCHR, S_IFDIR, S_IFIFO, S_IFLNK, S_IFMT, S_IFREG, S_IFSOCK};
use crate::prelude::*;

pub struct Stat;

macro_rules! with_kind_tests {
    ([$($test:ident $kind:ident $letter:literal $doc:literal;)*] $($others:tt)*) => {
        fn kind_letter(mode: u32) -> char {
            match mode & S_IFMT { $($kind => $letter,)* _ => '?' }
        }

        /// The parts of a file's mode.
        #[module(name = "_stat", exec = |module| add_constants(module, STAT))]
        impl Stat {
            $(#[doc = $doc] #[function] fn $test(mode: u32) -> bool { mode & S_IFMT == $kind })*
            $($others)*
        }
    };
}

with_kind_tests! {
    [
        S_ISREG S_IFREG '-' "Whether the mode is an ordinary file's.";
        S_ISDIR S_IFDIR 'd' "Whether the mode is a directory's.";
        S_ISLNK S_IFLNK 'l' "Whether the mode is a symbolic link's.";
        S_ISCHR S_IFCHR 'c' "Whether the mode is a character device's.";
        S_ISBLK S_IFBLK 'b' "Whether the mode is a block device's.";
        S_ISFIFO S_IFIFO 'p' "Whether the mode is a pipe's.";
        S_ISSOCK S_IFSOCK 's' "Whether the mode is a socket's.";
    ]

    /// The part of a mode that `chmod` can set.
    #[function]
    fn S_IMODE(mode: u32) -> u32 {
        mode & 0o7777
    }

    /// The part of a mode that tells the kind of file.
    #[function]
    fn S_IFMT(mode: u32) -> u32 {
        mode & S_IFMT
    }

    /// A mode as `ls -l` shows it.
    #[function]
    fn filemode(mode: u32) -> String {
        let triple = |(shift, special, letters): (u32, u32, [char; 2])| {
            let letter = |bit: u32, letter| if mode >> shift & bit != 0 { letter } else { '-' };
            let last = if mode & special != 0 { letters[(mode >> shift & 1) as usize] } else { letter(1, 'x') };
            [letter(4, 'r'), letter(2, 'w'), last]
        };
        let triples = [(6, 0o4000, ['S', 's']), (3, 0o2000, ['S', 's']), (0, 0o1000, ['T', 't'])];
        std::iter::once(kind_letter(mode)).chain(triples.into_iter().flat_map(triple)).collect()
    }
}
