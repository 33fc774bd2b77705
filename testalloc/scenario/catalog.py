"""The agents, scores, evaluators and consumers that scenarios can name."""

import importlib
import inspect
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

import testalloc
from testalloc.base.errors import InputError, listing, require, require_choice
from testalloc.results.about import built_in

_PLAIN = (int, float, bool, str, int | None, float | None, str | None)


@dataclass(frozen=True)
class Catalog:
    """One kind of class that a scenario can name.

    Args:
        kind: The word for it in messages.
        base: The public name of its base class.
        ending: How the built-in classes' own names end, if not with `base`.
    """

    kind: str
    base: str
    ending: str = ""

    @property
    def classes(self) -> Mapping[str, type]:
        """The built-in classes by name."""
        return built_in(self.ending or self.base)

    def find(self, name: str, folder: Path = Path()) -> type:
        """A built-in class by its name, or the user's own as "module:Class"."""
        if name in self.classes or not {":", "."} & set(name):
            require_choice(self.kind, name, self.classes)
            return self.classes[name]
        found = _imported(name, folder)
        is_one = isinstance(found, type) and issubclass(found, getattr(testalloc, self.base))
        require(is_one, f"{name} is not a subclass of testalloc.{self.base}.")
        missing = sorted(getattr(found, "__abstractmethods__", ()))
        require(not missing, f"{name} needs the method {listing(missing)}.")
        return found

    def build(self, name: str, settings: Mapping[str, Any], folder: Path = Path()) -> Any:
        """An object of the named class, with its settings checked against the constructor."""
        found = self.find(name, folder)
        known = parameters(found)
        open_ended = any(p.kind is p.VAR_KEYWORD for p in known.values())
        for key, value in settings.items():
            if key in known:
                _check_type(name, known[key], value)
            elif not open_ended:
                require(known, f"{name} takes no parameters, so not {key!r}.")
                require_choice(f"{name} parameter", key, known)
        try:
            inspect.signature(found.__init__).bind(None, **settings)  # type: ignore[misc]
        except TypeError as error:
            raise InputError(f"{name}: {error}.") from None
        return found(**settings)


def parameters(kind: type) -> dict[str, inspect.Parameter]:
    """What a class's constructor takes, but for `label`."""
    constructor = kind.__init__  # type: ignore[misc]
    if constructor is object.__init__:
        return {}
    _, *taken = inspect.signature(constructor).parameters.values()
    return {parameter.name: parameter for parameter in taken if parameter.name != "label"}


def _check_type(name: str, parameter: inspect.Parameter, value: object) -> None:
    if parameter.annotation in _PLAIN:
        try:
            TypeAdapter(parameter.annotation).validate_python(value, strict=True)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].replace("Input", parameter.name)
            raise InputError(f"{name}: {problem}, not {value!r}.") from None


def _imported(path: str, folder: Path) -> Any:
    module, _, name = path.rpartition(":" if ":" in path else ".")
    module = module.removesuffix(".py").replace("/", ".")
    require(module and module[0] != ".", f"Write an import path as module:Class, not {path!r}.")
    sys.path += [p for p in (str(folder.resolve()), str(Path.cwd())) if p not in sys.path]
    importlib.invalidate_caches()
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise InputError(f"Cannot load {path}: {error}") from None


AGENTS = Catalog("agent", "Agent")
SCORES = Catalog("score", "ScoringStrategy", "Score")
EVALUATORS = Catalog("evaluator", "TestKitEvaluator")
CONSUMERS = Catalog("consumer", "ResultConsumer")
