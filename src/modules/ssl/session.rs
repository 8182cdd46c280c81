//! `SSLSession`: what a client keeps of a connection in order to resume it.

use super::context::Context;
use super::library::*;
use crate::prelude::*;

#[layout]
pub struct Session {
    base: Object,
    pub inner: Handle<SslSession>,
    pub context: Owned<Context>,
}

/// The secrets of a connection, with which another can skip most of the handshake.
#[class(name = "_ssl.SSLSession", flags(DISALLOW_INSTANTIATION))]
impl Session {
    pub fn new(inner: Handle<SslSession>, context: Owned<Context>) -> PyResult<Owned<Self>> {
        Self { base: Object::blank(), inner, context }.allocate()
    }

    /// The bytes that name the session.
    #[getter(name = "id")]
    fn identity(&self) -> &[u8] {
        self.inner.id()
    }

    /// When the session was made, in seconds since the epoch.
    #[getter]
    fn time(&self) -> i64 {
        SSL_SESSION_get_time(&self.inner)
    }

    /// For how many seconds the session can be resumed.
    #[getter]
    fn timeout(&self) -> i64 {
        SSL_SESSION_get_timeout(&self.inner)
    }

    /// Whether the server has sent a ticket.
    #[getter]
    fn has_ticket(&self) -> bool {
        SSL_SESSION_has_ticket(&self.inner) != 0
    }

    /// For how many seconds the server expects the ticket to be good.
    #[getter]
    fn ticket_lifetime_hint(&self) -> u64 {
        SSL_SESSION_get_ticket_lifetime_hint(&self.inner)
    }

    #[slot(compare)]
    fn relate(&self, other: &Object, op: CompareOp) -> PyResult<Owned> {
        or_not_implemented(
            other.downcast::<Self>().and_then(|other| op.of_equality(self.identity() == other.identity())),
        )
    }
}
