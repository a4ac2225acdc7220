"""What a step will do, known before it runs."""

import html
import json
import os
from collections.abc import Callable, Sequence
from typing import Any

from ._files import write_whole


class Plan:
    """Prints as `shoal-run` prints it. Figures are for one rank and one step."""

    __module__ = "shoal"

    def __init__(self, text: str, report: dict[str, Any], render: Callable[[], str]) -> None:
        self._text = text
        self._render = render
        self.report = report
        """The JSON report."""
        self.ranks: int = report["ranks"]
        self.strategy: str = report["strategy"]
        self.sent_bytes: int = report["sent_bytes_per_rank"]
        self.peak_bytes: int = report["peak_bytes_per_rank"]
        self.predicted_seconds: float = report["predicted_step_seconds"]

    def among(self, plans: Sequence["Plan"], remarks: Sequence[str]) -> "Plan":
        """As the largest of the programs that one call runs, one after another."""
        lines = [repr(self), *(f"  note             {remark}" for remark in remarks)]
        whole = Plan("", self.report, self._render)
        whole.sent_bytes = sum(plan.sent_bytes for plan in plans)
        whole.peak_bytes = max(plan.peak_bytes for plan in plans)
        whole.predicted_seconds = sum(plan.predicted_seconds for plan in plans)
        if len(plans) > 1:
            lines.append(
                f"  whole call       {len(plans)} programs, of which this is the largest: "
                f"{whole.sent_bytes:,} bytes sent, {whole.peak_bytes:,} at the peak, and "
                f"{1e3 * whole.predicted_seconds:.3g} ms"
            )
        whole._text = "\n".join(lines)
        return whole

    def html(self) -> str:
        """The report as one page, with the other strategies beside this one."""
        return self._render()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the report to a file that ends in .html or .json."""
        suffix = os.path.splitext(path)[1].lower()
        if suffix not in (".html", ".json"):
            raise ValueError(f"{os.fspath(path)}: a report's name must end in .html or .json")
        text = self.html() if suffix == ".html" else json.dumps(self.report, indent=2) + "\n"
        write_whole(path, text.encode())

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"
