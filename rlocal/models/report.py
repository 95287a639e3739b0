"""The content of a summary, and its HTML and LaTeX. All of the user's text is escaped here."""

import html
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from rlocal.frames.columns.levels import label_text
from rlocal.models import layout

_LONGEST_FACT = 2000  # characters
_LATEX = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}  # [ and * would attach to a preceding \\
    | {
        symbol: f"\\text{name}{{}}"
        for symbol, name in {
            "\\": "backslash",
            "~": "asciitilde",
            "^": "asciicircum",
            "<": "less",
            ">": "greater",
            "|": "bar",
        }.items()
    }
)


@dataclass(frozen=True)
class TextTable:
    """A table of text. The first cell of a row names it."""

    title: str
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Report:
    """What a result has to say: labelled facts, then tables, then notes."""

    title: str
    facts: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def joined(self, other: "Report") -> "Report":
        """With what another says too. Its tables come first, and nothing is said twice."""
        notes = tuple(dict.fromkeys((*other.notes, *self.notes)))
        tables = {**other.tables, **self.tables, **other.tables}
        return Report(self.title, {**self.facts, **other.facts}, tables, notes)

    def grids(self) -> list[TextTable]:
        """The facts and the tables, with their numbers formatted."""
        facts = [[f"{label}:", _fact(value)] for label, value in self.facts.items()]
        return [TextTable(self.title, [], facts), *(_grid(*item) for item in self.tables.items())]

    def html(self) -> str:
        """HTML that takes its colours from the page, so that it suits light and dark themes."""
        parts = []
        for grid in self.grids():
            side = "right" if grid.header else "left"
            rows = [_html_row(grid.header, "th", side)] if grid.header else []
            rows += [_html_row(row, "td", side) for row in grid.rows]
            caption = (
                '<caption style="caption-side:top;text-align:left;font-weight:bold;'
                f'color:inherit;white-space:nowrap">{_html(grid.title)}</caption>'
            )
            table = '<table style="margin:0 0 1em;color:inherit">'
            parts.append(f"{table}{caption}{''.join(rows)}</table>")
        parts += [f"<p>{_html(note)}</p>" for note in self.notes]
        # These classes stop MathJax from reading a label between two dollar signs as maths.
        return '<div class="tex2jax_ignore mathjax_ignore">' + "\n".join(parts) + "</div>"

    def latex(self) -> str:
        """LaTeX that needs no packages."""
        parts = []
        for grid in self.grids():
            rows = [grid.header, *grid.rows] if grid.header else grid.rows
            lines = [" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in rows]
            lines.insert(bool(grid.header), r"\hline")
            alignment = "l" + ("r" * (len(grid.header) - 1) if grid.header else r"p{0.6\textwidth}")
            parts += [
                r"\begin{center}",
                rf"\textbf{{{grid.title.translate(_LATEX)}}}\par\medskip",
                rf"\begin{{tabular}}{{{alignment}}}",
                *lines,
                r"\hline",
                r"\end{tabular}",
                r"\end{center}",
            ]
        return "\n".join(parts + [note.translate(_LATEX) + r"\par" for note in self.notes])


def _cell(value: Any) -> str:
    return layout.number(value) if isinstance(value, float) else str(value)


def _fact(value: Any) -> str:
    text = _cell(value)
    return text if len(text) <= _LONGEST_FACT else f"{text[:_LONGEST_FACT]} ..."


def _grid(title: str, table: pd.DataFrame) -> TextTable:
    if shown := layout.abridgement(*table.shape):
        title, table = f"{title} ({shown})", table.iloc[: layout.MOST_ROWS, : layout.MOST_COLUMNS]
    columns = [
        [text.strip() for text in layout.numbers(values)]
        if values.dtype.kind == "f"
        else [_cell(value) for value in values]
        for _, values in table.items()
    ]
    rows = zip(map(label_text, table.index), *columns, strict=True)
    header = [str(table.index.name or ""), *map(label_text, table.columns)]
    return TextTable(title, header, [list(row) for row in rows])


def _html(text: str) -> str:
    return html.escape(text).replace("$", "&#36;")


def _html_row(cells: list[str], tag: str, side: str) -> str:
    name, *values = map(_html, cells)
    style = f"padding:0.2em 0.6em;text-align:{side}"
    rest = "".join(f'<{tag} style="{style}">{value}</{tag}>' for value in values)
    return f'<tr><th style="text-align:left">{name}</th>{rest}</tr>'
