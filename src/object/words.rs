//! What each of the thread-local words is for. They are the ones that every call from a host reads.

use crate::os::tls::Word;

/// The thread state that has been entered.
pub(super) const STATE: Word<0> = Word;
/// The id of the set of visitors that the thread has called last, and its visitor in that.
pub const RECENT_SET: Word<1> = Word;
pub const RECENT_VISITOR: Word<2> = Word;
/// The newest state that the thread has left in order to call another instance.
pub const SUSPENDED: Word<3> = Word;
