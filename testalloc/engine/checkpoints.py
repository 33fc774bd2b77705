"""Finished work on disk, so that a run that was stopped carries on where it was."""

import pickle
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import joblib
import numpy as np

from testalloc.base.files import replacing
from testalloc.engine.execution.packing import code_digest, pack
from testalloc.engine.loop import AgentRun
from testalloc.engine.tally import Tally

_SUFFIX = ".tally.npz"
_UNREADABLE = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)


class Checkpoints:
    """One file for each entry, named by a hash of its settings, data and code."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._code = folder, code_digest()
        self._paths: dict[AgentRun, Path] = {}
        self._hashes: dict[object, str] = {}

    def load(self, entry: AgentRun) -> Tally | None:
        with suppress(*_UNREADABLE), np.load(self._path(entry)) as arrays:
            return Tally.from_arrays(arrays)
        return None

    def save(self, entry: AgentRun, tally: Tally) -> None:
        with replacing(self._path(entry)) as scratch:
            np.savez(scratch, allow_pickle=False, **tally.arrays())

    def _path(self, entry: AgentRun) -> Path:
        if entry.setup not in self._hashes:
            self._hashes[entry.setup] = _hash(entry.setup)
        if entry not in self._paths:
            parts = (entry.agent, list(entry.scores.values()), entry.label, np.__version__)
            name = joblib.hash((self._code, self._hashes[entry.setup], _hash(parts)))
            self._paths[entry] = self.folder / f"{name}{_SUFFIX}"
        return self._paths[entry]


def discard_checkpoints(folder: Path) -> None:
    for file in folder.glob(f"*{_SUFFIX}"):
        file.unlink()
    with suppress(OSError):
        folder.rmdir()


def _hash(value: object) -> str:
    """Code that has no file, as in a notebook, is hashed too; that holds for one process only."""
    packed = pack(value)
    if hasattr(sys.modules["__main__"], "__file__") or b"__main__" not in packed:
        with suppress(pickle.PicklingError):
            return joblib.hash(value)
    return joblib.hash(packed)
