"""A text table as people save it: any delimiter, titles above it, blank rows, ragged rows."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from spikeising.arrays import Floats, Ints
from spikeising.errors import InputError
from spikeising.io import limits, numerals

_COMMENT = ("#", "%", "//")
_HEAD = 200  # rows that may come before the table


def read_text(path: Path) -> str:
    """The text of a file."""
    limits.require_at_most(path.stat().st_size, limits.TEXT_BYTES, "bytes of text")
    text = charset_normalizer.from_path(
        path, threshold=1.0, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if text is None:
        raise InputError("it is not a text file. Save the table as CSV.")
    return str(text)


@dataclass(frozen=True)
class Sheet:
    """Rows of text. Row i is `cells[starts[i] : starts[i] + widths[i]]`, from line `lines[i]`.

    Rows are not padded to one width, since one unit's row may be a million times another's.
    """

    cells: NDArray[Any]
    starts: Ints
    widths: Ints
    lines: Ints
    delimiter: str
    header: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path, fits: Callable[[list[str]], bool]) -> "Sheet":
        """Every row that is not blank, and no comment but one that `fits` as the header."""
        lines = read_text(path).splitlines()
        first = next(
            (n for n, line in enumerate(lines) if line.strip() and not _is_comment(line)), 0
        )
        remarks = [n for n in range(first) if lines[n].strip()]
        # numpy.savetxt and NEST write the header as the last comment.
        heading = lines[remarks[-1]].lstrip("#%/ \t") if remarks else ""
        lines = ["" if _is_comment(line) else line for line in lines]
        delimiter = _delimiter(lines)
        names = [name for _, row in _rows([heading], delimiter) for name in row]
        if (
            names
            and fits(names)
            and [len(row) for _, row in _rows(lines[first : first + 1], delimiter)] == [len(names)]
        ):
            lines[remarks[-1]] = heading
        rows, blocks, sizes = _rows(lines, delimiter), [], []
        while block := list(islice(rows, 50_000)):
            blocks.append(np.array(list(chain.from_iterable(r for _, r in block)), StringDType()))
            sizes.append(np.array([(line, len(row)) for line, row in block]))
        if not blocks:
            raise InputError("it has no rows of data. Check that it was saved in full.")
        numbers, widths = np.vstack(sizes).T
        cells = np.strings.strip(np.concatenate(blocks))
        return cls(cells, np.cumsum(widths) - widths, widths, numbers, delimiter)._without_margin()

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def width(self) -> int:
        """The length of the longest row."""
        return int(self.widths.max(initial=0))

    def row(self, number: int) -> NDArray[Any]:
        """The cells of one row."""
        return self.cells[self.starts[number] : self.starts[number] + self.widths[number]]

    def column(self, place: int) -> NDArray[Any]:
        """The cells of one column, with "" for rows that end before it."""
        reached = self.widths > place
        cells = np.full(len(self), "", dtype=StringDType())
        cells[reached] = self.cells[self.starts[reached] + place]
        return cells

    def rows(self, chosen: Any) -> "Sheet":
        """Some of the rows."""
        return replace(
            self, starts=self.starts[chosen], widths=self.widths[chosen], lines=self.lines[chosen]
        )

    def without_first_column(self) -> "Sheet":
        """The columns from the second on."""
        return replace(self, starts=self.starts + 1, widths=self.widths - 1, header=self.header[1:])

    def find_header(self, fits: Callable[[list[str]], bool]) -> int | None:
        """The first row near the top whose names fit."""
        short = np.flatnonzero(self.widths[:_HEAD] < 1000)
        return next((int(row) for row in short if fits(self.row(row).tolist())), None)

    def below(self, header: int) -> "Sheet":
        """The rows under a header, without repeats of that header."""
        names = self.row(header).tolist()
        body = self.rows(slice(header + 1, None))
        last = len(names) - 1
        again = (body.column(last) == names[last]) & (body.column(0) == names[0])
        body = body.rows(~again)
        if len(body) and np.all(body.widths == len(names) + 1) and body._is_counted():
            body = body.without_first_column()  # R gives its row names no heading
        wide = np.flatnonzero(body.widths > len(names))
        if self.delimiter == "," and len(wide) and numerals.is_number(body.row(wide[0])[-1]):
            raise InputError(
                f"line {body.lines[wide[0]]} has more values than the header has names. If its "
                "commas are decimal marks too, save it with semicolons between the columns."
            )
        return replace(body, header=names)

    def body(self) -> "Sheet":
        """The rows from the first that is like the rest, under the header if one precedes it."""

        def texts(row: int) -> list[int]:
            cells = self.row(row)[:50].tolist()
            return [p for p, cell in enumerate(cells) if not numerals.is_number_or_gap(cell)]

        labels = set(texts(len(self) // 2)) & set(texts(len(self) * 3 // 4))
        narrowest = min(2, int(np.median(self.widths)))
        for first in range(min(len(self), _HEAD)):
            words = texts(first)
            if (
                labels.issuperset(words)
                and self.widths[first] >= (narrowest if words else 1)
                and len(words) < self.widths[first]
            ):
                break
        else:
            return replace(self.rows(slice(0)), header=self.row(0).tolist())
        body = self.rows(slice(first, None))
        named = first > 0 and self.widths[first - 1] >= max(
            body.width - body._is_counted(), narrowest
        )
        return self.below(first - 1) if named else body

    def without_footer(self, places: list[int]) -> "Sheet":
        """Without the remarks and totals after the last row that has numbers in these columns."""
        for end in range(len(self), max(len(self) - _HEAD, 0), -1):
            cells = self.row(end - 1).tolist()
            is_total = re.match(
                r"(grand )?(total|sum|mean|average|count)\b", cells[0], re.IGNORECASE
            )
            if not is_total and any(
                p < len(cells) and numerals.is_number(cells[p]) for p in places
            ):
                return self.rows(slice(end))
        return self

    def is_numeric(self, place: int) -> bool:
        """Whether a column holds numbers, judged by a sample."""
        cells = self.rows(slice(None, None, len(self) // 100 + 1)).column(place).tolist()
        return 2 * sum(map(numerals.is_number_or_gap, cells)) > len(cells)

    def numbers(self, place: int, required: bool = False) -> Floats:
        """A column as numbers, with NaN for gaps."""
        values = numerals.parse(self.column(place), self.lines, self.delimiter)
        for row in np.flatnonzero(np.isnan(values))[:1] if required else ():
            raise InputError(
                f"line {self.lines[row]} lacks a number in column {place + 1}. Fill it in or remove the line."
            )
        return values

    def numbers_by_row(self) -> list[Floats]:
        """Every row as numbers."""
        ends = np.cumsum(self.widths)
        places = np.arange(ends[-1]) + np.repeat(self.starts - ends + self.widths, self.widths)
        values = numerals.parse(
            self.cells[places], np.repeat(self.lines, self.widths), self.delimiter
        )
        return np.split(values, ends[:-1])

    def _is_counted(self) -> bool:
        """Whether the first column numbers the rows from one."""
        return self.rows(slice(50)).column(0).tolist() == [
            str(n + 1) for n in range(min(len(self), 50))
        ]

    def _without_margin(self) -> "Sheet":
        sheet = self
        for _ in range(_HEAD):
            if np.any(sheet.cells[sheet.starts] != ""):
                break
            sheet = sheet.without_first_column()
        return sheet


def _is_comment(line: str) -> bool:
    # "#," heads a column of row numbers, and "#N/A" is a spreadsheet's missing value.
    start = line.lstrip()[:4]
    return start.startswith(_COMMENT) and not start.startswith(("#,", "#;", "#N/A"))


def _rows(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    if delimiter == " ":
        lines = [line.replace("\t", " ") for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            while row and not row[-1].strip():
                row.pop()
            if row:
                yield reader.line_num, row
    except csv.Error as error:
        raise InputError(
            f"line {reader.line_num} cannot be split into columns ({error}). Check its quotes."
        ) from None


def _delimiter(lines: list[str]) -> str:
    """The mark between columns. A comma comes last, since it may be a decimal mark."""
    filled = [line for line in lines if line and not line.isspace()]
    sample = [
        re.sub(r'"[^"]*"', "x", line[:2000]).strip() for line in filled[:: len(filled) // 200 + 1]
    ]
    sample = [line for line in sample if re.search(r"[\t;|, ]", line)]
    sample = [
        line for line in sample if re.search(r"(^|[\t;|, ])[-+.]?\d[\d.e+-]*($|[\t;|, ])", line)
    ] or sample

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in sample) > len(sample)

    if mostly(r"\d\.\d+ +-?\d+\.\d") and not mostly("[;|,]"):
        return " "
    for mark in ";\t|":
        if mostly(re.escape(mark)):
            return mark
    spaced_decimals = mostly(r"^(?:(?:[^ ,]+|-?\d+,\d*)(?: +|$)){2,}$") and not re.search(
        r"[^\W\d],[^\W\d]", filled[0]
    )
    return "," if mostly(",") and not spaced_decimals else " "
