import os
import re
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """`testalloc app` in a process of its own. It must log no fault, and leave no file behind."""
    pytest.importorskip("shiny", reason="the app extra is not installed")
    home, scratch = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("scratch")
    log = tmp_path_factory.mktemp("log") / "errors.txt"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [sys.executable, "-m", "testalloc", "app", "--no-browser"],
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            cwd=home,
            env=os.environ | {"TMPDIR": str(scratch)},
        ) as process,
    ):
        try:
            address = re.search(r"http://\S+:(\d+)/", process.stdout.readline())
            yield SimpleNamespace(
                address=address[0], port=int(address[1]), pid=process.pid, home=home, files=scratch
            )
            process.send_signal(signal.SIGINT)
            process.wait(30)
        finally:
            process.kill()
    assert "Traceback" not in log.read_text()
    assert not list(scratch.iterdir())
