"""Slow work behind the page. Shiny draws all tabs in one thread, so none may be done there."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from shiny import Inputs, Outputs, Session, module, reactive, render, req, ui
from starlette.responses import HTMLResponse

from testalloc.app import views
from testalloc.app.processes import Work, run_apart
from testalloc.base.errors import InputError
from testalloc.reporting import words

Result = TypeVar("Result")

_PROGRESS_SECONDS = 0.25  # between redraws of the bar


def in_background(prepare: Callable[[], Callable[[], Result]]) -> Callable[[], Result]:
    """Like `reactive.calc`, for work of a few seconds. Outputs keep their content while they wait.

    Args:
        prepare: Reads the reactive values, and returns the work to do in a thread.
    """

    @reactive.extended_task
    async def task(work: Callable[[], Result]) -> Result:
        return await asyncio.to_thread(work)

    @reactive.calc
    def started() -> None:
        work = prepare()
        task.cancel()
        task.invoke(work)

    def result() -> Result:
        started()
        # Work is cancelled when newer work starts, so the output stays marked as in progress.
        req(task.status() != "cancelled", cancel_output="progress")
        return task.result()

    return result


@module.ui
def layout(label: str) -> ui.Tag:
    """The buttons and the bar of a long job, and room for the page that it makes.

    Args:
        label: Of the button that starts it.
    """
    return ui.div(
        ui.div(
            ui.input_action_button("start", label, class_="btn-primary"),
            ui.input_action_button("stop", "Stop", class_="stop"),
            ui.output_ui("progress"),
            class_="actions",
        ),
        ui.output_ui("remark", aria_live="polite"),
        ui.output_ui("outcome"),
        class_="job",
    )


@module.server
def server(
    input: Inputs,
    output: Outputs,
    session: Session,
    prepare: Callable[[], Work],
    name: str,
    extras: Callable[[], ui.TagChild] = lambda: None,
) -> Callable[[], Any]:
    """Run a job when it is asked for, and show its page. Returns the work that made that page.

    Args:
        input, output, session: Shiny's.
        prepare: A `reactive.calc` of the work that the settings call for.
        name: What the page is, such as "report".
        extras: Returns what goes beside the button that downloads it.
    """
    steps = [0, 0]  # done, and in all

    def note(done: int, total: int) -> None:
        steps[:] = done, total

    @reactive.extended_task
    async def job(work: Work) -> tuple[Work, str]:
        note(0, 0)
        return work, await run_apart(work, note)

    session.on_ended(job.cancel)

    @reactive.effect
    @reactive.event(input.start)
    def start() -> None:
        with suppress(InputError):  # `remark` shows it
            work = prepare()
            job.cancel()
            job.invoke(work)

    @reactive.effect
    @reactive.event(input.stop)
    def stop() -> None:
        job.cancel()

    @render.ui
    def progress() -> ui.TagChild:
        if job.status() != "running":
            return None
        reactive.invalidate_later(_PROGRESS_SECONDS)
        done, total = steps
        bar = ui.tags.progress(value=done or None, max=total or None, aria_label="Progress")
        return [bar, f"{words.share(done / total)} done" if total else "Starting…"]

    @render.ui
    @views.or_problem
    def remark() -> ui.TagChild:
        req(input.start())
        wanted, status = prepare(), job.status()
        if status == "cancelled":
            return ui.p("Stopped. Nothing is running.")
        if status in ("success", "error") and job.result()[0] != wanted:
            text = f"The data or settings have changed since this {name} was made. Run it again."
            return ui.p(text, class_="caution")
        return None

    @render.ui
    def outcome() -> ui.TagChild:
        if job.status() != "success":
            return None
        address = session.dynamic_route("page", lambda _: HTMLResponse(page))
        _, page = job.result()
        return ui.TagList(
            ui.div(ui.download_button("file", f"Download the {name}"), extras(), class_="actions"),
            ui.tags.iframe(src=address, title=f"The {name}"),
        )

    @render.download_button(filename=f"{name}.html")
    def file() -> Iterator[str]:
        yield job.result()[1]

    return lambda: job.result()[0]
