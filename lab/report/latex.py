"""Tables as LaTeX that fits a column or a page at its own size, with no package but booktabs.

Long texts wrap. Columns that still don't fit go on in another block beneath, and rows in another float.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from matplotlib import font_manager

from lab.report.style import COLUMN, PAGE, Style
from lab.report.table import Heading, Table
from lab.report.words import capitalised, one_line

_THAI = "[\u0e00-\u0e7f]+"
_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*-`'"},  # arguments of a preceding \\, and ligatures
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "−": "$-$",
    "–": "--",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "ρ": r"$\rho$",
}
# Lengths are in points. DejaVu Serif at this size is wider than Times or Computer Modern at 9 points,
# which is \footnotesize in an 11-point article.
_MEASURING_SIZE = 8.2
_SPREAD_SCALE = 0.9  # \scriptsize against \footnotesize
_GAP = 6  # between columns
_NARROWEST_TEXT = 95
_LONGEST_WORD = 16  # a longer one may break anywhere
_LINES_ON_A_PAGE = 60
_CAPTION_SCALE = 1.25  # of its letters and lines, against the table's


def latex(text: str) -> str:
    r"""Thai goes through `\labthai`, with which a paper switches the font."""
    escaped = "".join(_ESCAPES.get(sign, sign) for sign in one_line(text))
    escaped = re.sub(r"(?<=\w)\{([-'])\}(?=\w)", r"\1", escaped)
    return re.sub(_THAI, lambda run: rf"\labthai{{{run[0]}}}", escaped)


def tabulars(table: Table) -> str:
    """With no float around them."""
    return _with_thai("\n\\par\\medskip\n".join(_parts(table, PAGE, _LINES_ON_A_PAGE - 6)) + "\n")


def table_floats(table: Table, style: Style, caption: str, name: str) -> str:
    """In one column if the style says so or if it fits there, and else across the page."""
    inches = style.inches(COLUMN if _fits(table, COLUMN) else PAGE)
    caption_lines = _CAPTION_SCALE * (2 + len(_wrapped(caption, 72 * inches / _CAPTION_SCALE)))
    first, *others = _parts(table, inches, max(15, _LINES_ON_A_PAGE - int(caption_lines)))
    floats = [_float("table", inches, first, caption, f"tab:{name}")]
    for number, part in enumerate(others, 2):
        floats.append(_float("table", inches, part, style.say("Continued."), f"tab:{name}-{number}"))
    return _with_thai("\n".join(floats))


def figure_float(inches: float, caption: str, name: str) -> str:
    picture = rf"\includegraphics{{{name}.pdf}}"
    return _with_thai(_float("figure", inches, picture, caption, f"fig:{name}"))


def _float(kind: str, inches: float, body: str, caption: str, label: str) -> str:
    kind += "*" if inches > COLUMN else ""
    lines = [r"\centering", body, rf"\caption{{{latex(caption)}}}", rf"\label{{{label}}}"]
    return "\n".join([rf"\begin{{{kind}}}[tp]", *lines, rf"\end{{{kind}}}", ""])


def _with_thai(text: str) -> str:
    return "\\providecommand{\\labthai}[1]{#1}%\n" + text if re.search(_THAI, text) else text


def _parts(table: Table, inches: float, most_lines: int) -> list[str]:
    """Each for a float of its own."""
    parts: list[list[str]] = [[]]
    lines = 0
    for columns in column_blocks(table, inches):
        block = table.take(columns=columns)
        widths = _widths(block, inches)
        for rows, height in _row_blocks(block, widths, most_lines):
            if parts[-1] and lines + height > most_lines:
                parts.append([])
                lines = 0
            parts[-1].append(_tabular(block.take(rows=rows), widths))
            lines += height
    start = r"{\footnotesize\setlength{\tabcolsep}{" + f"{_GAP // 2}pt}}%\n"
    return [start + "\n\\par\\medskip\n".join(part) + r"\par}" for part in parts]


def column_blocks(table: Table, inches: float = PAGE) -> list[list[int]]:
    """Each repeats the first column. Columns under one heading stay together where they can."""
    blocks = [[0]]
    for _, group in groupby(range(1, len(table.header)), lambda at: _group(table.header[at]) or at):
        together = list(group)
        can_stay = _fits(table.take(columns=[0, *together]), inches)
        for columns in [together] if can_stay else [[at] for at in together]:
            if blocks[-1][1:] and not _fits(table.take(columns=blocks[-1] + columns), inches):
                blocks.append([0])
            blocks[-1] += columns
    return blocks


def _row_blocks(table: Table, widths: list[float], most_lines: int) -> Iterator[tuple[list[int], int]]:
    """Rows that fit a float, and their height in lines."""
    headings = zip(table.header, widths, strict=True)
    heading_lines = 3 + max(len(_wrapped(heading, width)) for heading, width in headings)  # with the rules
    rows: list[int] = []
    height = heading_lines
    for at, row in enumerate(table.rows):
        lines = max(len(_wrapped(text, width)) for text, width in zip(row, widths, strict=True))
        if rows and height + lines > most_lines:
            yield rows, height
            rows, height = [], heading_lines
        rows.append(at)
        height += lines
    yield rows, height


def _fits(table: Table, inches: float) -> bool:
    return sum(_widths(table, inches)) <= _room(table, inches) + 0.01


def _room(table: Table, inches: float) -> float:
    return 72.27 * inches - _GAP * (len(table.header) - 1)


def _widths(table: Table, inches: float) -> list[float]:
    """The widest texts give way first. Numbers never do."""
    widths = [_natural_width(table, column) for column in range(len(table.header))]
    for group, members in groupby(range(len(widths)), lambda at: _group(table.header[at])):
        columns = list(members)
        spanned = sum(widths[at] + _GAP for at in columns) - _GAP
        widths[columns[-1]] += max(0, _widest_word(group) - spanned)

    def limited(limit: float) -> list[float]:
        return [
            width if is_number else min(width, limit)
            for width, is_number in zip(widths, numbers, strict=True)
        ]

    numbers, room = table.is_number, _room(table, inches)
    limits = range(int(room), _NARROWEST_TEXT, -1)
    return limited(next((limit for limit in limits if sum(limited(limit)) <= room), _NARROWEST_TEXT))


def _natural_width(table: Table, column: int) -> float:
    widths = [_widest_word(_title(table.header[column]))]
    for text in {row[column] for row in table.rows}:
        mean, sign, spread = text.partition(" ± ") if table.is_number[column] else (text, "", "")
        widths.append(_width(mean) + _SPREAD_SCALE * _width(sign.strip() + spread))
    is_marked = any(place[1] == column for place in (*table.marks, *table.bold))
    return max(widths) + 5 * is_marked


def _tabular(table: Table, widths: list[float]) -> str:
    numbers = table.is_number
    sides = "".join("r" if is_number else "l" for is_number in numbers)
    titles = [
        _stacked(_title(heading), width, side)
        for heading, width, side in zip(table.header, widths, sides, strict=True)
    ]
    lines = [rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}", r"\toprule", *_group_lines(table, widths)]
    lines.append(" & ".join(titles) + r" \\")
    marked = {column for _, column in table.marks}
    for row, texts in enumerate(table.rows):
        cells = []
        for column, text in enumerate(texts):
            if not numbers[column]:
                cells.append(_text_cell(text, widths[column]))
                continue
            blank = r"\phantom{$^\dagger$}" if column in marked else ""  # so that the digits line up
            mark = latex(table.marks.get((row, column), "")) or blank
            cells.append(_number_cell(text, (row, column) in table.bold) + mark)
        lines += [r"\midrule"] * (row == 0 or row in table.rules) + [" & ".join(cells) + r" \\"]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _group_lines(table: Table, widths: list[float]) -> list[str]:
    """The upper level of the headings, with a rule under each group."""
    cells, rules = [], []
    for group, members in groupby(range(len(widths)), lambda at: _group(table.header[at])):
        columns = list(members)
        text = _stacked(group, sum(widths[at] + _GAP for at in columns) - _GAP, "c")
        side = "@{}" * (columns[0] == 0) + "c" + "@{}" * (columns[-1] == len(widths) - 1)
        cells.append(rf"\multicolumn{{{len(columns)}}}{{{side}}}{{{text}}}")
        if group:
            rules.append(rf"\cmidrule(l){{{columns[0] + 1}-{columns[-1] + 1}}}")
    return [" & ".join(cells) + r" \\", "".join(rules)] if rules else []


def _group(heading: str) -> str:
    return capitalised(heading.group) if isinstance(heading, Heading) else ""


def _title(heading: str) -> str:
    return capitalised(heading.member) if isinstance(heading, Heading) else heading


def _number_cell(text: str, is_bold: bool) -> str:
    mean, _, spread = text.partition(" ± ")
    mean = rf"\textbf{{{latex(mean)}}}" if is_bold else latex(mean)
    return mean + (rf"{{\scriptsize$\pm${spread}}}" if spread else "")


def _text_cell(text: str, width: float) -> str:
    if _width(text) <= width:
        return latex(text)
    words = (r"\allowbreak{}".join(map(latex, _pieces(word))) for word in one_line(text).split())
    return rf"\parbox[t]{{{int(width)}pt}}{{\raggedright\hangindent=1em {' '.join(words)}\strut}}"


def _stacked(heading: str, width: float, side: str) -> str:
    lines = _wrapped(heading, width)
    stack = r"\\".join(map(latex, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stack}\end{{tabular}}" if lines[1:] else stack


def _wrapped(text: str, width: float) -> list[str]:
    if " ± " in text and text[0].isdigit():
        return [text]
    lines = [""]
    for word in one_line(text).split():
        for at, piece in enumerate(_pieces(word)):
            longer = f"{lines[-1]}{'' if at else ' '}{piece}".lstrip()
            if lines[-1] and _width(longer) > width:
                lines.append(piece)
            else:
                lines[-1] = longer
    return lines


def _pieces(word: str) -> list[str]:
    """The parts between which a line may break. A Thai vowel sign stays with its letter."""
    parts = re.findall(r"[^_/]+[_/]*|[_/]+", word)
    letter = r".[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]*"
    return [
        piece
        for part in parts
        for piece in (re.findall(f"(?:{letter}){{1,6}}", part) if part[_LONGEST_WORD:] else [part])
    ]


def _widest_word(text: str) -> float:
    return max((_width(piece) for word in text.split() for piece in _pieces(word)), default=0)


def _width(text: str) -> float:
    return sum(map(_letter_width, text))


@cache
def _letter_width(letter: str) -> float:
    font = font_manager.get_font(font_manager.findfont("DejaVu Serif"))
    if not font.get_char_index(ord(letter)):
        return _MEASURING_SIZE
    font.set_size(_MEASURING_SIZE, 72)
    return font.load_char(ord(letter)).linearHoriAdvance / 65536
