# Only for Unix: processes end by signals.
"""What faulthandler and the hook for threads write."""

import contextlib
import faulthandler
import io
import signal
import subprocess
import sys
import tempfile
import threading


def stderr_of(code):
    child = subprocess.run([sys.executable, "-I", "-c", code], capture_output=True, text=True)
    return child.returncode, child.stderr


status, report = stderr_of("import faulthandler as f; f.enable(); f._sigsegv()")
assert status == -signal.SIGSEGV and 'File "<string>", line 1 in <module>' in report and "C stack trace" in report

# The pattern keeps the lock for ever, and the watchdog must not need it.
status, report = stderr_of(r"""
import faulthandler, re
endless = re.compile(r'(a+)+\1b')
faulthandler.dump_traceback_later(0.1, exit=True)
endless.match('a' * 99)
""")
assert status == 1 and report.startswith("Timeout (0:00:00.100000)!") and "in <module>" in report, report


def parked():
    arrived.set()
    gate.wait()
    raise KeyError("boom")


arrived, gate = threading.Event(), threading.Event()
thread = threading.Thread(target=parked, name="other")
thread.start()
arrived.wait()
with tempfile.TemporaryFile("w+") as file:
    faulthandler.register(signal.SIGUSR1, file)
    signal.raise_signal(signal.SIGUSR1)
    faulthandler.unregister(signal.SIGUSR1)
    file.seek(0)
    report = file.read()
assert "[other]" in report and "in parked" in report and "Current thread" in report, report
with contextlib.redirect_stderr(io.StringIO()) as stream:
    gate.set()
    thread.join()
assert stream.getvalue().startswith("Exception in thread other:\nTraceback") and "KeyError" in stream.getvalue()
print("ok")
