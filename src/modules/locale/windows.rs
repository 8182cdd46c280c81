//! What `_locale` has only on Windows.

use super::Locale;
use crate::modules::arguments::Decoded;
use crate::os::locale;
use crate::prelude::*;

#[methods(FUNCTIONS)]
impl Locale {
    /// The user's language and country, or None, and the system's encoding.
    #[function]
    fn _getdefaultlocale() -> (Option<Decoded<Vec<u8>>>, String) {
        (locale::of_user().map(Decoded), locale::encoding())
    }
}
