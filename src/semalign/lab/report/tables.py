"""A table for people to read, as plain text, Markdown or LaTeX."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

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
class ResultTable:
    """Cells of text under a caption, which is the `title` and then the `note`.

    The first `names` columns are aligned left, and the rest, which hold numbers, right.
    """

    title: str
    header: list[str]
    rows: list[list[str]]
    names: int = 1
    note: str = ""

    @classmethod
    def from_columns(
        cls, title: str, columns: dict[str, list[str]], names: int = 1, note: str = ""
    ) -> Self:
        """From the cells under each heading."""
        rows = [list(row) for row in zip(*columns.values(), strict=True)]
        return cls(title, list(columns), rows, names, note)

    def text(self) -> str:
        """Aligned columns, for a terminal."""
        rows = [[one_line(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        formats = [f"{side}{width}" for side, width in zip(self._sides("<>"), widths, strict=True)]
        lines = ("  ".join(map(format, row, formats)).rstrip() for row in rows)
        note = textwrap.wrap(one_line(self.note), 100, break_on_hyphens=False)
        return "\n".join([one_line(self.title), *note, *lines]) + "\n"

    def markdown(self) -> str:
        """A heading, the note and a pipe table."""
        rows = [[markdown(cell) for cell in row] for row in (self.header, *self.rows)]
        rows.insert(1, self._sides(["---", "---:"]))
        lines = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        paragraphs = f"## {markdown(self.title)}", markdown(self.note), lines
        return "\n\n".join(filter(None, paragraphs)) + "\n"

    def latex(self, label: str) -> str:
        """As many booktabs floats as it takes for each to fit a page. The first has the label."""
        across = 6 if max(map(len, self.header)) < 15 else 5
        first, *others = self.parts(across, down=40)
        return "\n".join([first._float(label), *(part._float() for part in others)])

    def parts(self, across: int, down: int = 10**9) -> Iterator[Self]:
        """Tables of at most so many rows and columns of numbers, each with the names."""
        lefts = range(self.names, len(self.header), across) or [self.names]
        tops = range(0, len(self.rows), down)
        for left, top in product(lefts, tops):
            header, *rows = (
                row[: self.names] + row[left : left + across]
                for row in (self.header, *self.rows[top : top + down])
            )
            is_first = left == self.names and top == 0
            title = self.title if is_first else f"{self.title}, continued"
            yield replace(self, title=title, header=header, rows=rows)

    def _float(self, label: str = "") -> str:
        header, *rows = (" & ".join(map(latex, row)) + r" \\" for row in (self.header, *self.rows))
        caption = latex(f"{self.title}. {self.note}".strip())
        lines = [
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{caption}}}" + (rf"\label{{{label}}}" if label else ""),
            rf"\begin{{tabular}}{{{''.join(self._sides('lr'))}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def _sides(self, marks: Sequence[str]) -> list[str]:
        return [marks[position >= self.names] for position in range(len(self.header))]


def markdown(text: str) -> str:
    """Text that stays text in Markdown."""
    escaped = re.sub(r"[][\\`*_<>|&~$]", r"\\\g<0>", one_line(text))
    return f"**{escaped}**" if isinstance(text, Bold) else escaped


def latex(text: str) -> str:
    """Text that stays text in LaTeX."""
    escaped = one_line(text).translate(LATEX_ESCAPES)
    return rf"\textbf{{{escaped}}}" if isinstance(text, Bold) else escaped


def score_cells(values: Sequence[float | None]) -> list[str]:
    """Cells of three decimals, with all that read as the highest in bold. None is left blank."""
    cells = ["" if value is None else f"{value:.3f}" for value in values]
    return [Bold(cell) if cell and cell == max(cells) else cell for cell in cells]


def latex_document(tables: Sequence[ResultTable], label: str, notes: str = "") -> str:
    """A file to include in a paper, with tables labelled `label`, `label-2` and so on."""
    parts = [f"% Needs \\usepackage{{booktabs}}.\n{latex(notes)}\n"]
    for number, table in enumerate(tables, start=1):
        parts.append(table.latex(label if number == 1 else f"{label}-{number}"))
    return "\n".join(parts)
