"""Futures and tasks: results, cancellation, eager starts, and what is reported when nothing looks."""

import _asyncio
import asyncio
import contextvars

assert asyncio.Task is _asyncio.Task
variable = contextvars.ContextVar("variable", default="outer")


async def echo(value):
    variable.set(value)
    await asyncio.sleep(0)
    return variable.get()


async def fail():
    raise KeyError("lost")


async def wait_for(future):
    await future


async def main():
    loop, me = asyncio.get_running_loop(), asyncio.current_task()
    assert await asyncio.gather(*map(echo, range(40))) == list(range(40))
    assert variable.get() == "outer" and asyncio.all_tasks() == {me}

    me.label = "frameworks keep attributes on tasks"
    assert asyncio.current_task().label == me.label

    gate = loop.create_future()
    waiters = [asyncio.create_task(wait_for(gate)) for _ in range(3)]
    await asyncio.sleep(0)
    assert gate._asyncio_awaited_by == set(waiters)
    assert waiters[0].cancel("why") and gate.cancelled()
    outcomes = await asyncio.gather(*waiters, return_exceptions=True)
    assert all(isinstance(outcome, asyncio.CancelledError) for outcome in outcomes)

    eager = asyncio.Task(asyncio.sleep(0, 5), eager_start=True, name="eager")
    assert asyncio.current_task() is me and eager.get_name() == "eager" and await eager == 5

    reports = []
    loop.set_exception_handler(lambda _, context: reports.append(context["message"]))
    asyncio.create_task(fail())
    await asyncio.sleep(0)
    await asyncio.sleep(0)
    assert reports == ["Task exception was never retrieved"], reports


asyncio.run(main())
print("ok")
