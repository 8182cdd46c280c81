//! What the build changes in the packaged copy of the library, which is neither quite stock nor quite current.
//!
//! Only faults that hang a program or expose it to hostile input are mended here. The others wait for a newer copy.

/// A file, text that stands in it once, and what to put in its place.
pub type Mend = (&'static str, &'static str, &'static str);

pub const ALL: &[&[Mend]] = &[
    OWN_NAME,
    NEAR_MISSES,
    EMPTY_CHUNKS,
    RETIRED_WORKERS,
    ENDLESS_RESPONSES,
    PASSWORD_SCHEMES,
    TAR_DETOURS,
    ZIP_BOMBS,
];

/// For a stock library too: where importlib gives up, it tells of a file that was built for another Python.
pub const NEAR_MISSES: &[Mend] = &[(
    "importlib/_bootstrap.py",
    "{name!r}', name=name)\n    else:",
    "{name!r}{_imp._explain_absence(name)}', name=name)\n    else:",
)];

/// Packages were installed under another runtime's name.
const OWN_NAME: &[Mend] = &[
    ("site.py", "'RustPython' # XXX: RUSTPYTHON; for site-packages", "'Python'"),
    ("site.py", "# XXX: RUSTPYTHON\n    return f'{userbase}/lib/rustpython", "return f'{userbase}/lib/python"),
    ("sysconfig/__init__.py", "'RustPython'  # XXX: RUSTPYTHON; For site-packages", "'Python'"),
];

/// An empty chunk never left a transport's buffer, so the loop kept spinning and the transport never closed.
const EMPTY_CHUNKS: &[Mend] = &[(
    "asyncio/selector_events.py",
    "self._buffer.extend([memoryview(data) for data in list_of_data])",
    "self._buffer.extend([view for view in map(memoryview, list_of_data) if view.nbytes])
        if not self._buffer:
            return",
)];

/// A worker that had done `max_tasks_per_child` tasks was not always replaced, and its pool then waited for ever.
const RETIRED_WORKERS: &[Mend] = &[(
    "concurrent/futures/process.py",
    "executor._adjust_process_count()
                    else:
                        executor._idle_worker_semaphore.release()
                    del executor",
    r#"if executor._processes is not None:
                                executor._spawn_process()
                    else:
                        executor._idle_worker_semaphore.release()
                    del executor
                if self.pending_work_items and not self.processes:
                    self.terminate_broken(["the last worker retired after its executor was shut down or collected"])
                    return"#,
)];

/// A server could keep a client reading interim responses or trailers for ever.
const ENDLESS_RESPONSES: &[Mend] = &[
    ("http/client.py", "\n_MAXHEADERS = 100\n", "\n_MAXHEADERS = 100\n_MAXINTERIMRESPONSES = 100\n"),
    (
        "http/client.py",
        "while True:\n            version, status, reason",
        "for _ in range(_MAXINTERIMRESPONSES):\n            version, status, reason",
    ),
    (
        "http/client.py",
        "del skipped_headers",
        r#"del skipped_headers
        else:
            raise HTTPException(f"got more than {_MAXINTERIMRESPONSES} interim responses")"#,
    ),
    ("http/client.py", "any trailers!\n        while True:", "any trailers!\n        for _ in range(_MAXHEADERS + 1):"),
    (
        "http/client.py",
        "\n    def _get_chunk_left(self):",
        r#"        else:
            raise HTTPException(f"got more than {_MAXHEADERS} trailers")

    def _get_chunk_left(self):"#,
    ),
];

/// A password that was given for an `https` address was sent in the clear to the same host.
const PASSWORD_SCHEMES: &[Mend] = &[
    (
        "urllib/request.py",
        "return authority, path\n",
        "return authority, path

    def _scope(self, uri, default_port):
        parts = urlsplit(uri)
        return *self.reduce_uri(uri, default_port), parts.netloc and parts.scheme\n",
    ),
    ("urllib/request.py", "reduce_uri(u, default_port) for", "_scope(u, default_port) for"),
    ("urllib/request.py", "reduce_uri(u, default_port)\n", "_scope(u, default_port)\n"),
    (
        "urllib/request.py",
        "reduce_uri(authuri, default_port)\n            for uris,",
        "_scope(authuri, default_port)\n            for uris,",
    ),
    ("urllib/request.py", "reduce_uri(authuri, default_port)", "_scope(authuri, default_port)"),
    (
        "urllib/request.py",
        "if base[0] != test[0]:
            return False",
        "if base[0] != test[0] or len({*base[2:], *test[2:]} - {''}) > 1:
            return False
        if base[1] == test[1]:
            return True",
    ),
];

/// A name that left the destination and came back passed the filters, and made folders on its way.
const TAR_DETOURS: &[Mend] = &[(
    "tarfile.py",
    "raise OutsideDestinationError(member, target_path)\n    # Limit",
    "raise OutsideDestinationError(member, target_path)
    if os.pardir in name.replace(os.sep, '/').split('/'):
        name = new_attrs['name'] = os.path.relpath(target_path, dest_path)
    # Limit",
)];

/// A short read of a bzip2, LZMA or Zstandard member decompressed all that its piece of input held.
const ZIP_BOMBS: &[Mend] = &[
    (
        "zipfile/__init__.py",
        "def decompress(self, data):",
        "@property
    def needs_input(self):
        return self._decomp is None or self._decomp.needs_input

    def decompress(self, data, max_length=-1):",
    ),
    ("zipfile/__init__.py", "self._decomp.decompress(data)", "self._decomp.decompress(data, max_length)"),
    (
        "zipfile/__init__.py",
        "else:\n            data = self._read2(n)",
        "elif getattr(self._decompressor, 'needs_input', True):
            data = self._read2(n)
        else:
            data = b''",
    ),
    (
        "zipfile/__init__.py",
        "else:\n            data = self._decompressor.decompress(data)\n",
        "elif hasattr(self._decompressor, 'needs_input'):
            data = self._decompressor.decompress(data, max(n, self.MIN_READ_SIZE))
            self._eof = self._decompressor.eof or self._compress_left <= 0 and self._decompressor.needs_input
        else:
            data = self._decompressor.decompress(data)\n",
    ),
];
