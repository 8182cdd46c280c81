# Only for Unix: it needs ssl.
"""TLS over sockets and in memory: verification, waits, and the system's certificates."""

import os
import signal
import socket
import ssl
import tempfile
import threading

# Made for this test alone, and trusted by nothing else.
IDENTITY = """\
-----BEGIN CERTIFICATE-----
MIIBqDCCAU6gAwIBAgIUctL6v3LTxCRW78rFhz8AaaH6hckwCgYIKoZIzj0EAwIw
FDESMBAGA1UEAwwJbG9jYWxob3N0MCAXDTIwMDEwMTAwMDAwMFoYDzIxMjYxMjAy
MTExNzQzWjAUMRIwEAYDVQQDDAlsb2NhbGhvc3QwWTATBgcqhkjOPQIBBggqhkjO
PQMBBwNCAARAY6S5EmZVXN+rQReuBcSgWmKS6jjrZ+XwRNMyZimxKY8yd1Kz7X6h
PMQnhz7MyKkjv8WPXE8y0e2Z8CQHGwKto3wwejAdBgNVHQ4EFgQUondbmzjrCzd5
1mpB2S8qCjB5J70wHwYDVR0jBBgwFoAUondbmzjrCzd51mpB2S8qCjB5J70wDwYD
VR0TAQH/BAUwAwEB/zAaBgNVHREEEzARgglsb2NhbGhvc3SHBH8AAAEwCwYDVR0P
BAQDAgKEMAoGCCqGSM49BAMCA0gAMEUCICO2qPeOVo8zLIx5map9A0SITBDKZI7I
pzf1kWm/FBF2AiEA6+Jt8sWlaIgegYpZMpH0NdvwcOw2EHZezLo6VZfxycc=
-----END CERTIFICATE-----
-----BEGIN PRIVATE KEY-----
MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgSukXvmb97gtvqA9m
okLM2IIVFxUKsrOWYvVhnV5cx7mhRANCAARAY6S5EmZVXN+rQReuBcSgWmKS6jjr
Z+XwRNMyZimxKY8yd1Kz7X6hPMQnhz7MyKkjv8WPXE8y0e2Z8CQHGwKt
-----END PRIVATE KEY-----
"""


def raises(kind, function, *args):
    try:
        function(*args)
    except kind as error:
        return error
    raise AssertionError(f"no {kind.__name__}")


def shake_hands(client_context, name):
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    ends = client_context.wrap_bio(down, up, server_hostname=name), serving.wrap_bio(up, down, server_side=True)
    for end in ends * 3:
        try:
            end.do_handshake()
        except ssl.SSLWantReadError:
            pass
    return ends


with tempfile.NamedTemporaryFile("w") as file:
    file.write(IDENTITY)
    file.flush()
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(file.name)
    spare = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    spare.load_cert_chain(file.name)
    os.environ["SSL_CERT_FILE"] = file.name
    os.environ["SSL_CERT_DIR"] = os.devnull
    trusting = ssl.create_default_context()
assert trusting.cert_store_stats()["x509"] == 1
assert raises(FileNotFoundError, serving.load_cert_chain, file.name)

serving.set_alpn_protocols(["h2", "http/1.1"])
trusting.set_alpn_protocols(["http/1.1", "h2"])
client, server = shake_hands(trusting, "localhost")
assert client.selected_alpn_protocol() == "h2"
assert client.getpeercert()["subjectAltName"] == (("DNS", "localhost"), ("IP Address", "127.0.0.1"))
message = bytes(range(256)) * 4096
assert client.write(message) == len(message)
assert b"".join(server.read(1 << 20) for _ in range(64)) == message
raises(ssl.SSLWantReadError, server.read)

assert shake_hands(trusting, "127.0.0.1")[0].version() == "TLSv1.3"
for name, code in ("elsewhere", 62), ("127.0.0.2", 64):
    error = raises(ssl.SSLCertVerificationError, shake_hands, trusting, name)
    assert (error.library, error.reason, error.verify_code) == ("SSL", "CERTIFICATE_VERIFY_FAILED", code)
assert raises(ssl.SSLError, shake_hands, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "localhost").verify_code == 18


def change_context(connection, *_):
    connection.context = spare


def change_context_late(connection, direction, *_):
    if direction == "write":
        change_context(connection)


serving.sni_callback = change_context
assert shake_hands(trusting, "localhost")[1].context is spare
serving.sni_callback, serving._msg_callback = None, change_context_late
assert "middle of a handshake" in str(raises(ValueError, shake_hands, trusting, "localhost"))
serving._msg_callback = None
change_context(server)
assert server.context is spare

near, far = socket.socketpair()
near = trusting.wrap_socket(near, server_hostname="localhost", do_handshake_on_connect=False)
far = serving.wrap_socket(far, server_side=True, do_handshake_on_connect=False)


def echo():
    with far, far.makefile("rb") as reader:
        far.sendall(reader.read(len(message)))
        far.recv(1)
        far.unwrap()


thread = threading.Thread(target=echo)
thread.start()
with near, near.makefile("rb") as reader:
    near.sendall(message)
    assert reader.read(len(message)) == message
    near.settimeout(0.01)
    raises(TimeoutError, near.recv, 1)
    near.settimeout(60)
    signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
    raises(ZeroDivisionError, lambda: (signal.setitimer(signal.ITIMER_REAL, 0.05), near.recv(1)))
    near.sendall(b".")
    assert near.recv(1) == b""
    near.unwrap()
thread.join()
print("ok")
