"""CoNLL: a word and any number of tag layers on each line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from lab.corpus.formats import tags
from lab.corpus.formats.columns import Row, Table
from lab.corpus.formats.common import ReadContext, Writing, at_line, count_losses
from lab.corpus.formats.table import Sample
from lab.corpus.formats.text import UNREAD_TABLES, refuse_unread
from lab.corpus.formats.tokenised import as_one_sentence, token_mention, tokenise
from lab.corpus.layers import OUTSIDE, depth, to_tags
from lab.corpus.tokens import join_tokens
from lab.document import Document, Mention, Span
from lab.errors import LabError
from lab.files import open_text, write_text
from lab.language.scripts import language_by_script

_DOCUMENT_START = "-DOCSTART-"
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b")  # as in Universal Dependencies
_HEADINGS = frozenset(("token", "tokens", "word", "words", "form", "слово", "токен"))
_FEWEST_SURE_ROWS = 5
_LANGUAGE_PREFIX = re.compile(r"[a-z]{2,3}(-[a-z-]+)?:(?=.)")  # WikiANN has one on every word
_SPREADSHEET_QUOTE = '""""'


def recognises(sample: Sample) -> bool:
    """Whether a file that may as well be prose begins with a table of tags, or of single words."""
    if sample.settings.word_column or sample.settings.tag_columns is not None:
        return not sample.records
    lines = [line for line in sample.lines if line.strip() and not line.startswith(("#", _DOCUMENT_START))]
    rows = [_cells(line) for line in lines]
    [(width, count)] = Counter(map(len, rows)).most_common(1) or [(0, 0)]
    if width < 2 or 2 * count <= len(rows):
        return False
    columns = [Counter(column) for column in zip(*(row for row in rows if len(row) == width), strict=True)]
    if count > 1 and any(
        _holds_tags(column, is_tabular=width == 2 or "\t" in lines[0]) for column in columns
    ):
        return True
    has_tabs = all("\t" in line and " " not in line.strip() for line in lines)
    return count > 2 and (has_tabs or (width == 2 and all(map(str.isdecimal, columns[1]))))


def _holds_tags(column: Counter[str], is_tabular: bool) -> bool:
    """A few lines of prose may have the word O or B-12 in one place, but not time after time."""
    kind = tags.kind_of(column)
    if is_tabular or column.total() >= _FEWEST_SURE_ROWS:
        return kind is not None or any(re.search(r"=[BI]-\w", cell) for cell in column)
    return kind == "marked" and not all(cell[2:].isdecimal() for cell in column)


def read(path: Path, reading: ReadContext) -> Iterator[Document]:
    with open_text(path) as file:
        lines = file.readlines()
    if reading.settings.format is None:
        refuse_unread(path, "".join(lines[:50]), UNREAD_TABLES)
    if not (rows := list(_rows(lines, path, reading))):
        return
    table = Table(path, rows, reading)
    blocks = table.sentences()
    spelling = _spelling(table.cells[table.word_column])
    words = [[spelling[row.cells[table.word_column]] for row in block] for block in blocks]
    script = language_by_script(word for tokens in words for word in tokens)
    joined = [join_tokens(tokens, script) for tokens in words]
    ids = [str(next(reading.positions)) for _ in blocks]
    faults: list[str] = []
    layers = {column: list(_layer(table, column, blocks, joined, faults)) for column in table.tag_columns}
    gold = None if reading.gold is None else [reading.gold.get(id) for id in ids]
    columns = table.settle_layers(layers, gold)
    reading.tolerate(path, faults)
    reading.token_files.add(path)
    has_sentences = table.has_sentences(blocks)
    for at, (id, (text, _), block) in enumerate(zip(ids, joined, blocks, strict=True)):
        mentions = tuple(mention for column in columns for mention in layers[column][at]) if columns else None
        parent = f"{reading.name_of(path)}:{block[0].document}" if rows[-1].document else None
        yield Document(id, text, mentions, as_one_sentence(text) if has_sentences else (), parent)


def _spelling(cells: Collection[str]) -> dict[str, str]:
    """The word that each cell stands for."""
    if len(cells) > 2 and all(map(_LANGUAGE_PREFIX.match, cells)):
        return {cell: cell.partition(":")[2] for cell in cells}
    return {cell: '"' if cell == _SPREADSHEET_QUOTE else cell for cell in cells}


def _layer(
    table: Table,
    column: int,
    blocks: list[list[Row]],
    joined: list[tuple[str, list[Span]]],
    faults: list[str],
) -> Iterator[list[Mention]]:
    """Each sentence's mentions in one column."""
    decoder = tags.Decoder(table.cells[column], table.reading.settings.tag_names)
    for row in (row for block in blocks for row in block) if decoder.bad_cells else ():
        if row.cells[column] in decoder.bad_cells:
            with at_line(table.path, row.line):
                decoder.refuse(row.cells[column], f"in column {column + 1}")
    for block, (text, spans) in zip(blocks, joined, strict=True):
        found, its_faults = decoder.mentions([row.cells[column] for row in block])
        faults += (f"line {block[at].line}: {fault}" for at, fault in its_faults)
        yield [token_mention(mention.start, mention.end, mention.type, text, spans) for mention in found]


def _cells(line: str) -> list[str]:
    """A spreadsheet may put every cell in quotes."""
    line = line.removeprefix("\ufeff").rstrip()
    if "\t" in line:
        cells = line.split("\t")
        if line[-1] == '"' and all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells):
            return [cell[1:-1].replace('""', '"') for cell in cells]
        return [cell.strip(" ") or cell for cell in cells] if " " in line else cells
    return [cell for cell in line.split(" ") if cell]


def _rows(lines: list[str], path: Path, reading: ReadContext) -> Iterator[Row]:
    """The lines that hold words, all of one width."""
    table = [_cells(line) for line in lines]
    plain = [cells for cells in table if cells and not cells[0].startswith(("#", _DOCUMENT_START))]
    width = next((width for width, _ in Counter(map(len, plain)).most_common(1)), None)
    last_cells = Counter(cells[-1] for cells in plain)
    sentence = document = 0
    for number, cells in enumerate(table, 1):
        if not cells or cells[0] == _DOCUMENT_START:
            sentence, document = sentence + 1, document + bool(cells)
        elif cells[0].startswith("#") and _is_comment(cells, width, last_cells):
            document += bool(_NEW_DOCUMENT.match(" ".join(cells)))
            reading.passed_over["a comment line, which begins with #"] += 1
        elif plain and cells is plain[0] and _is_heading(cells, last_cells):
            reading.passed_over["a heading row"] += 1
        else:
            is_space = (
                len(cells) + 1 == width and lines[number - 1][0] == " " and tags.looks_like_tag(cells[-1])
            )
            if len(cells) + is_space != (width := width or len(cells)):
                raise LabError(
                    f"{path}, line {number}: {len(cells)} columns, where other lines have {width}: "
                    f"{' '.join(cells)[:80]!r}. Each line needs a token and a tag for every layer."
                )
            yield Row(number, [" ", *cells] if is_space else cells, sentence, document)


def _is_comment(cells: list[str], width: int | None, last_cells: Counter[str]) -> bool:
    """A word may begin with # too. Then only tags follow, or its line is shaped like the others."""
    if cells[1:] and all(map(tags.is_tag, cells[1:])):
        return False
    if width not in (None, len(cells)):
        return True
    is_hashtag = re.fullmatch(r"#+\w+", cells[0]) and "=" not in "".join(cells)
    return not (width == 1 or is_hashtag or tags.looks_like_tag(cells[-1]) or cells[-1] in last_cells)


def _is_heading(cells: list[str], last_cells: Counter[str]) -> bool:
    is_named = len(cells) > 1 and not _HEADINGS.isdisjoint(map(str.lower, cells))
    return is_named and last_cells[cells[-1]] == 1 and not any(map(tags.is_tag, cells))


def write(documents: Sequence[Document], path: Path, writing: Writing, bioes: bool = False) -> list[str]:
    """Write as many layers as the deepest document needs, and say what the format could not hold."""
    sentences, losses = tokenise(documents, writing.tokeniser)
    kept = [sentence for sentence in sentences if sentence.tokens and sentence.mentions is not None]
    layers = max([writing.layers, *(depth(sentence.mentions or ()) for sentence in kept)])
    has_parents = any(sentence.parent is not None for sentence in kept)
    lines = []
    for _, siblings in groupby(kept, lambda sentence: sentence.parent or sentence.id):
        if has_parents:
            lines += ["\t".join([_DOCUMENT_START, *OUTSIDE * layers]), ""]
        for sentence in siblings:
            for mention in sentence.mentions or ():
                if re.search(r"[^\S ]", mention.type):
                    raise LabError(f"CoNLL can't hold the type {mention.type!r}. Rename the type.")
            columns = to_tags(sentence.mentions or (), len(sentence.tokens), layers, bioes)
            lines += [*map("\t".join, zip(sentence.tokens, *columns, strict=True)), ""]
    write_text(path, "".join(f"{line}\n" for line in lines))
    renumbered = sum(sentence.id != str(number) for number, sentence in enumerate(kept, 1))
    return losses + count_losses(
        {
            "Unannotated or empty documents dropped": len(sentences) - len(kept),
            "Ids dropped, since the format numbers its documents": renumbered,
        }
    )
