"""Labels that people type by hand."""

from unicodedata import normalize

import pandas as pd


def plain_names(labels: pd.Series) -> pd.Series:
    """One name for each label, however it was typed. Signs are kept, as A+ is not A-.

    Args:
        labels: Colours or agents, in any capitals, spacing or Unicode form.

    >>> plain_names(pd.Series(["Red.", "ｒｅｄ", "Dark  red"])).tolist()
    ['red', 'red', 'dark red']
    """
    text = labels.astype("str")
    plain = {name: " ".join(normalize("NFKC", name).casefold().split()) for name in text.unique()}
    return text.map({name: key.rstrip(".") or key for name, key in plain.items()}).astype("str")
