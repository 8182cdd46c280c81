"""Where closing a cursor or a blob commits, a failure is reported. CPython loses the changes without a word."""

import sqlite3
import tempfile
from contextlib import closing
from unittest import TestCase

raises = TestCase().assertRaisesRegex
INSERT = "insert into t values (1), (2) returning a"


def write_blob(connection):
    with connection.blobopen("t", "a", 1) as blob:
        blob.write(b"x")


with (
    tempfile.TemporaryDirectory() as folder,
    closing(sqlite3.connect(f"{folder}/db", autocommit=True, timeout=0)) as writer,
    closing(sqlite3.connect(f"{folder}/db")) as reader,
):
    writer.executescript("create table t(a); insert into t values (x'00'), (x'00')")
    changes = (
        lambda: writer.execute(INSERT).close(),
        lambda: writer.execute(INSERT).execute("select 1"),
        lambda: write_blob(writer),
    )
    unfinished = reader.execute("select * from t")
    for change in changes:
        with raises(sqlite3.OperationalError, "database is locked"):
            change()
    unfinished.close()
    assert reader.execute("select * from t").fetchall() == [(b"\0",)] * 2
    for change in changes:
        change()
    assert [a for (a,) in reader.execute("select * from t")] == [b"x", b"\0", 1, 2, 1, 2]

    with writer.blobopen("t", "a", 1, readonly=True) as blob, raises(sqlite3.OperationalError, "readonly"):
        blob.write(b"y")
    with writer.blobopen("t", "a", 1) as blob:
        blob.write(b"y")
        writer.execute("update t set a = x'01' where rowid = 1")
    assert reader.execute("select a from t limit 1").fetchall() == [(b"\1",)]
print("ok")
