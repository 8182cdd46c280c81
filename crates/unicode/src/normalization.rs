//! The four normal forms.

use crate::Database;
use unicode_normalization::{IsNormalized, UnicodeNormalization};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
}

impl Form {
    fn apply<'a>(self, text: impl Iterator<Item = char> + 'a) -> Box<dyn Iterator<Item = char> + 'a> {
        match self {
            Self::Nfc => Box::new(text.nfc()),
            Self::Nfd => Box::new(text.nfd()),
            Self::Nfkc => Box::new(text.nfkc()),
            Self::Nfkd => Box::new(text.nfkd()),
        }
    }

    /// Whether the text is in this form, if that can be told without normalizing it.
    pub fn quick_check(self, text: impl Iterator<Item = u32>) -> Option<bool> {
        // Like a surrogate, the replacement character takes no part in normalization.
        let text = text.map(|code| char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
        let answer = match self {
            Self::Nfc => unicode_normalization::is_nfc_quick(text),
            Self::Nfd => unicode_normalization::is_nfd_quick(text),
            Self::Nfkc => unicode_normalization::is_nfkc_quick(text),
            Self::Nfkd => unicode_normalization::is_nfkd_quick(text),
        };
        (answer != IsNormalized::Maybe).then_some(answer == IsNormalized::Yes)
    }
}

/// The normal form of a Rust string.
pub fn normalize(form: Form, text: &str) -> String {
    form.apply(text.chars()).collect()
}

impl Database {
    /// Hands `emit` the normal form of `text`, a character at a time, until it fails.
    pub fn normalize<E>(
        self,
        form: Form,
        mut text: impl Iterator<Item = u32>,
        mut emit: impl FnMut(u32) -> Result<(), E>,
    ) -> Result<(), E> {
        loop {
            // Nothing combines across a surrogate, or across a character that this version doesn't know.
            let mut barrier = None;
            let run = text.by_ref().map_while(|code| {
                let character = char::from_u32(self.uncorrected(code)).filter(|_| !self.predates(code));
                barrier = character.is_none().then_some(code);
                character
            });
            form.apply(run.fuse()).try_for_each(|character| emit(character.into()))?;
            let Some(code) = barrier else { return Ok(()) };
            emit(code)?;
        }
    }
}
