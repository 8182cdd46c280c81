"""The ast and tokenize modules."""

import ast
import copy
import io
import pickle
import tokenize


def message(kind, function, *args):
    try:
        function(*args)
    except kind as error:
        return str(error)
    raise AssertionError(f"no {kind.__name__}")


source = "def f(a, /, *b: int, c=-2**70):\n    return {**a, 'é\\ud800': [x async for x in b if x]}"
tree = ast.parse(source)
assert ast.dump(ast.parse(ast.unparse(tree))) == ast.dump(tree)
assert ast.compare(pickle.loads(pickle.dumps(tree)), tree, compare_attributes=True)
assert ast.compare(compile(tree, "", "exec", ast.PyCF_ONLY_AST), tree, compare_attributes=True)
assert tree.body[0].body[0].value.keys[0] is None

# CPython compiles these, into code that spoils its stack.
for context in (ast.Load, ast.Del):
    walrus = ast.parse("(x := 1)")
    walrus.body[0].value.target.ctx = context()
    complaint = f"expression must have Store context but has {context.__name__} instead"
    assert message(ValueError, compile, walrus, "", "exec") == complaint
for target, number in (("*a", 25), ("[a]", 27), ("(a,)", 28)):
    for text, kind in (("x += 1", "augmented"), ("x.y: int", "annotated")):
        assignment = ast.parse(text)
        assignment.body[0].target = ast.parse(f"{target}, b = c").body[0].targets[0].elts[0]
        complaint = f"invalid node type ({number}) for {kind} assignment"
        assert message(SystemError, compile, assignment, "", "exec") == complaint

name = ast.Name("x")
assert repr(name) == "Name(id='x', ctx=Load())"
assert copy.replace(name, id="y").id == "y"
assert ast.Call(name).args == [] and ast.Return().value is None
assert ast.BinOp.__doc__ == "BinOp(expr left, operator op, expr right)"
assert ast.Return._field_types == {"value": ast.expr | None}

assert message(TypeError, compile, ast.Expression(name), "", "eval") == 'required field "lineno" missing from expr'
assert message(TypeError, compile, tree, "", "eval") == "expected Expression node, got Module"
assert message(ValueError, compile, ast.Expression(None), "", "eval") == "field 'body' is required for Expression"
assert eval(compile(ast.fix_missing_locations(ast.Expression(ast.Constant((1, 2j)))), "", "eval")) == (1, 2j)

cycle = ast.UnaryOp(ast.Not(), name, lineno=1, col_offset=0)
cycle.operand = cycle
message(RecursionError, compile, ast.Expression(cycle), "", "eval")

tokens = list(tokenize.generate_tokens(io.StringIO("if é:\r\n  f'{x}' # c").readline))
assert [(tokenize.tok_name[token.type], token.string, token.start) for token in tokens] == [
    ("NAME", "if", (1, 0)),
    ("NAME", "é", (1, 3)),
    ("OP", ":", (1, 4)),
    ("NEWLINE", "\r\n", (1, 5)),
    ("INDENT", "  ", (2, 0)),
    ("FSTRING_START", "f'", (2, 2)),
    ("OP", "{", (2, 4)),
    ("NAME", "x", (2, 5)),
    ("OP", "}", (2, 6)),
    ("FSTRING_END", "'", (2, 7)),
    ("COMMENT", "# c", (2, 9)),
    ("NEWLINE", "", (2, 12)),
    ("DEDENT", "", (3, 0)),
    ("ENDMARKER", "", (3, 0)),
]
assert "EOF in multi-line" in message(tokenize.TokenError, list, tokenize.generate_tokens(io.StringIO("(").readline))

# A module that awaits is a coroutine, even with a `yield` that optimizing removes. CPython crashes on this one.
awaiting = compile("await other\nassert (yield)", "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, optimize=1)
assert eval(awaiting, {"other": type("Other", (), {"__await__": lambda _: iter([7])})()}).send(None) == 7
print("ok")
