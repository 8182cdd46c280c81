# Only for Unix: it needs timers.
"""SQLite: transactions, callbacks, copies, and what threads and signals may do to a connection."""

import os
import signal
import sqlite3
import sys
import tempfile
import threading
from contextlib import closing
from operator import attrgetter, methodcaller


def raises(kind, function, *args):
    try:
        function(*args)
    except kind as error:
        return error
    raise AssertionError(f"no {kind.__name__}")


class Product:
    total = 1

    def step(self, value):
        self.total *= value

    def finalize(self):
        return self.total


db = sqlite3.connect(":memory:", check_same_thread=False)
assert db.execute("pragma foreign_keys").fetchone() == (0,)
assert db.execute("pragma busy_timeout").fetchone() == (5000,)
db.execute("create table t(n integer primary key, b)")
with db:
    assert db.executemany("insert into t values (?, ?)", ((n, b"abcd") for n in range(1, 6))).rowcount == 5
error = raises(sqlite3.IntegrityError, db.execute, "insert into t values (:n, 0)", {"n": 1})
assert error.sqlite_errorname == "SQLITE_CONSTRAINT_PRIMARYKEY"
db.rollback()

# The same text may be running twice, and its columns may change while it is cached.
assert len([(a, b) for a in db.execute("select * from t") for b in db.execute("select * from t")]) == 25
db.execute("alter table t add column c")
assert [column[0] for column in db.execute("select * from t").description] == ["n", "b", "c"]

db.create_aggregate("product", 1, Product)
db.create_function("inner_count", 0, lambda: db.execute("select count(*) from t").fetchone()[0])
db.create_collation("backwards", lambda a, b: (a < b) - (a > b))
assert db.execute("select product(n), inner_count() from t").fetchall() == [(120, 5)]
assert db.execute("select n from t order by cast(n as text) collate backwards").fetchone() == (5,)

with db.blobopen("t", "b", 1) as blob:
    blob[::2] = b"XY"
with closing(sqlite3.connect(":memory:")) as copy, closing(sqlite3.connect(":memory:")) as other:
    db.backup(copy, pages=1)
    other.deserialize(copy.serialize())
    other.row_factory = sqlite3.Row
    assert other.execute("select b from t").fetchone()["B"] == b"XbYd"

if hasattr(sys.implementation, "_rvm_version"):
    # On CPython these can deadlock, wait until SQLite returns, or crash.
    totals = []
    query = "select 5 * inner_count()"
    thread = threading.Thread(target=lambda: totals.extend(db.execute(query).fetchone()[0] for _ in range(20)))
    thread.start()
    assert all(db.execute("select 1 + 1").fetchone() == (2,) for _ in range(20))
    thread.join()
    assert totals == [25] * 20

    signal.signal(signal.SIGALRM, lambda *_: 1 / 0)

    def interrupted(connection, sql):
        raises(ZeroDivisionError, lambda: (signal.setitimer(signal.ITIMER_REAL, 0.05), connection.execute(sql)))

    interrupted(db, "with recursive r(n) as (select 1 union all select n from r) select count(*) from r")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "locked")
        with closing(sqlite3.connect(path)) as holder, closing(sqlite3.connect(path, timeout=3600)) as waiter:
            holder.execute("begin exclusive")
            interrupted(waiter, "create table t(n)")

    def meddle(*_):
        # The signal may come before the statement has begun.
        if not has_begun:
            return signal.setitimer(signal.ITIMER_REAL, 0.01)
        for attempt in db.commit, waiting.fetchone, blob.read, lambda: db.execute("drop table kept"):
            raises(sqlite3.ProgrammingError, attempt)
        abandoned.close()
        raise ZeroDivisionError

    db.executescript("create table kept(a); insert into kept values (x'01'), (x'02'); begin")
    waiting, abandoned = db.execute("select a from kept"), db.execute("select a from kept")
    blob, has_begun = db.blobopen("kept", "a", 1), []
    db.create_function("begun", 1, has_begun.append)
    signal.signal(signal.SIGALRM, meddle)
    interrupted(db, "with recursive r(n) as (select begun(1) union all select n from r) select count(*) from r")
    assert waiting.fetchall() == [(b"\1",), (b"\2",)] and blob.read() == b"\1"
    blob.close()
    db.commit()

    def tried_in_callback(install, outer, inner):
        """How each attempt ends when a callback uses the connection that has called it."""

        def callback(*details):
            try:
                inner(connection)
            except sqlite3.Error as error:
                outcomes.add(type(error))
            else:
                outcomes.add(None)
            return 0

        outcomes = set()
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(table)
            install(connection, callback)
            outer(connection)
            assert outcomes
            seen = set(outcomes)
            assert connection.execute("select count(*) from t").fetchone() == (1,)
        return seen

    def restore(connection, callback=None):
        source.backup(connection, pages=1, progress=callback)

    source = sqlite3.connect(":memory:")
    table = "create table t(a); insert into t values (x'00')"
    source.executescript(table)
    image = source.serialize()
    query, serialize = methodcaller("executescript", "select * from t"), methodcaller("serialize")
    for inner in (
        methodcaller("executescript", "vacuum"),
        methodcaller("blobopen", "t", "a", 1),
        methodcaller("create_function", "f", 0, None),
        methodcaller("create_collation", "c", None),
        methodcaller("deserialize", image),
        serialize,
        restore,
    ):
        for install, outer in (
            (sqlite3.Connection.set_authorizer, query),
            (lambda connection, callback: connection.set_progress_handler(callback, 1), query),
            (sqlite3.Connection.set_trace_callback, serialize),
            (restore, id),
        ):
            assert None not in tried_in_callback(install, outer, inner)
    assert tried_in_callback(sqlite3.Connection.set_trace_callback, query, methodcaller("deserialize", image)) == {
        sqlite3.OperationalError
    }
    assert tried_in_callback(sqlite3.Connection.set_authorizer, query, attrgetter("in_transaction")) == {None}
    source.close()

    db.create_function("shut", 0, db.close)
    raises(sqlite3.ProgrammingError, db.execute("select shut() from t").fetchall)
db.close()
raises(sqlite3.ProgrammingError, db.execute, "select 1")
print("ok")
