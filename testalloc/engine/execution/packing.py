"""Carrying users' own code along with their objects."""

import hashlib
import pickle
import site
import sys
import sysconfig
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

_PACKAGE = Path(__file__).parents[2]


def pack(value: Any) -> bytes:
    """A pickle that holds the code of the user's modules, which a worker may not have."""
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in _users_modules() if module.__name__ not in registered]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(value)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def unpack(packed: bytes) -> Any:
    return pickle.loads(packed)


def code_digest() -> str:
    """Changes when testalloc's source does, or that of a module of the user's."""
    files = {*_PACKAGE.rglob("*.py"), *(Path(str(m.__file__)) for m in _users_modules())}
    sources = (file.read_bytes() for file in sorted(files) if file.is_file())
    return hashlib.sha256(b"\0".join(sources)).hexdigest()


def _users_modules() -> list[ModuleType]:
    """Those loaded from outside Python, its installed packages and testalloc."""
    places = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    installed = (*places, str(_PACKAGE))
    found = []
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if file and module.__name__ == name and not file.startswith(installed):
            found.append(module)
    return found
