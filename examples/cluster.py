"""Computes a pandas group-by and a numpy reduction on a Dask cluster of this machine.

    rvm cluster.py [WORKER...]

Each WORKER is a Python executable that has `distributed`, pandas and pyarrow. There are two of this one by default.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dask.array
import dask.dataframe
import numpy
import pandas
from distributed import Client


@contextmanager
def service(python: str, *arguments: str) -> Iterator[None]:
    """Keeps a `dask` command running, on loopback."""
    with subprocess.Popen([python, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]) as process:
        try:
            yield
        finally:
            process.terminate()


def runtime() -> str:
    """Runs on the workers: it is pickled there with its bytecode, which rvm and CPython share."""
    return "rvm" if hasattr(sys.implementation, "_rvm_version") else "CPython"


def compute(client: Client) -> None:
    days = numpy.arange(100_000)
    sales = pandas.DataFrame({"shop": numpy.array(["north", "south", "west"])[days % 3], "sold": days % 97})
    totals = dask.dataframe.from_pandas(sales, npartitions=8).groupby("shop")["sold"].sum()
    squares = (dask.array.arange(1_000_000, chunks=50_000) ** 2).sum()
    print("workers:", *sorted(client.run(runtime).values()))
    print("totals:", totals.compute().sort_index().to_dict())
    print("squares:", squares.compute())


def main(workers: list[str]) -> None:
    with ExitStack() as running:
        address = str(Path(running.enter_context(tempfile.TemporaryDirectory()), "scheduler.json"))
        ports = ["--port", "0", "--dashboard-address", "127.0.0.1:0"]
        running.enter_context(service(sys.executable, "scheduler", "--scheduler-file", address, *ports))
        for python in workers:
            running.enter_context(service(python, "worker", "--scheduler-file", address, "--nthreads", "1"))
        client = running.enter_context(Client(scheduler_file=address, timeout=120))
        client.wait_for_workers(len(workers), timeout=120)
        compute(client)


if __name__ == "__main__":
    main(sys.argv[1:] or [sys.executable] * 2)
