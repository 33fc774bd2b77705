"""Where a run's data came from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provenance:
    source: str  # the credit; says so if the data is synthetic
    modelled: tuple[str, ...] = ()  # what was modelled and not measured, a sentence each
    notes: tuple[str, ...] = ()  # what was left out and repaired
    digest: str | None = None  # SHA-256 of the cleaned data
    place_noun: str = "counties"  # what the places are, in the plural: "states", "clinics"

    @property
    def caption(self) -> str:
        """The line that goes under every table and figure."""
        return " ".join([self.source.removesuffix(".") + ".", *self.modelled])
