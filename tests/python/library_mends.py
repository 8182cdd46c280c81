# Only for Unix: it needs sockets.
"""The faults of the packaged library that the build mends."""

import asyncio
import concurrent.futures
import http.client
import io
import socket
import tarfile
import tempfile
import urllib.request
import zipfile
from pathlib import Path
from unittest import TestCase, mock

raises = TestCase().assertRaisesRegex


async def an_empty_chunk_does_not_keep_a_transport_open():
    near, far = socket.socketpair()
    with far:
        _, writer = await asyncio.open_connection(sock=near)
        writer.writelines([b""])
        writer.writelines([b"text", b""])
        assert not writer.transport._buffer
        writer.close()
        await writer.wait_closed()
        assert far.recv(10) == b"text"


def retired_workers_are_replaced():
    with concurrent.futures.ProcessPoolExecutor(1, max_tasks_per_child=2) as pool:
        assert list(pool.map(abs, range(-5, 0))) == [5, 4, 3, 2, 1]


def responses_end():
    def read(data):
        response = http.client.HTTPResponse(mock.Mock(makefile=lambda mode: io.BytesIO(data)))
        response.begin()
        return response.read()

    interim = b"HTTP/1.1 100 Go on\r\n\r\n"
    chunks = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n"
    assert read(interim * 3 + chunks + b"A: b\r\n" * 100 + b"\r\n") == b"x"
    with raises(http.client.HTTPException, "interim responses"):
        read(interim * 101 + chunks)
    with raises(http.client.HTTPException, "trailers"):
        read(chunks + b"A: b\r\n" * 101)


def passwords_keep_to_their_scheme():
    passwords = urllib.request.HTTPPasswordMgr()
    passwords.add_password("realm", "https://a.test/", "name", "secret")
    assert passwords.find_user_password("realm", "https://a.test/page") == ("name", "secret")
    assert passwords.find_user_password("realm", "a.test") == ("name", "secret")
    assert passwords.find_user_password("realm", "http://a.test/") == (None, None)


def a_tar_member_makes_no_folder_outside():
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("../outside/../inside/file"))
    data.seek(0)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=data) as archive:
        archive.extractall(Path(folder, "inside"))
        assert sorted(path.name for path in Path(folder).rglob("*")) == ["file", "inside"]


def a_short_read_of_a_zip_member_decompresses_little():
    for method in zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD:
        with zipfile.ZipFile(io.BytesIO(), "w", method) as archive:
            archive.writestr("zeros", bytes(100_000))
            with archive.open("zeros") as member:
                first = member.read(1)
                assert len(member._readbuffer) <= member.MIN_READ_SIZE
                assert first + member.read() == bytes(100_000)


if __name__ == "__main__":
    asyncio.run(an_empty_chunk_does_not_keep_a_transport_open())
    retired_workers_are_replaced()
    responses_end()
    passwords_keep_to_their_scheme()
    a_tar_member_makes_no_folder_outside()
    a_short_read_of_a_zip_member_decompresses_little()
    print("ok")
