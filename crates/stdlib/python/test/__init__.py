"""Only `support` is here: rvm does not ship CPython's tests."""
