"""The table that `python3 -m bench` prints."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

SCALES = (1, 10)
COLUMNS = ["what", "size", "time", "growth", "floor", "over floor", "peer", "over peer", "memory"]
LEGEND = """
Times are medians. Growth is a row's time, for a whole command its CPU time, over that of the row \
above: past 10 it outgrows its input. \
Over floor and over peer are checkrein's time over theirs. Memory is the peak."""


class Figure(NamedTuple):
    """What one program took."""

    seconds: float
    megabytes: float | None = None
    cpu_seconds: float | None = None

    @property
    def work(self) -> float:
        """Its CPU time if that is known, which a busy machine disturbs less."""
        return self.cpu_seconds or self.seconds


@dataclass
class Row:
    """One thing at one size. A peer that is missing has no figure."""

    what: str
    size: str
    ours: Figure
    floor: tuple[str, Figure] | None = None
    peers: Mapping[str, Figure | None] = field(default_factory=dict)


def clocked(seconds: float) -> str:
    """Write a time in the unit that suits it."""
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.2f} s"


def weighed(figure: Figure) -> str:
    """Write a peak of memory, if it is known."""
    return f"{figure.megabytes:.0f} MB" if figure.megabytes else ""


def beside(ours: Figure, others: Mapping[str, Figure | None]) -> tuple[str, str]:
    """Write the cell that names other programs, and the cell of our time over theirs."""
    named = (
        " ".join(filter(None, [name, clocked(it.seconds), weighed(it) and f"({weighed(it)})"]))
        if it
        else f"{name} is missing"
        for name, it in others.items()
    )
    ratios = (f"{ours.seconds / it.seconds:.2f}" if it else "-" for it in others.values())
    return "; ".join(named), "; ".join(ratios)


def lines(rows: Iterable[Row]) -> Iterator[str]:
    """Write the table as Markdown, with the rows of one thing together."""
    by_what: dict[str, list[Row]] = {}
    for row in rows:
        by_what.setdefault(row.what, []).append(row)
    for usual, *larger in by_what.values():
        for row in (usual, *larger):
            growth = "" if row is usual else f"{row.ours.work / usual.ours.work:.1f}"
            floor = {row.floor[0]: Figure(row.floor[1].seconds)} if row.floor else {}
            own = [row.what if row is usual else "", row.size, clocked(row.ours.seconds), growth]
            others = [*beside(row.ours, floor), *beside(row.ours, row.peers)]
            yield line([*own, *others, weighed(row.ours)])


def line(cells: Iterable[str]) -> str:
    """Write one line of a Markdown table."""
    return f"| {' | '.join(cells)} |"
