"""Labels and captions as users type them."""

import re
import unicodedata
from collections.abc import Collection

from semalign.core.errors import InputError
from semalign.core.sheets import xml_safe
from semalign.sources.items import MAX_LABEL_LENGTH


def checked_text(text: str, what: str, limit: int) -> str:
    """A text in Unicode's composed form, trimmed, and without control characters but newlines."""
    if len(text) > limit:
        raise InputError(f"a {what} has at most {limit:,} characters, but this has {len(text):,}")
    return "\n".join(xml_safe(unicodedata.normalize("NFC", text)).strip().splitlines())


def checked_label(text: str) -> str:
    """A label on one line. A manifest separates labels by "|", so none may hold one."""
    label = " ".join(checked_text(text, "label", MAX_LABEL_LENGTH).split())
    if not label or "|" in label:
        raise InputError(f"a label has 1 to {MAX_LABEL_LENGTH} characters, and no '|'")
    return label


def as_in_use(in_use: Collection[str], label: str) -> str:
    """The label in use that differs from this one only in case and separators; or else this one.

    >>> as_in_use(["Granny-Smith"], "granny smith")
    'Granny-Smith'
    """
    if label in in_use:
        return label
    wanted = _words(label)
    return next((other for other in in_use if _words(other) == wanted), label)


def _words(label: str) -> str:
    composed = unicodedata.normalize("NFC", label)
    return re.sub(r"[\s_-]+", " ", composed.casefold()).strip() or label
