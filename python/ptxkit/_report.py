from __future__ import annotations

import dataclasses
import html
import json
import pathlib
import statistics

from ._errors import invalid
from ._native import Path, core


@dataclasses.dataclass(frozen=True)
class Measurement:
    """One contender on one problem."""

    problem: str
    contender: str
    #: Names the kernel that ran.
    description: str
    #: Where and how its result is wrong. Empty if it is right.
    failure: str
    #: The median time of one run, if it was timed.
    microseconds: float | None
    #: Over cuBLASLt's best candidate, if both were timed.
    speedup: float | None


class Report:
    """What `compare` found. It needs no GPU. Print it for a table; a notebook shows its charts."""

    def __init__(self, text: str | bytes) -> None:
        """`text` is JSON from `to_json` or `ptx-gemm --json`, of this or an earlier release."""
        self._json = core.convert_report(text.encode() if isinstance(text, str) else text, "json")
        stored = json.loads(self._json)
        self._rows = [
            [
                Measurement(
                    row["name"],
                    each["contender"],
                    each["description"],
                    each["failure"],
                    each.get("time_us", {}).get("median"),
                    each.get("speedup", {}).get("median"),
                )
                for each in row["measurements"]
            ]
            for row in stored["shapes"]
        ]
        self.measurements = [each for row in self._rows for each in row]
        #: One line for each contender or candidate that failed.
        self.failures: list[str] = stored["summary"]["failures"]

    @staticmethod
    def from_file(path: Path) -> Report:
        return Report(pathlib.Path(path).read_bytes())

    def speedups(self, contender: str, *rivals: str) -> list[tuple[str, float]]:
        """Over the fastest rival, for each problem where one was timed. The default is cuBLASLt."""
        rivals = rivals or ("cublaslt",)
        known = sorted({each.contender for each in self.measurements})
        if contender not in known or not set(rivals) & set(known):
            raise invalid(
                f"the report cannot hold {contender} against {', '.join(rivals)}",
                f"choose from {', '.join(known)}",
            )
        found = []
        for row in self._rows:
            times = {each.contender: each.microseconds for each in row if each.microseconds}
            others = [times[rival] for rival in rivals if rival in times]
            if contender in times and others:
                found.append((row[0].problem, min(others) / times[contender]))
        return found

    def mean_speedup(self, contender: str, *rivals: str) -> float | None:
        """The geometric mean of `speedups`, if there are any."""
        ratios = [ratio for _, ratio in self.speedups(contender, *rivals)]
        return statistics.geometric_mean(ratios) if ratios else None

    def to_json(self) -> str:
        return self._json.decode()

    def to_html(self) -> str:
        """One page with charts, which loads nothing else."""
        return core.convert_report(self._json, "html").decode()

    def to_text(self, *, candidates: bool = False) -> str:
        return core.convert_report(self._json, "candidates" if candidates else "text").decode()

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        # In a frame, the page's style cannot reach the notebook.
        return (
            '<iframe sandbox title="GEMM report" style="width: 100%; height: 48em; border: 0" '
            f'srcdoc="{html.escape(self.to_html())}"></iframe>'
        )
