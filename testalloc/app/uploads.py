"""Files from the browser.

Shiny's own file input has no limit of size, and its value is a path that the browser can set. So
`app.js` posts each file here, and then tells Shiny only that something has arrived.
"""

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from shiny import Inputs, Outputs, Session, module, reactive, render, ui
from starlette.requests import Request
from starlette.responses import Response

from testalloc.app import views
from testalloc.base.errors import InputError
from testalloc.tables.limits import MAX_BYTES, check_bytes

ROUTE = "/upload/{tab}/{control}/{size:int}"

_UNSAFE = re.compile(r'[\x00-\x1f\\/:*?"<>|]|^[.~]|^$')  # in a file's name, on any system
_LONGEST_NAME = 60  # letters, of up to 4 bytes; most file systems allow 255 bytes
_INBOXES: dict[str, "Inbox"] = {}  # by the tab's session, whose id only that tab knows


class Inbox:
    """One tab's files, which are deleted when it closes.

    Args:
        session: The tab's.

    Attributes:
        arrived: For each control, the file that it last sent, or why that was refused.
    """

    def __init__(self, session: Session) -> None:
        self._root = tempfile.TemporaryDirectory(prefix="testalloc-", ignore_cleanup_errors=True)
        self.arrived: dict[str, Path | InputError] = {}
        _INBOXES[session.id] = self
        session.on_ended(lambda: _INBOXES.pop(session.id)._root.cleanup())

    def new_folder(self) -> Path:
        """An empty folder."""
        return Path(tempfile.mkdtemp(dir=self._root.name))


async def receive(request: Request) -> Response:
    """Keep a file under its own name, which messages and reports will call it by.

    Args:
        request: To `ROUTE`, with the query `name`. A file that is too large need not be sent.
    """
    tab, control, size = request.path_params.values()
    if (inbox := _INBOXES.get(tab)) is None:
        return Response(status_code=404)
    name = _UNSAFE.sub("_", request.query_params.get("name", "")[-_LONGEST_NAME:])
    path = inbox.new_folder() / name
    try:
        check_bytes(size, name)
        with path.open("wb") as file:
            async for chunk in request.stream():
                check_bytes(file.tell() + len(chunk), name)
                file.write(chunk)
        inbox.arrived[control] = path
    except InputError as error:
        path.unlink(missing_ok=True)
        inbox.arrived[control] = error
    return Response(status_code=204)


def button(id: str, label: ui.TagChild, class_: str = "btn-default") -> ui.Tag:
    """A button that asks for a file and sends it.

    Args:
        id: The input that changes once it has arrived.
        label: What the button says.
        class_: Its look.
    """
    sending: ui.TagAttrs = {"data-upload": module.resolve_id(id), "data-most-bytes": str(MAX_BYTES)}
    chooser = ui.tags.input(sending, type="file", class_="unseen")
    return ui.tags.label(label, chooser, class_=f"btn upload {class_}")


@module.ui
def layout(label: str, hint: str) -> ui.Tag:
    """A control for a file that may be left out.

    Args:
        label: What the file is.
        hint: What it should hold.
    """
    return ui.div(
        ui.div(views.explained(label, hint), class_="control-label"),
        button("sent", ["Choose a file", ui.span(f": {label}", class_="unseen")]),
        ui.output_ui("chosen"),
        class_="form-group",
    )


@module.server
def server(
    input: Inputs, output: Outputs, session: Session, inbox: Inbox
) -> Callable[[], Path | None]:
    """The file that a `layout` holds, if any. One that is refused leaves the one before in place.

    Args:
        input, output, session: Shiny's.
        inbox: The tab's.
    """
    file: reactive.Value[Path | None] = reactive.value(None)
    refusal: reactive.Value[InputError | None] = reactive.value(None)

    @reactive.effect
    @reactive.event(input.sent)
    def take() -> None:
        arrived = inbox.arrived.get(session.ns("sent"))
        refusal.set(arrived if isinstance(arrived, InputError) else None)
        if isinstance(arrived, Path):
            file.set(arrived)

    @reactive.effect
    @reactive.event(input.remove)
    def remove() -> None:
        file.set(None)
        refusal.set(None)

    @render.ui
    def chosen() -> ui.TagList:
        path, error = file(), refusal()
        remove = ui.input_action_link("remove", "Remove")
        return ui.TagList(
            ui.p(path.name, " ", remove, class_="file") if path else None,
            views.problem(error) if error else None,
        )

    return file
