"""The edges of generators and coroutines: what their frames keep, and what they complain of."""

import warnings


def message_of(kind, action):
    try:
        action()
    except kind as error:
        return str(error)
    raise AssertionError(f"no {kind.__name__}")


generator = (item for item in "a")
frame = generator.gi_frame
assert list(generator) == ["a"] and frame.f_back is None
assert message_of(TypeError, lambda: delattr(frame, "f_trace_lines")) == "can't delete numeric/char attribute"
assert message_of(AttributeError, lambda: delattr(frame, "f_trace_opcodes")).endswith("cannot be deleted")

generator = (item for item in "a")
generator.gi_frame.f_locals[".0"] = [1]
assert message_of(TypeError, lambda: next(generator)) == "'list' object is not an iterator"


class Pause:
    def __await__(self):
        yield


async def pausing():
    yield await Pause()


busy = pausing()
step = anext(busy)
step.send(None)
assert message_of(RuntimeError, lambda: anext(busy).send(None)) == "anext(): asynchronous generator is already running"


async def forgotten():
    pass


del warnings._warn_unawaited_coroutine
with warnings.catch_warnings(record=True) as caught:
    forgotten()
assert [str(warning.message) for warning in caught] == ["coroutine 'forgotten' was never awaited"]
print("ok")
