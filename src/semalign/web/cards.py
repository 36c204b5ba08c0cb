"""Items and results as the routes give them: with addresses on this server in place of paths."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from semalign.index.index import Index
from semalign.media.facts import Facts, facts_by_digest
from semalign.search.fulltext import matched_spans
from semalign.search.results import Result
from semalign.sources.items import Item, TextKind
from semalign.sources.text import valid_unicode
from semalign.web.references import reference, references

Card = dict[str, Any]
Span = tuple[int, int]

BROWSER_TYPES = {f"image/{name}" for name in ("jpeg", "png", "gif", "webp", "avif", "bmp")}
OWN_TEXTS: tuple[TextKind, ...] = ("caption", "label", "column")
EVIDENCE: dict[str | None, tuple[TextKind, ...]] = {
    None: OWN_TEXTS,
    "caption": OWN_TEXTS,
    "both": OWN_TEXTS,
    "text": ("printed",),
    "place": ("place",),
    "name": ("name",),
    "picture": (),
}
"""The kinds of text that each reason stands for."""
CONTEXT = 14
TAIL = 120
"""The characters of an excerpt before each matched word, and after the last."""


def cards(index: Index, items: Sequence[Item]) -> list[Card]:
    """What the page needs to draw each item. No file is opened for it."""
    facts = facts_by_digest({item.digest for item in items})
    sources = {str(source.path): source for source in index.sources}
    offline = {path for path, source in sources.items() if source.is_offline}
    found = []
    for item, ref in zip(items, references(index.catalogue, items), strict=True):
        known = facts.get(item.digest)
        card = {
            "id": item.id,
            "ref": ref,
            "name": valid_unicode(Path(item.path).name) or item.id,
            "text": item.text,
            "kind": item.kind,
            "source": valid_unicode(sources[item.source].name),
            "offline": item.source in offline,
            "width": known and known.width,
            "height": known and known.height,
            "duration": known and known.duration,
        }
        found.append(card | addresses(item, known))
    return found


def addresses(
    item: Item, facts: Facts | None = None, time: float | None = None, lasting: bool = True
) -> Card:
    """Where an item's pictures are. Lasting addresses name the content, so a browser keeps them.

    `preview` is the best that any browser can show: the `original`, or else the `large` JPEG.
    """
    name = urlencode({"id": reference(item) if lasting else item.id})
    image = f"/api/image?{name}" + ("" if time is None else f"&time={time}")
    found = {"image": image, "large": f"{image}&large=true", "original": f"/api/original?{name}"}
    found["preview"] = found["original" if facts and facts.media_type in BROWSER_TYPES else "large"]
    return found if item.path else dict.fromkeys(found)


def result_cards(index: Index, results: Sequence[Result], words: str, lasting: bool) -> list[Card]:
    """The results' cards, each with its best moment's picture and the `words` that matched."""
    catalogue = index.catalogue
    items = catalogue.items([catalogue.row(result.id) for result in results])
    found = []
    for result, item, card in zip(results, items, cards(index, items), strict=True):
        if result.time is not None or not lasting:
            card |= addresses(item, time=result.time, lasting=lasting)
        card["excerpt"] = excerpt(item, EVIDENCE[result.reason], words) if words else None
        found.append(vars(result) | card)
    return found


def excerpt(item: Item, kinds: Sequence[TextKind], words: str) -> Card | None:
    """Of an item's texts, the one that holds most of the words, shortened around them.

    Its `pieces` are by turns plain and matched. Each word is shown where it first stands.
    """
    texts = [(kind, text) for kind in kinds for text in item.texts(kind)]
    candidates = []
    for kind, text in texts:
        spans = _first_spans(words, text)
        if spans:
            candidates.append((kind, text, spans))
        if len(spans) >= len(words.split()):
            break
    if not candidates:
        return None
    kind, text, spans = max(candidates, key=lambda candidate: len(candidate[2]))
    cuts = [0, *(edge for span in spans for edge in span), len(text)]
    pieces = [text[start:end] for start, end in pairwise(cuts)]
    if len(pieces[0]) > CONTEXT:
        pieces[0] = f"…{_last_words(pieces[0])}"
    for place in range(2, len(pieces) - 1, 2):
        if len(pieces[place]) > 2 * CONTEXT:
            pieces[place] = f" … {_last_words(pieces[place])}"
    if len(pieces[-1]) > TAIL:
        pieces[-1] = f"{pieces[-1][:TAIL]}…"
    return {"kind": kind, "pieces": pieces}


def _first_spans(words: str, text: str) -> list[Span]:
    first: dict[str, Span] = {}
    for start, end in matched_spans(words, text):
        first.setdefault(text[start:end].casefold(), (start, end))
    return list(first.values())


def _last_words(text: str) -> str:
    """The whole words among its last `CONTEXT` characters."""
    return text[-CONTEXT:].split(" ", 1)[-1]
