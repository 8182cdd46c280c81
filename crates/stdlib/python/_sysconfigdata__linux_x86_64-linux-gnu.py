"""What sysconfig reports of rvm's build: the ABI that it offers extensions, and how to compile one."""

import sys

import _rvm_headers

_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
_MULTIARCH = "x86_64-linux-gnu"
_SOABI = f"cpython-{_VERSION.replace('.', '')}-{_MULTIARCH}"
_PREFIX = sys.base_prefix

build_time_vars: dict[str, str | int] = {
    "ABIFLAGS": "",
    "ALIGNOF_LONG": 8,
    "ALIGNOF_MAX_ALIGN_T": 16,
    "ALIGNOF_SIZE_T": 8,
    "AR": "ar",
    "ARFLAGS": "rcs",
    "BINDIR": f"{_PREFIX}/bin",
    "CC": "cc",
    "CCSHARED": "-fPIC",
    "CFLAGS": "-fno-strict-overflow -DNDEBUG -O2 -Wall",
    "CONFIG_ARGS": "",
    "CXX": "c++",
    "DOUBLE_IS_LITTLE_ENDIAN_IEEE754": 1,
    "EXE": "",
    "EXT_SUFFIX": f".{_SOABI}.so",
    "HOST_GNU_TYPE": "x86_64-pc-linux-gnu",
    "INCLUDEDIR": f"{_PREFIX}/include",
    "INCLUDEPY": f"{_PREFIX}/include/python{_VERSION}",
    "LDCXXSHARED": "c++ -shared",
    "LDFLAGS": "",
    "LDLIBRARY": "librvm.so",
    "LDSHARED": "cc -shared",
    "LDVERSION": _VERSION,
    "LIBDEST": f"{_PREFIX}/lib/python{_VERSION}",
    "LIBDIR": f"{_PREFIX}/lib",
    "LIBPYTHON": "",
    "LIBRARY": "librvm.a",
    "MACHDEP": "linux",
    "MULTIARCH": _MULTIARCH,
    "OPT": "-DNDEBUG -O2 -Wall",
    "PLATLIBDIR": "lib",
    "PYTHONFRAMEWORK": "",
    "PY_BUILTIN_HASHLIB_HASHES": '"md5,sha1,sha2,sha3,blake2"',
    "PY_SSL_DEFAULT_CIPHERS": 1,
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "Py_GIL_DISABLED": 0,
    "Py_TRACE_REFS": 0,
    "SHLIB_SUFFIX": ".so",
    "SIZEOF_LONG": 8,
    "SIZEOF_SIZE_T": 8,
    "SIZEOF_TIME_T": 8,
    "SIZEOF_VOID_P": 8,
    "SIZEOF_WCHAR_T": 4,
    "SOABI": _SOABI,
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "VERSION": _VERSION,
    "WITH_DOC_STRINGS": 1,
    "exec_prefix": sys.base_exec_prefix,
    "prefix": _PREFIX,
}
_rvm_headers.adapt(build_time_vars)
