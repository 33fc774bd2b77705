"""`testalloc app`."""

import socket
import threading
import webbrowser
from importlib.util import find_spec
from typing import Annotated

from typer import Option

from testalloc.base.errors import require, require_whole
from testalloc.cli.console import say


def open_app(
    port: Annotated[
        int, Option(metavar="N", show_default=False, help="Listen here.  [default: a free port]")
    ] = 0,
    browser: Annotated[bool, Option(help="Open the app in your browser.")] = True,
) -> None:
    """Check a table, compare policies and plan a shipment, in your browser."""
    installed = all(map(find_spec, ("psutil", "shiny", "tomli_w")))
    require(installed, "The app needs Shiny: pip install 'testalloc[app]'.")
    require_whole("port", port, 0, 65535)
    from testalloc.app.server import LOOPBACK, serve

    with socket.create_server((LOOPBACK, port)) as listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        say(f"The app is at {address} for this computer only. Press Ctrl-C to stop it.")
        if browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        serve(listener)
