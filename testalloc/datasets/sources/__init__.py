"""The sources that are known by name."""

NAMED_SOURCES = ("synthetic", "nyt", "nyt-study", "fdoh")


def is_local_path(source: object) -> bool:
    """Whether a source names a file or folder, and is not a URL or one of `NAMED_SOURCES`.

    Args:
        source: What the user gave.

    >>> is_local_path("cases.csv"), is_local_path("fdoh")
    (True, False)
    """
    if isinstance(source, str):
        return source not in NAMED_SOURCES and "://" not in source
    return hasattr(source, "__fspath__")
