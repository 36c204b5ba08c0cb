"""A table for people to read, as plain text, Markdown or LaTeX."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from semalign.core.terminal import one_line

LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After the \\ that ends a row, a bare [ or * would be read as its argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "→": r"$\to$",
        "†": r"$^\dagger$",
    }
)


class Bold(str):
    """A cell that stands out."""


@dataclass(frozen=True)
class Table:
    """The first `names` columns are aligned left, and the rest, which hold numbers, right."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    names: int = 1

    def text(self) -> str:
        rows = [[one_line(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        formats = [f"{side}{width}" for side, width in zip(self._sides("<>"), widths, strict=True)]
        lines = ("  ".join(map(format, row, formats)).rstrip() for row in rows)
        return "\n".join([one_line(self.caption), *lines]) + "\n"

    def markdown(self) -> str:
        rows = [[markdown(cell) for cell in row] for row in (self.header, *self.rows)]
        rows.insert(1, self._sides(["---", "---:"]))
        lines = (f"| {' | '.join(row)} |" for row in rows)
        return "\n".join([f"## {markdown(self.caption)}", "", *lines]) + "\n"

    def latex(self) -> str:
        """As many floats as it takes for each to fit a page."""
        across = 6 if max(map(len, self.header)) < 15 else 5
        return "\n".join(part._float() for part in self.parts(across, down=45))

    def parts(self, across: int, down: int = 10**9) -> Iterator["Table"]:
        """Tables of at most so many rows and columns of numbers, each with the names."""
        lefts, tops = range(self.names, len(self.header), across), range(0, len(self.rows), down)
        for left, top in product(lefts, tops):
            header, *rows = (
                row[: self.names] + row[left : left + across]
                for row in (self.header, *self.rows[top : top + down])
            )
            caption = self.caption + ", continued" * (left + top > self.names)
            yield Table(caption, header, rows, self.names)

    def _float(self) -> str:
        header, *rows = (" & ".join(map(latex, row)) + r" \\" for row in (self.header, *self.rows))
        lines = [
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{latex(self.caption)}}}",
            rf"\begin{{tabular}}{{{''.join(self._sides('lr'))}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def _sides(self, marks: Sequence[str]) -> list[str]:
        return [marks[place >= self.names] for place in range(len(self.header))]


def markdown(text: str) -> str:
    escaped = re.sub(r"[][\\`*_<>|&~$]", r"\\\g<0>", one_line(text))
    return f"**{escaped}**" if isinstance(text, Bold) else escaped


def latex(text: str) -> str:
    escaped = one_line(text).translate(LATEX_ESCAPES)
    return rf"\textbf{{{escaped}}}" if isinstance(text, Bold) else escaped


def scores(values: Sequence[float | None]) -> list[str]:
    """Cells of three decimals, the highest in bold; a missing value is left blank."""
    cells = ["" if value is None else f"{value:.3f}" for value in values]
    return [Bold(cell) if cell and cell == max(cells) else cell for cell in cells]


def from_columns(caption: str, columns: dict[str, list[str]], names: int = 1) -> Table:
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table(caption, list(columns), rows, names)
