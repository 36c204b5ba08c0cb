"""A source as search sees it: pictures and videos, each with its texts and columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

MAX_TEXT_LENGTH = 1_000_000
MAX_LABEL_LENGTH = 200

MediaKind = Literal["picture", "video"]
TextKind = Literal["caption", "label", "name", "place", "printed", "column"]
TEXT_KINDS: tuple[TextKind, ...] = ("caption", "label", "name", "place", "printed", "column")
PLACE_COLUMNS = ("city", "state", "country")
FILTER_COLUMNS = ("folder", "camera", "rating")
"""Words are not looked up in these: "apple" must not match all that an Apple iPhone took."""


@dataclass(frozen=True, slots=True)
class Item:
    """One picture or video, however many rows of its source name it; or a text that stands alone.

    Attributes:
        image: The file as its source names it, or "".
        path: The file as seen from the working directory, or "". Only this and `companions` are
            in the file system's own form, which need not be valid Unicode.
        digest: The SHA-256 of that file, or "".
        perceptual_hash: What `media.perceptual_hash` makes of its pixels, or b"".
        columns: The filled cells of the source's other columns, and those of the file's metadata.
        printed: The text that was read in the picture.
        companions: The item's other files, such as a Live Photo's video, named as `path` is.
        source: The absolute path of its source, once it comes from an index.
    """

    id: str
    image: str = ""
    path: str = ""
    digest: str = ""
    perceptual_hash: bytes = b""
    captions: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    split: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    kind: MediaKind = "picture"
    printed: str = ""
    companions: tuple[str, ...] = ()
    source: str = ""

    @property
    def text(self) -> str:
        """All its captions as one, which is what an encoder reads."""
        return " ".join(self.captions)

    @property
    def key(self) -> str:
        """What stays the same when its file is renamed or moved."""
        return self.digest or self.id

    def texts(self, kind: TextKind) -> list[str]:
        """Its texts of one kind. Each kind is its own sort of evidence for a search."""
        match kind:
            case "caption":
                texts = list(self.captions)
            case "label":
                texts = list(self.labels)
            case "name":
                stem = self.image.rpartition(".")[0] or self.image
                texts = [stem] if self.id == self.image else [self.id, stem]
            case "place":
                texts = [self.columns.get(name, "") for name in PLACE_COLUMNS]
            case "printed":
                texts = [self.printed]
            case "column":
                others = PLACE_COLUMNS + FILTER_COLUMNS
                texts = [cell for name, cell in self.columns.items() if name.lower() not in others]
        return [text for text in texts if text]


@dataclass(frozen=True)
class Problem:
    """Why an item cannot be used, and the file or row that holds it."""

    where: str
    reason: str

    def __str__(self) -> str:
        names_itself = self.reason.startswith(f"{self.where} ")
        return self.reason if names_itself else f"{self.where}: {self.reason}"


@dataclass(frozen=True)
class Collection:
    """The usable items of a source, in its order, and what was left out.

    Attributes:
        decided: What the reading settled, such as whether folders are labels. It is plain JSON,
            for an index to keep and to pass to `list_source` at the next scan.
        notes: Lines for the user, such as how many locked pictures were left out.
    """

    items: list[Item]
    skipped: list[Problem] = field(default_factory=list)
    credit: str = ""
    decided: Mapping[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
