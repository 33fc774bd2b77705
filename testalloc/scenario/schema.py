"""The keys of a scenario, and the types of their values."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Any, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
)

from testalloc.base.errors import InputError, suggest
from testalloc.datasets.load import Day
from testalloc.model.evaluators.feedback import Feedback
from testalloc.model.world import World
from testalloc.results.comparison import MARGIN

Whole = Annotated[
    int, BeforeValidator(lambda x: int(x) if isinstance(x, float) and x.is_integer() else x)
]
ByCounty = dict[str, float] | str  # by name, or the path of a table
ByHeader = dict[str, str | list[str]]
Limit = Whole | dict[str, Whole] | str


class Section(BaseModel):
    """A table of a scenario, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


def _section(settings: type, **more: Any) -> type[Section]:
    """A section with the fields of a dataclass, each of them optional."""
    own = {f.name: ((Whole if f.type is int else f.type) | None, None) for f in fields(settings)}  # type: ignore[operator]
    return create_model(settings.__name__, __base__=Section, **own, **more)  # type: ignore[call-overload]


WorldSection = _section(World, routine_tests_per_head=(float | None, None))
FeedbackSection = _section(Feedback)


class Data(Section):
    """The arguments of `load_data`."""

    source: str = "synthetic"
    state: str | None = None
    counties: list[str] | None = None
    columns: ByHeader | None = None
    where: ByHeader | None = None
    exclude: ByHeader | None = None
    places: dict[str, str] | None = None
    periods: str | None = None
    encoding: str | None = None
    repeats: str | None = None
    populations: ByCounty | None = None
    test_totals: ByCounty | None = None
    seed: Annotated[Whole, Field(ge=0)] = 0
    counts: str | None = None
    test_counts: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    sheet: str | None = None


class ShippingSection(Section):
    """The arguments of `Shipping`. A limit by county may be a file."""

    box_size: Whole = 1
    minimum: Limit = 0
    maximum: Limit | None = None
    population_share: float | None = None
    share_cap: float | None = None
    every: Whole = 1
    transit: Whole = 0


class StockSection(Section):
    """The arguments of `Stock`."""

    uptake: float = 1.0
    reported: float = 1.0
    capacity: Limit | None = None
    shelf_life: Whole | None = None


class Windows(Section):
    """Spans of `days`, or any other keys as names of spans: `winter = [first, last]`."""

    model_config = ConfigDict(extra="allow")

    days: Whole | None = None
    step: Whole | None = None


class ClassSection(Section):
    """A name or import path. Any other key is a parameter of that class."""

    model_config = ConfigDict(extra="allow")

    name: str
    label: str | None = None


class Settings(Section):
    """One case of a scenario."""

    format_version: Annotated[Whole, Field(ge=1, le=1)] = 1
    title: str | None = None
    start: Day | None = None
    end: Day | None = None
    kits_per_day: Whole | str | None = None
    kits_per_shipment: Whole | None = None
    price_per_kit: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    weights: ByCounty | None = None
    replications: Whole = 200
    seed: Whole = 0
    baseline: str | None = None
    margin: Annotated[float, Field(ge=0, le=1)] = MARGIN
    data: Data = Data()
    evaluator: ClassSection | None = None
    world: WorldSection = WorldSection()  # type: ignore[valid-type]
    shipping: ShippingSection = ShippingSection()
    stock: StockSection = StockSection()
    uncertainty: dict[str, Any] = {}
    feedback: FeedbackSection | None = None  # type: ignore[valid-type]
    windows: Windows | None = None
    agents: list[ClassSection] = [
        ClassSection(name=n) for n in ("naive", "epsilon-greedy", "ucb1", "thompson")
    ]
    scores: list[ClassSection] = [ClassSection(name="positives")]
    consumers: list[ClassSection] = []
    published: dict[str, float] = {}


def validated(raw: Mapping[str, Any]) -> Settings:
    """One case's settings, or an error about the first key at fault."""
    try:
        return Settings.model_validate(raw)
    except ValidationError as error:
        problems = error.errors()
    problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
    path = [str(part) for part in problem["loc"] if not isinstance(part, int)]
    if problem["type"] == "extra_forbidden":
        raise InputError(_unknown(path))
    key = ".".join(path[: 2 if _keys(path[0]) else 1])
    if problem["type"] == "missing":
        raise InputError(f"The scenario lacks {key}.")
    if problem["type"] in ("model_type", "list_type", "dict_type") and len(path) == 1:
        form = f"[[{key}]]" if key in ("agents", "scores", "consumers") else f"[{key}]"
        raise InputError(f"{key} must be a table: write {form}, then its keys.")
    raise InputError(f"{problem['msg'].replace('Input', key)}, not {problem['input']!r}.")


def _keys(section: str) -> list[str]:
    annotation = Settings.model_fields[section].annotation
    kinds = (annotation, *get_args(annotation))
    return [key for kind in kinds for key in getattr(kind, "model_fields", ())]


def _unknown(path: list[str]) -> str:
    key = path[-1]
    message = f"Unknown key {key!r}" + (f" in [{path[0]}]." if path[1:] else ".")
    if path[1:] and key in Settings.model_fields:
        return f"{message} It belongs at the top, before any [section]."
    for section in Settings.model_fields:
        if key in _keys(section):
            return f"{message} It belongs in [{section}]."
    return f"{message} {suggest(key, _keys(path[0]) if path[1:] else Settings.model_fields)}"
