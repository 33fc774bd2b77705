"""Finished work on disk, so that a run that was stopped carries on where it was."""

import json
import pickle
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from testalloc.base.files import replacing, user_path
from testalloc.engine.execution.code import (
    imported_later,
    library_versions,
    running_digests,
    uninstalled_modules,
    users_modules,
)
from testalloc.engine.execution.packing import pack
from testalloc.engine.loop import AgentRun
from testalloc.engine.tally import Tally

_SUFFIX = ".tally.npz"
_UNREADABLE = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)


class Checkpoints:
    """One file for each agent's run, named by a hash of its settings, its data and testalloc.

    Each file also lists the user's modules that the work may have used, with a hash of each. They
    cannot go into its name, as some are known only once an agent has imported them.

    Args:
        folder: Where the files go. It is made when the first is saved.
    """

    def __init__(self, folder: str | Path) -> None:
        self.folder = user_path(folder)
        self._modules = running_digests({*uninstalled_modules(), *imported_later(users_modules())})
        self._modules_at_start = set(self._modules)
        self._paths: dict[AgentRun, Path] = {}
        self._setup_hashes: dict[object, str] = {}

    def load(self, run: AgentRun) -> Tally | None:
        """What was saved of this run, unless the code has changed since."""
        with suppress(*_UNREADABLE), np.load(self._path(run)) as arrays:
            used = json.loads(arrays["modules"].item())
            if self._modules_at_start <= set(used) and running_digests(used) == used:
                self._modules |= used
                return Tally.from_arrays(arrays)
        return None

    def save(self, run: AgentRun, tally: Tally) -> None:
        """Replace what was saved of this run with its tally so far."""
        self._modules |= running_digests(uninstalled_modules().keys() - self._modules.keys())
        modules = np.array(json.dumps(self._modules))
        with replacing(self._path(run)) as scratch:
            np.savez(scratch, modules=modules, **tally.arrays())  # type: ignore[arg-type]

    def _path(self, run: AgentRun) -> Path:
        if run.setup not in self._setup_hashes:
            self._setup_hashes[run.setup] = _hash(run.setup)
        if run not in self._paths:
            parts = (run.agent, list(run.scores.values()), run.label, library_versions())
            name = _hash((self._setup_hashes[run.setup], parts))
            self._paths[run] = self.folder / f"{name}{_SUFFIX}"
        return self._paths[run]


def discard_checkpoints(folder: Path) -> None:
    """Delete the saved work in a folder, and the folder too if nothing else is in it.

    Args:
        folder: As given to `Checkpoints`.
    """
    for file in folder.glob(f"*{_SUFFIX}"):
        file.unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()


def _hash(value: object) -> str:
    """Code that has no file, as in a notebook, is hashed too; that holds for one process only."""
    import joblib

    if hasattr(sys.modules["__main__"], "__file__") or b"__main__" not in pack(value):
        with suppress(pickle.PicklingError):
            return joblib.hash(value)
    return joblib.hash(pack(value))
