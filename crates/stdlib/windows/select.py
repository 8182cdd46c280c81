"""On Windows only sockets can be waited for, and rvm has none there yet."""

from _socket import _refuse as select

__all__ = ["error", "select"]

error = OSError
