"""From a text file to rows of cells, whatever parts the columns."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

import charset_normalizer

from spikeising.io import limits
from spikeising.support.errors import InputError

# "#," heads a column of row numbers, and "#N/A" and "#REF!" are a spreadsheet's errors.
_COMMENT = re.compile(r"\s*(?:#(?![,;]|N/A|[A-Z/0]+[!?])|%|//|```)")
_UNIT_APART = re.compile(r" +(?=[(\[][^\W\d]+[)\]])")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_text(path: Path) -> str:
    """The text of a file."""
    limits.require_room_for_text(path)
    matches = charset_normalizer.from_path(path, threshold=1.0, cp_isolation=_ENCODINGS)
    # The library finds a µ or a − untidy, and would rather take its bytes for two or three letters.
    is_utf_8 = any(match.encoding == "utf_8" for match in matches)
    text = next((m for m in matches if not (is_utf_8 and m.encoding == "cp1252")), None)
    if text is None:
        raise InputError(f"{path.name} is not text. Save the table as CSV, in UTF-8.")
    return unicodedata.normalize("NFC", str(text))


def data_lines(path: Path, is_header: Callable[[list[str]], bool]) -> tuple[list[str], str]:
    """The lines with their comments blanked, and the delimiter.

    numpy.savetxt and NEST write the header as a comment, so one that names the columns is kept.
    """
    written = read_text(path).splitlines()
    lines = ["" if _COMMENT.match(line) else line.rstrip(" ") for line in written]
    delimiter = _delimiter(lines)
    first = next((number for number, line in enumerate(lines) if line), 0)
    remarks = [number for number in range(first) if written[number].strip()]
    if remarks:
        heading = written[remarks[-1]].lstrip("#%/ \t").replace('"', "")
        pair = [row for _, row in rows([heading, lines[first]], delimiter)]
        if len(pair) == 2 and len(pair[0]) == len(pair[1]) and is_header(pair[0]):
            lines[remarks[-1]] = heading
    return lines, delimiter


def rows(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with its line number and without its empty cells at the end."""
    if delimiter == " ":  # a unit in brackets belongs to the heading before it
        lines = [_UNIT_APART.sub("", line.replace("\t", " ")) for line in lines]
    reader = csv.reader(
        (f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    try:
        for row in reader:
            while row and not row[-1].strip():
                row.pop()
            if row:
                yield reader.line_num, row
    except csv.Error as error:
        raise InputError(
            f"it cannot be split into columns at line {reader.line_num} ({error}). Check that "
            "every quotation mark is closed."
        ) from None


def _delimiter(lines: list[str]) -> str:
    """The mark between columns. A comma comes last, since it may be a decimal mark."""
    filled = [line for line in lines if line and not line.isspace()]
    spread = filled[:: len(filled) // 200 + 1]
    sample = [re.sub(r'"[^"]*"', "1", line[:2000]).strip() for line in spread]
    sample = [line for line in sample if re.search(r"[\t;|, ]", line)]
    has_number = re.compile(r"(^|[\t;|, ])[-+.]?\d[\d.e+-]*($|[\t;|, ])")
    if 2 * len(sample) < len(spread) and not any(map(has_number.search, sample)):
        return "\t"  # one column, whose heading may have spaces
    sample = list(filter(has_number.search, sample)) or sample

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in sample) > len(sample)

    if mostly(r"\d\.\d+ +-?\d+\.\d") and not mostly("[;|,]"):
        return " "
    for mark in ";\t|":
        if mostly(re.escape(mark)):
            return mark
    if not mostly(","):
        return " "
    # As in "3 0,25", unless a header shows the comma between names.
    decimal_commas = mostly(r"^(?:(?:[^ ,]+|-?\d+,\d+)(?: +|$)){2,}$")
    return " " if decimal_commas and not re.search(r"[^\W\d],[^\W\d]", filled[0]) else ","
