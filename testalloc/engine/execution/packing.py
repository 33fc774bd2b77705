"""Carrying users' own code along with their objects."""

import pickle
import sys
import threading
from typing import Any

import cloudpickle

from testalloc.engine.execution.code import users_modules

_REGISTRY = threading.Lock()  # cloudpickle has one list of modules for all threads


def pack(value: Any) -> bytes:
    """A pickle that holds the code of the user's modules, which a worker may not have.

    Args:
        value: Anything that cloudpickle can store.
    """
    with _REGISTRY:
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [sys.modules[name] for name in users_modules() if name not in registered]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return cloudpickle.dumps(value)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def unpack(packed: bytes) -> Any:
    """A copy of the value that was packed.

    Args:
        packed: What `pack` returned.
    """
    return pickle.loads(packed)
