"""Items and results as the routes give them: with addresses on this server in place of paths."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import urlencode

from semalign.index.index import Index
from semalign.media.facts import Facts, facts_by_digest
from semalign.search.fulltext import matched_spans
from semalign.search.results import Result
from semalign.sources.items import Item, TextKind
from semalign.web.references import reference, references

Card = dict[str, Any]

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
EXCERPT_LEAD = 14
EXCERPT_LENGTH = 160


def cards(index: Index, items: Sequence[Item]) -> list[Card]:
    """What the page needs to draw each item. No file is opened for it."""
    facts = facts_by_digest({item.digest for item in items})
    sources = {str(source.path): source for source in index.sources}
    offline = {path for path, source in sources.items() if source.is_offline}
    found = []
    for item, ref in zip(items, references(index.catalogue, items), strict=True):
        card = {"id": item.id, "ref": ref, "text": item.text, "kind": item.kind}
        card |= {"source": sources[item.source].name}
        known = facts.get(item.digest)
        size = {name: getattr(known, name, None) for name in ("width", "height", "duration")}
        found.append(card | {"offline": item.source in offline} | size | addresses(item, known))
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
    """The part of an item's texts that holds most of the words, if any does.

    Its `pieces` are by turns plain and matched, and start shortly before the first match.
    """
    texts = [
        (kind, text, matched_spans(words, text)) for kind in kinds for text in item.texts(kind)
    ]
    if not any(spans for _, _, spans in texts):
        return None
    kind, text, spans = max(texts, key=lambda candidate: len(candidate[2]))
    first = spans[0][0]
    start = 0
    if first > EXCERPT_LEAD:
        start = text.find(" ", first - EXCERPT_LEAD, first) + 1 or first
    end = start + EXCERPT_LENGTH
    cuts = [start, *(edge for span in spans if span[1] <= end for edge in span), end]
    pieces = [text[one:other] for one, other in pairwise(cuts)]
    if start:
        pieces[0] = f"…{pieces[0]}"
    return {"kind": kind, "pieces": pieces}
