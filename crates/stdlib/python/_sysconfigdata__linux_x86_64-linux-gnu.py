"""The build settings that sysconfig reports: those that extensions and packaging tools ask for."""

import sys

_LIBRARY = f"{sys.base_prefix}/lib"
_INCLUDE = f"{sys.base_prefix}/include"

build_time_vars: dict[str, str | int] = {
    "ABIFLAGS": "",
    "AR": "ar",
    "ARFLAGS": "rcs",
    "BINDIR": f"{sys.base_prefix}/bin",
    "CC": "cc",
    "CCSHARED": "-fPIC",
    "CFLAGS": "-fno-strict-overflow -DNDEBUG -O2",
    "CONFIG_ARGS": "",
    "CXX": "c++",
    "EXE": "",
    "EXT_SUFFIX": ".cpython-314-x86_64-linux-gnu.so",
    "HOST_GNU_TYPE": "x86_64-pc-linux-gnu",
    "INCLUDEDIR": _INCLUDE,
    "INCLUDEPY": f"{_INCLUDE}/python3.14",
    "LDCXXSHARED": "c++ -shared",
    "LDFLAGS": "",
    "LDSHARED": "cc -shared",
    "LDVERSION": "3.14",
    "LIBDEST": f"{_LIBRARY}/python3.14",
    "LIBDIR": _LIBRARY,
    "MACHDEP": "linux",
    "MULTIARCH": "x86_64-linux-gnu",
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "Py_GIL_DISABLED": 0,
    "Py_TRACE_REFS": 0,
    "SHLIB_SUFFIX": ".so",
    "SIZEOF_LONG": 8,
    "SIZEOF_SIZE_T": 8,
    "SIZEOF_VOID_P": 8,
    "SIZEOF_WCHAR_T": 4,
    "SOABI": "cpython-314-x86_64-linux-gnu",
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "VERSION": "3.14",
    "WITH_DOC_STRINGS": 1,
    "exec_prefix": sys.base_exec_prefix,
    "prefix": sys.base_prefix,
}
