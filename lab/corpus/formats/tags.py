"""A tag for each token, in any of the field's schemes, as mentions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NoReturn

from lab.corpus.formats.common import SAY_IT
from lab.corpus.layers import OUTSIDE, from_tags
from lab.document import Mention
from lab.errors import LabError

_BLANKS = ("_", "-")
_MISTYPED_OUTSIDE = ("0", "o", "О")
_UNTYPED = "ENTITY"
_PREFIXES = str.maketrans("MLU", "IES")  # BMES and BILOU are BIOES in other letters

_USUAL = re.compile(r"(?P<prefix>[BIESLUM])-(?!.* (?:O\b|[BI]-))(?P<type>\S.*)")  # but no row of tags
_TYPED_SCHEMES = (
    _USUAL,
    re.compile(r"(?P<prefix>[BIES])_(?P<type>\S.*)"),
    re.compile(r"(?P<type>\S.*)[-_](?P<prefix>[BIES])"),
    re.compile(r"(?P<prefix>[bies])-(?P<type>\S.*)"),
)
_NO_TYPE = re.compile(r"(?P<prefix>[BIES])(?P<type>)")
_NO_PREFIX = re.compile(r"(?![BI]-)(?P<prefix>)(?P<type>[^\W\d][^(*)=]*)")  # Few-NERD's IO
_JOINT = re.compile(r" ?[|+#,;] ?(?=[BIESLUM]-\S|O$|O[|+#,;])|[/&_](?=[BI]-[A-Z])")
_MENTION_NUMBER = re.compile(r"\[\d+\]$")  # INCEpTION's
_PHRASES = frozenset(
    "NP VP PP ADVP ADJP SBAR PRT CONJP INTJ LST UCP AP QP WHNP NC VC PC NX VX PX".split()  # noqa: SIM905
)
_LEAST_OUTSIDE = 1 / 6  # of bare tags; O is rarer than that as a word or a part of speech


def is_tag(cell: str) -> bool:
    return cell == OUTSIDE or bool(_USUAL.fullmatch(cell))


def looks_like_tag(cell: str) -> bool:
    return cell in _BLANKS or cell in _MISTYPED_OUTSIDE or is_tag(cell)


def kind_of(cells: Counter[str]) -> Literal["marked", "bare"] | None:
    """Whether a column holds tags marked as B-PER is, or bare ones that only their O's give away."""
    if _scheme(cells) in _TYPED_SCHEMES:
        return "marked"
    if OUTSIDE in cells and cells.keys() <= {OUTSIDE, *_BLANKS, *_MISTYPED_OUTSIDE}:
        return "marked"
    return "bare" if cells[OUTSIDE] >= _LEAST_OUTSIDE * cells.total() > 0 else None


def are_phrases(cells: Iterable[str]) -> bool:
    """CoNLL-2003 tags its phrases in the same way as its entities."""
    types = {cell[2:] for cell in cells} - {""}
    has_noun_phrases = not types.isdisjoint(("NP", "NC", "NX"))
    return bool(types) and (types <= _PHRASES or (has_noun_phrases and len(types & _PHRASES) > 2))


def _scheme(cells: Counter[str]) -> re.Pattern[str]:
    """The one that most of the cells outside O follow."""
    inside = {
        cell: count for cell, count in cells.items() if cell not in (OUTSIDE, *_BLANKS, *_MISTYPED_OUTSIDE)
    }
    for scheme in (*_TYPED_SCHEMES, _NO_TYPE):
        following = sum(count for cell, count in inside.items() if scheme.fullmatch(_JOINT.split(cell)[-1]))
        if 2 * following > sum(inside.values()):
            return scheme
    return _NO_PREFIX


class Decoder:
    """Reads one column, given all the cells that it holds. `names` are those of tags written as numbers."""

    def __init__(self, cells: Counter[str], names: Sequence[str] | None = None) -> None:
        self._has_names = bool(names)
        numbered = {str(number): name for number, name in enumerate(names or ())}
        named = Counter({numbered.get(cell, cell): count for cell, count in cells.items()})
        self._scheme = _scheme(named)
        decoded = {cell: self._decode(numbered.get(cell, cell)) for cell in cells}
        self.bad_cells = {cell for cell, tags in decoded.items() if tags is None}
        self._tags = {cell: tags for cell, tags in decoded.items() if tags}
        self._prefixes = {tag[0] for tags in self._tags.values() for tag in tags}

    def _decode(self, cell: str) -> list[str] | None:
        """The cell's tags in BIOES, or None if it holds something else."""
        parts = cell.split("|") if self._scheme is _NO_PREFIX else _JOINT.split(cell)
        tags = []
        for part in (part for part in parts if part != OUTSIDE and part not in _BLANKS):
            if part in _MISTYPED_OUTSIDE or not (match := self._scheme.fullmatch(part)):
                return None
            prefix = match["prefix"].upper().translate(_PREFIXES) or "I"
            tags.append(f"{prefix}-{_MENTION_NUMBER.sub('', match['type']) or _UNTYPED}")
        # Outermost first, whichever way the file lists them: an outer mention begins first and ends last.
        return sorted(tags, key=lambda tag: "IEBS".index(tag[0]))

    def refuse(self, cell: str, place: str) -> NoReturn:
        if cell.lstrip("-").isdecimal() and (self._has_names or not self._tags):
            raise LabError(
                f"the tag {cell!r} {place} is a number with no name. List the names in their order, as in "
                f"tag_names: [O, B-PER, I-PER]. {SAY_IT}"
            )
        raise LabError(
            f"{cell[:80]!r} {place} is not a tag like the others. "
            "A tag is the capital letter O, or B-, I-, E- or S- and a type."
        )

    def mentions(self, cells: Sequence[str]) -> tuple[list[Mention], list[tuple[int, str]]]:
        """A sentence's mentions in tokens, and each tag that is out of order, by its token."""
        layers: dict[tuple[str, int], dict[int, str]] = defaultdict(dict)  # by type and depth, then by token
        for at, cell in enumerate(cells):
            if cell in self._tags:
                types: list[str] = []
                for tag in self._tags[cell]:
                    layers[tag[2:], types.count(tag[2:])][at] = tag
                    types.append(tag[2:])
        mentions, faults = [], []
        for layer in layers.values():
            for mention in _in_runs(layer):
                mentions.append(mention)
                first, last = layer[mention.start], layer[mention.end - 1]
                if first[0] not in "BS" and self._prefixes != {"I"}:
                    faults.append(
                        (mention.start, f"{first} continues no mention, and is read as beginning one.")
                    )
                elif last[0] not in "ES" and not self._prefixes.isdisjoint("ES"):
                    faults.append(
                        (mention.end - 1, f"{last} has no E- after it, and is read as ending the mention.")
                    )
        return mentions, sorted(faults)


def _in_runs(layer: Mapping[int, str]) -> Iterator[Mention]:
    """The mentions of a layer that lists only its tagged tokens, which are few."""
    for start in (at for at in layer if at - 1 not in layer):
        end = start + 1
        while end in layer:
            end += 1
        for mention in from_tags([layer[at] for at in range(start, end)]):
            yield Mention(start + mention.start, start + mention.end, mention.type)
