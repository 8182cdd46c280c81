# Only for Unix: it needs sockets.
"""Sockets on the loopback interface, alone and under asyncio."""

import asyncio
import os
import socket

left, right = socket.socketpair()
with left, right:
    left.sendall(b"abcdef")
    room = bytearray(4)
    assert right.recv(2) == b"ab" and right.recv_into(room) == 4 and room == b"cdef"
    for timeout, error in [(0.01, TimeoutError), (0, BlockingIOError)]:
        right.settimeout(timeout)
        try:
            right.recv(1)
        except error:
            pass
        else:
            raise AssertionError(timeout)

    reader, writer = os.pipe()
    socket.send_fds(left, [b"x"], [writer])
    data, [passed], _, _ = socket.recv_fds(right, 1, 1)
    os.write(passed, data)
    assert os.read(reader, 1) == b"x"
    for fd in reader, writer, passed:
        os.close(fd)
assert left.fileno() == -1

assert socket.inet_ntop(socket.AF_INET6, socket.inet_pton(socket.AF_INET6, "0:0::01")) == "::1"
assert socket.getaddrinfo("127.0.0.1", 80, type=socket.SOCK_STREAM)[0][4] == ("127.0.0.1", 80)


async def shout(reader, writer):
    writer.write((await reader.readline()).upper())
    writer.close()


async def main():
    async with await asyncio.start_server(shout, "127.0.0.1", 0) as server:
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        writer.write(b"hello\n")
        answer = await reader.read()
        writer.close()
        return answer, await asyncio.to_thread(sum, [1, 2])


assert asyncio.run(main()) == (b"HELLO\n", 3)

# A timeout holds even after a copy of the socket has made their common descriptor block.
with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()) as client:
    with listener.accept()[0]:
        for end, wait in (listener, listener.accept), (client, lambda: client.recv(1)):
            end.settimeout(0.01)
            with end.dup() as copy:
                copy.settimeout(None)
            try:
                wait()
            except TimeoutError:
                pass
            else:
                raise AssertionError(wait)

# Bytes that a stream discards do not come back as what the memory held before.
with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()) as sender:
    with listener.accept()[0] as receiver:
        sender.sendall(bytes(64))
        stale = [b"x" * size for size in [64] * 50]
        del stale
        assert not any(receiver.recv(64, socket.MSG_TRUNC))
print("ok")
