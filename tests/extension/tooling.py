"""The C API as tools use it, through watching.c. Passes on CPython 3.14."""

import threading
import time

import watching


def a_tracer_in_c_hears_of_every_line():
    def traced():
        total = 1
        return total

    first = traced.__code__.co_firstlineno
    assert [(what, line - first) for what, line in watching.trace(traced)] == [(0, 0), (2, 1), (2, 2), (3, 2)]


def a_redirected_function_is_never_called_directly():
    def add(left, right=1):
        return left + right

    def call_in_every_way():
        for _ in range(100):
            assert add(1, 2) + add(1) + add(1, right=3) + add(*(1, 4)) == 14

    call_in_every_way()
    watching.redirect(add)
    call_in_every_way()
    assert watching.take_count() == 400


def a_pending_call_runs_in_the_main_thread():
    callers = []
    watching.post_from_thread(lambda: callers.append(threading.current_thread()))
    while not callers:
        time.sleep(0.001)
    assert callers == [threading.main_thread()]


def waiting_for_a_mutex_lets_its_holder_run():
    order = []

    def hold():
        order.append("in")
        time.sleep(0.001)
        order.append("out")

    threads = [threading.Thread(target=watching.call_under_mutex, args=[hold]) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert order == ["in", "out"] * 8


def recursion_in_c_is_bounded():
    try:
        watching.overflow()
    except RecursionError as error:
        assert str(error).endswith(" in the test")
    else:
        raise AssertionError("no RecursionError")


a_tracer_in_c_hears_of_every_line()
a_redirected_function_is_never_called_directly()
a_pending_call_runs_in_the_main_thread()
waiting_for_a_mutex_lets_its_holder_run()
recursion_in_c_is_bounded()
print("ok")
