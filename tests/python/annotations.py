"""The functions that compute annotations."""


class Outer:
    def method(self, value: int):
        pass


assert Outer.method.__annotate__.__qualname__ == "Outer.method.__annotate__"

try:
    exec("__conditional_annotations__ = 0\nvalue: int", {})
except TypeError as error:
    assert str(error) == "'int' object is not a set"
else:
    raise AssertionError("it did not fail")

print("ok")
