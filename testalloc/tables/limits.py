"""How large an input may be. Each limit is checked before the memory is spent."""

from testalloc.base.errors import require

MAX_BYTES = 256 * 2**20  # after unpacking
MAX_FILES = 10_000  # in a folder or archive
MAX_JSON_VALUES = 5_000_000  # each becomes an object in memory, unlike a CSV's cells
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 50_000_000
MAX_COUNTY_DAYS = 10_000_000
MAX_GAP_DAYS = 300  # a longer silence is far more often a mistyped year


def check_bytes(size: int, name: str) -> None:
    """Refuse a file of too many bytes."""
    require(
        size <= MAX_BYTES,
        f"{name} is too large: the limit is {MAX_BYTES // 2**20} MB after unpacking.",
    )


def check_count(count: int, most: int, things: str, name: str) -> None:
    """Refuse a file that holds too many of something."""
    require(count <= most, f"{name} is too large: the limit is {most:,} {things}.")


def check_shape(rows: int, columns: int, name: str) -> None:
    """Refuse a table with too many rows, columns or cells."""
    require(
        rows <= MAX_ROWS and columns <= MAX_COLUMNS and rows * columns <= MAX_CELLS,
        f"{name} is too large, at {rows:,} rows of {columns:,} columns: the limits are "
        f"{MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells.",
    )


def check_panel(days: int, series: int) -> None:
    """Refuse a panel of too many county-days, before it is made."""
    require(
        days * series <= MAX_COUNTY_DAYS,
        f"{days:,} days of {series:,} series is too large: the limit is {MAX_COUNTY_DAYS:,} "
        "county-days. Choose a state or some counties.",
    )
