"""tracemalloc sees small and large blocks come and go, and the heap is whole afterwards."""

import sys
import tracemalloc

older = [float(number) for number in range(5000)]
tracemalloc.start(2)
line = sys._getframe().f_lineno + 1
small, large = [(number, number) for number in range(1000, 3000)], bytes(100_000)
del older
literal = [line, line]
assert tracemalloc.get_object_traceback(literal)[-1].lineno == line + 2
assert tracemalloc.get_object_traceback(small[-1])[-1].lineno == line
assert tracemalloc.get_object_traceback(large)[-1].filename == __file__
(biggest, *_) = tracemalloc.take_snapshot().statistics("lineno")
assert biggest.traceback[0].lineno == line and biggest.count > 2000, biggest
before, peak = tracemalloc.get_traced_memory()
del small, large
assert tracemalloc.get_traced_memory()[0] < before - 150_000 < peak
kept = [str(number) for number in range(3000)]
tracemalloc.stop()
assert tracemalloc.get_traced_memory() == (0, 0) and tracemalloc.get_object_traceback(kept) is None
assert kept == [str(number) for number in range(3000)]
print("ok")
