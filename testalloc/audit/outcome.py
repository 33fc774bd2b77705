"""An audit's findings, and saving them with their figures."""

from pathlib import Path

from testalloc.audit.findings import Findings
from testalloc.base.csv_files import basis_column, write_csv
from testalloc.base.folders import replacing_outputs

FILES = ("audit.csv", "trials.csv", "notes.txt", "choices.png", "rationality.png")


class Audit(Findings):
    """What `audit_escape` and `audit_allocation` return.

    Args:
        kind: Which audit made it.
        summary: A row for each subject.
        trials: A row for each subject's trial or day.
        caption: Credits the data, and says so if it is synthetic or modelled.
        notes, caveat: How to read the measures.
    """

    def save(self, folder: str | Path, figures: bool = True) -> None:
        """Write the tables, notes and figures.

        Args:
            folder: An earlier audit there is replaced, and any other file is left alone.
            figures: Whether to draw them.
        """
        with replacing_outputs(folder, FILES) as scratch:
            write_csv(self.summary.assign(data=self.caption), scratch / "audit.csv")
            write_csv(self.trials.assign(**basis_column(self.caption)), scratch / "trials.csv")
            text = "".join(f"{line}\n" for line in (self.caption, self.caveat, *self.notes) if line)
            (scratch / "notes.txt").write_text(text, encoding="utf-8")
            if figures:
                from testalloc.audit.figures import write_figures

                write_figures(self, scratch)
