"""The compiler and its trees."""

import _ast

SOURCE = """
class Shape[T]:
    size: int = 1
    def area(self, *sides, unit="m"):
        return f"{sum(side * side for side in sides):.1f} {unit}"
match {"key": [1, 2]}:
    case {"key": [first, *_]}:
        result = Shape().area(first, 2)
"""
tree = compile(SOURCE, "shapes.py", "exec", _ast.PyCF_ONLY_AST)
namespace = {}
exec(compile(tree, "shapes.py", "exec"), namespace)
assert namespace["result"] == "5.0 m"
try:
    compile(b"# coding: latin-1\nx = ('\xe9', ]", "bad.py", "exec")
except SyntaxError as error:
    assert error.lineno == 2
