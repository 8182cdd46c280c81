//! `_SSLSocket`: one end of a TLS connection.

use std::cell::Cell;
use std::ffi::CString;

use openssl_sys as sys;

use super::certificate::{self, Certificate};
use super::context::Context;
use super::error::{self, Code, Kind};
use super::library::*;
use super::protocol;
use super::session::Session;
use super::transport::Transport;
use crate::modules::foreign::{Charge, Exclusive};
use crate::modules::socket::Socket;
use crate::object::{WritableBuffer, allow_threads, no_memory};
use crate::os::Errno;
use crate::os::clock::Deadline;
use crate::prelude::*;
use crate::runtime::blocking::{self, Direction};
use crate::types::bytes::BytesLike;
use crate::types::codecs;
use crate::types::weakref::Reference;

/// About what the library allocates for a connection, with its buffers.
const FOOTPRINT: usize = 48 << 10;
/// The most that one record holds, and so one read gives.
const LONGEST_RECORD: usize = 1 << 14;

#[layout]
pub struct Connection {
    base: Object,
    pub ssl: Handle<Ssl>,
    charge: Charge,
    /// Held during a call of the library, in whose callbacks other threads may run.
    turn: Exclusive<()>,
    pub transport: Transport,
    pub context: Held<Context>,
    pub owner: Field<Reference>,
    server_hostname: Option<Owned<Str>>,
    is_server: bool,
    is_cut: Cell<bool>,
    /// Whether the `sni_callback` is running.
    pub is_choosing_context: Cell<bool>,
    /// What a callback has raised during the current call.
    pub interruption: Field<BaseException>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Most connections are just closed, and the library would take that for a reason never to resume their session.
        SSL_set_shutdown(&self.ssl, SSL_get_shutdown(&self.ssl) | sys::SSL_SENT_SHUTDOWN);
    }
}

/// Why a call of the library has not finished.
struct Setback {
    status: i32,
    code: Code,
    failure: Option<Errno>,
}

fn host_name(name: &Object) -> PyResult<CString> {
    let bytes = match name.downcast::<Str>() {
        Some(text) => codecs::encode(text, "ascii", "strict")?,
        None => Bytes::new(&name.buffer()?)?,
    };
    if matches!(bytes.as_slice(), [] | [b'.', ..]) {
        return Err(raise!(ValueError, "server_hostname cannot be an empty string or start with a leading dot."));
    }
    let complaint = "argument must be encoded string without null bytes";
    CString::new(bytes.as_slice()).map_err(|_| raise!(TypeError, "{complaint}, not {}", name.type_name()))
}

fn summarize(cipher: &Cipher) -> PyResult<Owned> {
    (SSL_CIPHER_get_name(cipher), SSL_CIPHER_get_version(cipher), SSL_CIPHER_get_bits(cipher, None)).into_py()
}

impl Connection {
    pub fn new(
        context: &Context,
        transport: Transport,
        is_server: bool,
        hostname: Option<&Object>,
        owner: Option<&Object>,
        session: Option<&Object>,
    ) -> PyResult<Owned<Self>> {
        // `ssl` leaves these to us for connections in memory, where a missing name would let any certificate pass.
        let has_name = hostname.map_or(Ok(false), Object::is_true)?;
        if is_server && (has_name || session.is_some()) {
            let parameter = if has_name { "server_hostname" } else { "session" };
            return Err(raise!(ValueError, "{parameter} can only be specified in client mode"));
        }
        if !is_server && !has_name && context.checks_hostname.get() {
            return Err(raise!(ValueError, "check_hostname requires server_hostname"));
        }
        let hostname = hostname.map(host_name).transpose()?;
        match (is_server, context.protocol) {
            (true, protocol::CLIENT) => {
                return Err(error::misuse("Cannot create a server socket with a PROTOCOL_TLS_CLIENT context"));
            }
            (false, protocol::SERVER) => {
                return Err(error::misuse("Cannot create a client socket with a PROTOCOL_TLS_SERVER context"));
            }
            _ => ERR_clear_error(),
        }
        let server_hostname = hostname.as_ref().map(|name| codecs::decode(name.as_bytes(), "ascii", "strict"));
        let connection = Self {
            base: Object::blank(),
            charge: Charge::new(FOOTPRINT)?,
            ssl: SSL_new(&context.inner).ok_or_else(error::last)?,
            turn: Exclusive::default(),
            transport,
            context: Held::new(context.retain()),
            owner: Field::new(owner.map(|owner| Reference::new(owner, None)).transpose()?),
            server_hostname: server_hostname.transpose()?,
            is_server,
            is_cut: false.into(),
            is_choosing_context: false.into(),
            interruption: Field::empty(),
        }
        .allocate()?;
        attach(&connection).ok_or_else(error::out_of_memory)?;
        connection.configure(context, hostname)?;
        session.map_or(Ok(()), |session| connection.set_session(session)).map(|()| connection)
    }

    fn configure(&self, context: &Context, hostname: Option<CString>) -> PyResult<()> {
        const VERIFY_AFTER_HANDSHAKE: i32 = 8;
        let (ssl, is_later) = (&*self.ssl, context.authenticates_later.get());
        ssl.report_messages(context.message_callback.is_set());
        if self.is_server {
            error::check(ssl.name_sessions(b"Python"))?;
            if is_later && SSL_get_verify_mode(ssl) & sys::SSL_VERIFY_PEER != 0 {
                SSL_set_verify(ssl, SSL_get_verify_mode(ssl) | VERIFY_AFTER_HANDSHAKE, None);
            }
            SSL_set_accept_state(ssl);
        } else {
            SSL_set_post_handshake_auth(ssl, is_later.into());
            SSL_set_connect_state(ssl);
        }
        let Some(name) = hostname else { return Ok(()) };
        let is_checked = context.checks_hostname.get();
        error::check(if is_address(&name) {
            !is_checked || X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), Text::new(&*name)) == 1
        } else {
            ssl.announce_host(&name) && (!is_checked || ssl.require_host(&name))
        })
    }

    /// One call of the library.
    fn attempt<T>(&self, fd: i32, call: impl FnOnce(&Ssl) -> Result<T, i32>) -> PyResult<Result<T, Setback>> {
        self.turn.with(|()| {
            self.transport.begin(fd);
            ERR_clear_error();
            let outcome = call(&self.ssl).map_err(|result| {
                let status = SSL_get_error(&self.ssl, result);
                Setback { status, code: Code::take(), failure: self.transport.failure.get() }
            });
            self.interruption.take().map_or(Ok(outcome), |exception| Err(exception.restore()))
        })
    }

    /// Calls the library until it is done, waiting for the socket in between as its timeout allows.
    fn perform<T>(&self, operation: &str, mut call: impl FnMut(&Ssl) -> Result<T, i32>) -> PyResult<T> {
        let socket = self.transport.socket()?;
        if self.is_cut.get() {
            return Err(self.cut(Code::default()));
        }
        let deadline = socket.as_deref().filter(|socket| socket.timeout() != Some(0)).map(Socket::deadline);
        loop {
            let fd = socket.as_deref().map_or(0, Socket::fileno);
            if fd < 0 {
                return Err(error::bare("Underlying socket has been closed."));
            }
            let setback = match self.attempt(fd, &mut call)? {
                Ok(result) => return Ok(result),
                Err(setback) => setback,
            };
            let direction = match setback.status {
                sys::SSL_ERROR_WANT_READ => Direction::Read,
                sys::SSL_ERROR_WANT_WRITE => Direction::Write,
                _ => return Err(self.raise(&setback)),
            };
            let is_exhausted = self.transport.is_exhausted();
            match deadline {
                _ if is_exhausted && !deadline.is_some_and(Deadline::has_passed) => {
                    allow_threads(|| ());
                    poll()?;
                }
                None => return Err(self.raise(&setback)),
                Some(deadline) if !is_exhausted && blocking::wait_for(fd, direction, deadline)? => {}
                Some(_) => return Err(raise!(TimeoutError, "The {operation} operation timed out")),
            }
        }
    }

    fn cut(&self, code: Code) -> Raised {
        self.is_cut.set(true);
        code.raise(Kind::End, Some("EOF occurred in violation of protocol"))
    }

    fn raise(&self, &Setback { status, code, failure }: &Setback) -> Raised {
        let unfinished = |kind, what| code.raise(kind, Some(&format!("The operation did not complete ({what})")));
        match status {
            sys::SSL_ERROR_WANT_READ => unfinished(Kind::WantRead, "read"),
            sys::SSL_ERROR_WANT_WRITE => unfinished(Kind::WantWrite, "write"),
            sys::SSL_ERROR_WANT_X509_LOOKUP => unfinished(Kind::WantLookup, "X509 lookup"),
            sys::SSL_ERROR_WANT_CONNECT => unfinished(Kind::WantConnect, "connect"),
            sys::SSL_ERROR_ZERO_RETURN => {
                code.raise(Kind::ZeroReturn, Some("TLS/SSL connection has been closed (EOF)"))
            }
            _ if failure == Some(Errno::NO_MEMORY) => no_memory(),
            _ if code.is_failed_verification() => self.refusal(code),
            _ if code.is_unexpected_end() => self.cut(code),
            _ if let Some(error) = code.system_error() => error.into(),
            sys::SSL_ERROR_SYSCALL if !code.is_set() => failure.map_or_else(|| self.cut(code), Raised::from),
            sys::SSL_ERROR_SYSCALL => code.raise(Kind::System, None),
            sys::SSL_ERROR_SSL => code.raise(Kind::Protocol, None),
            _ => code.raise(Kind::Invalid, Some("Invalid error code")),
        }
    }

    fn refusal(&self, code: Code) -> Raised {
        let number = SSL_get_verify_result(&self.ssl);
        let name = self.server_hostname.as_deref().unwrap_or(name!("None"));
        let mismatch = |what| format!("{what} mismatch, certificate is not valid for '{name}'.");
        let text = match number as i32 {
            sys::X509_V_ERR_HOSTNAME_MISMATCH => mismatch("Hostname"),
            sys::X509_V_ERR_IP_ADDRESS_MISMATCH => mismatch("IP address"),
            _ => X509_verify_cert_error_string(number).as_str().unwrap_or_default().to_owned(),
        };
        code.raise_refusal(number, &text)
    }

    fn receive(&self, room: &mut [u8]) -> PyResult<usize> {
        if room.is_empty() {
            return Ok(0);
        }
        self.perform("read", |ssl| match ssl.read(room) {
            Err(result)
                if SSL_get_error(ssl, result) == sys::SSL_ERROR_ZERO_RETURN
                    && SSL_get_shutdown(ssl) == sys::SSL_RECEIVED_SHUTDOWN =>
            {
                Ok(0)
            }
            outcome => outcome,
        })
    }

    fn has_shaken_hands(&self) -> bool {
        SSL_is_init_finished(&self.ssl) != 0
    }
}

/// One end of a TLS connection.
#[class(name = "_ssl._SSLSocket", flags(DISALLOW_INSTANTIATION))]
impl Connection {
    /// Agrees on keys with the peer, and checks who it is.
    #[method]
    fn do_handshake(&self) -> PyResult<()> {
        self.perform("handshake", |ssl| match SSL_do_handshake(ssl) {
            1.. => Ok(()),
            result => Err(result),
        })
    }

    /// Sends all the data, and returns its length. If that cannot be done yet, the same data must be given again.
    #[method]
    fn write(&self, b: BytesLike<'_>) -> PyResult<usize> {
        self.perform("write", |ssl| ssl.write(&b))
    }

    /// Receives at most `size` bytes. Given a buffer, it fills that and returns the count.
    #[method]
    fn read(&self, size: isize, buffer: Option<WritableBuffer>) -> PyResult<Owned> {
        let Some(mut buffer) = buffer else {
            let size = usize::try_from(size).map_err(|_| raise!(ValueError, "size should not be negative"))?;
            return Bytes::build_up_to(size.min(LONGEST_RECORD), |room| self.receive(room)).into_py();
        };
        let size = if size > 0 { buffer.len().min(size as usize) } else { buffer.len() };
        self.receive(&mut buffer[..size]).into_py()
    }

    /// How many bytes have been decrypted and not read yet.
    #[method]
    fn pending(&self) -> i32 {
        SSL_pending(&self.ssl)
    }

    /// Says goodbye, waits for the peer to do so, and returns the socket if there is one.
    #[method]
    fn shutdown(&self) -> PyResult<Option<Owned<Socket>>> {
        self.perform("read", |ssl| {
            // The first call only sends.
            let first = SSL_shutdown(ssl);
            let result = if first == 0 { SSL_shutdown(ssl) } else { first };
            if result < 0 { Err(result) } else { Ok(()) }
        })?;
        self.transport.socket()
    }

    /// Asks a client of TLS 1.3 for its certificate, with the next write.
    #[method]
    fn verify_client_post_handshake(&self) -> PyResult<()> {
        self.turn.with(|()| error::check(SSL_verify_client_post_handshake(&self.ssl) == 1))
    }

    /// The peer's certificate in DER, or as a dict that is empty unless it was verified. None if it sent none.
    #[method]
    fn getpeercert(&self, #[default(false)] der: bool) -> PyResult<Owned> {
        if !self.has_shaken_hands() {
            return Err(raise!(ValueError, "handshake not done yet"));
        }
        let is_verified = SSL_CTX_get_verify_mode(SSL_get_SSL_CTX(&self.ssl)) & sys::SSL_VERIFY_PEER != 0;
        match SSL_get0_peer_certificate(&self.ssl) {
            Some(_) if !der && !is_verified => Dict::new().into_py(),
            peer => peer.map(|peer| certificate::export(peer, der)).into_py(),
        }
    }

    /// The certificates that the peer has sent.
    #[method]
    fn get_unverified_chain(&self) -> Option<PyResult<Owned<List>>> {
        // A server's library leaves out the client's own.
        let own = SSL_get0_peer_certificate(&self.ssl).filter(|_| self.is_server);
        Some(Certificate::list(own.into_iter().chain(SSL_get_peer_cert_chain(&self.ssl)?.iter())))
    }

    /// The certificates from the peer's to a trusted one.
    #[method]
    fn get_verified_chain(&self) -> Option<PyResult<Owned<List>>> {
        Some(Certificate::list(SSL_get0_verified_chain(&self.ssl)?.iter()))
    }

    /// The bytes that bind another protocol to this connection, as in RFC 5929. None before the handshake.
    #[method]
    fn get_channel_binding(
        &self,
        #[named]
        #[default("tls-unique")]
        cb_type: &str,
    ) -> PyResult<Option<Owned<Bytes>>> {
        if cb_type != "tls-unique" {
            return Err(raise!(ValueError, "'{cb_type}' channel binding type not implemented"));
        }
        // It is the first such message: the client's, unless a session was resumed.
        let message = self.ssl.finished_message(self.is_server == self.session_reused());
        (!message.is_empty()).then(|| Bytes::new(&message)).transpose()
    }

    /// The cipher's name, the version that defines it, and how many bits are secret.
    #[method]
    fn cipher(&self) -> Option<PyResult<Owned>> {
        SSL_get_current_cipher(&self.ssl).map(summarize)
    }

    /// On a server, the ciphers that both ends have.
    #[method]
    fn shared_ciphers(&self) -> Option<PyResult<Owned<List>>> {
        let (own, offered) = (SSL_get_ciphers(&self.ssl)?, SSL_get_client_ciphers(&self.ssl)?);
        let is_offered = |cipher: &&Cipher| offered.iter().any(|it| SSL_CIPHER_get_id(it) == SSL_CIPHER_get_id(cipher));
        Some(List::collect(own.iter().filter(is_offered).map(summarize)))
    }

    /// The version of the protocol, once it has been agreed on.
    #[method]
    fn version(&self) -> Option<&'static str> {
        SSL_get_version(&self.ssl).as_str().filter(|&version| self.has_shaken_hands() && version != "unknown")
    }

    /// The application protocol, if one has been agreed on.
    #[method]
    fn selected_alpn_protocol(&self) -> Option<PyResult<Owned<Str>>> {
        let name = self.ssl.selected_protocol();
        (!name.is_empty()).then(|| codecs::decode(name, "utf-8", "strict"))
    }

    /// The name of the compression, if there is any.
    #[method]
    fn compression(&self) -> Option<Text<'_>> {
        SSL_get_current_compression(&self.ssl).map(|method| SSL_COMP_get_name(method))
    }

    /// The settings. An `sni_callback` replaces them to choose the server's certificate.
    #[getter(name = "context")]
    fn current_context(&self) -> Owned<Context> {
        self.context.get()
    }

    #[setter]
    fn set_context(&self, value: &Object) -> PyResult<()> {
        let context = value.downcast::<Context>().ok_or_else(|| raise!(TypeError, "The value must be a SSLContext"))?;
        // Soon after the cipher, the library picks a certificate, and points to it until the handshake is over. A change
        // of context would free it.
        if SSL_get_pending_cipher(&self.ssl).is_some() && !self.has_shaken_hands() && !self.is_choosing_context.get() {
            return Err(raise!(ValueError, "Cannot set context in the middle of a handshake."));
        }
        SSL_set_SSL_CTX(&self.ssl, &context.inner).ok_or_else(error::last)?;
        self.ssl.report_messages(context.message_callback.is_set());
        self.context.set(context.retain());
        Ok(())
    }

    /// Whether this end is the server.
    #[getter]
    fn server_side(&self) -> bool {
        self.is_server
    }

    /// The name that the server is asked for.
    #[getter(name = "server_hostname")]
    fn hostname(&self) -> Option<&Owned<Str>> {
        self.server_hostname.as_ref()
    }

    /// The object that callbacks are given for this connection. It is not kept alive.
    #[getter(name = "owner")]
    fn current_owner(&self) -> Option<Owned> {
        self.owner.get()?.target()
    }

    #[setter]
    fn set_owner(&self, value: &Object) -> PyResult<()> {
        Reference::new(value, None).map(|owner| self.owner.set(owner))
    }

    /// The session, which a later connection of a client can resume.
    #[getter]
    fn session(&self) -> Option<PyResult<Owned<Session>>> {
        SSL_get1_session(&self.ssl).map(|session| Session::new(session, self.context.get()))
    }

    #[setter]
    fn set_session(&self, value: &Object) -> PyResult<()> {
        let session = value.downcast::<Session>().ok_or_else(|| raise!(TypeError, "Value is not a SSLSession."))?;
        let complaint = match () {
            () if !session.context.is(&self.context.get()) => "Session refers to a different SSLContext.",
            () if self.is_server => "Cannot set session for server-side SSLSocket.",
            () if self.has_shaken_hands() => "Cannot set session after handshake.",
            () => return self.turn.with(|()| error::check(SSL_set_session(&self.ssl, &session.inner) == 1)),
        };
        Err(raise!(ValueError, "{complaint}"))
    }

    /// Whether the handshake has resumed a session.
    #[getter]
    fn session_reused(&self) -> bool {
        SSL_session_reused(&self.ssl) != 0
    }
}
