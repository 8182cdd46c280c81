# Only for Unix: it needs OpenSSL.
"""OpenSSL's digests agree with the runtime's own, and the keyed ones with their RFCs."""

import _hashlib
import _hmac
import _sha2
import _sha3
import hashlib
import hmac

data = bytes(range(256)) * 20
assert _hashlib.new("SHA256", data).digest() == _sha2.sha256(data).digest()
assert _hashlib.openssl_shake_128(data).hexdigest(300) == _sha3.shake_128(data).hexdigest(300)
assert hashlib.new("sha512_256").name == "sha512_256"

expected = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
assert hmac.new(b"Jefe", b"what do ya want for nothing?", hashlib.sha256).hexdigest() == expected
for name in "md5", "sha1", "sha512", "sha3_256":
    for key in b"", b"key", data:
        code = _hmac.new(key, data[:9], name)
        copy = code.copy()
        copy.update(data[9:])
        assert copy.digest() == _hashlib.hmac_digest(key, data, name) != code.digest()

key = hashlib.pbkdf2_hmac("sha1", b"passwordPASSWORDpassword", b"saltSALTsaltSALTsaltSALTsaltSALTsalt", 4096, 25)
assert key.hex() == "3d2eec4fe41c849b80c8d83662c0e44a8b291a964cf2f07038"
assert hashlib.scrypt(b"", salt=b"", n=16, r=1, p=1, dklen=8).hex() == "77d6576238657b20"
assert hashlib.scrypt(b"password", salt=b"NaCl", n=1024, r=8, p=16, dklen=8).hex() == "fdbabe1c9d347200"
print("ok")
