"""Making an index mirror its source.

An update lists the source, reads and encodes the files that are new, and stores the items. The
rows of unchanged items stay where they are, and no vector that the index holds is made again.
"""

import logging
import os
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from semalign.core.digests import short_digest
from semalign.core.errors import DamagedError, InputError
from semalign.core.files import FORMAT
from semalign.index import migrations
from semalign.index.catalogue import is_away
from semalign.index.edits import Edits
from semalign.index.encoder_choice import Choice, choose_encoders
from semalign.index.encoders import Encoders
from semalign.index.folder import claimed, index_folder, is_index, tidy
from semalign.index.header import HEADER, Header, seen_from
from semalign.index.index import Index, read_header, read_segments
from semalign.index.other_indexes import adopt_index_of_old_path, forget_deleted
from semalign.index.printed_text import read_printed_text
from semalign.index.storing import OnProgress, count_changes, has_vectors_of, store_items
from semalign.index.vocabulary import vocabulary_digest
from semalign.media.facts import known_facts
from semalign.sources.items import Collection, Item
from semalign.sources.options import SourceOptions
from semalign.sources.signature import signature

if TYPE_CHECKING:
    from semalign.sources.loading import Inventory

log = logging.getLogger(__name__)

FIRST_SHOWN_AFTER = 2
"""Seconds until a watcher can search what is done so far. The wait doubles each time."""
SKIPS_NAMED = 5


def update_index(
    source: Path,
    folder: Path,
    model_folder: Path | None = None,
    *,
    encoder: str | None = None,
    options: Mapping[str, Any] | None = None,
    read_text: bool = True,
    on_progress: OnProgress | None = None,
) -> Counter[str]:
    """Make `folder` the index of `source`, and count what that took.

    The index of a source that is out of reach, as on an unplugged disk, is left as it is.

    Args:
        model_folder, encoder: A project's trained model, or the name of a pretrained encoder.
            With neither, the index keeps what it has, or takes the default encoder.
        options: Fields of `SourceOptions`, which are added to those of earlier updates.
        read_text: Whether to read the text that is printed in pictures.
        on_progress: Told of the work so far, which can then be searched meanwhile.
    """
    if is_away(source) and is_index(folder):
        index = Index.read(folder)
        if index.source == source.resolve():
            log.warning("%s is offline, so its items are as they were last seen", source)
            return _counts(index, Counter(unchanged=len(index)))
    if not source.exists():
        raise InputError(f"the source {source} does not exist")
    with claimed(folder):
        if not is_index(folder) and folder == index_folder(source):
            adopt_index_of_old_path(source, _root(source), folder)
        last = _last_header(folder)
        choice = choose_encoders(folder, last, model_folder, encoder)
        header = _new_header(source, folder, choice, last, options or {})
        update = _Update(source.absolute(), folder, choice, header, read_text, on_progress)
        try:
            return update.run(_old_index(folder, choice.encoders), options or {})
        except DamagedError as error:
            log.warning("%s is damaged, so the index is made again", error.path)
            return update.run(None, options or {})


@dataclass
class _Update:
    """One run over one source. `index` is always its latest stored state."""

    source: Path
    folder: Path
    choice: Choice
    header: Header
    reads_text: bool
    on_progress: OnProgress | None
    index: Index | None = None
    encoded: int = 0

    def run(self, old: Index | None, given_options: Mapping[str, Any]) -> Counter[str]:
        self.index = old
        changes = Counter(unchanged=len(old) if old else 0)
        if not (old and old.sources[0].header.signature == self.header.signature):
            collection = self._read_source(given_options)
            items = self._store(collection, is_whole=True)
            changes = count_changes(old, items)
            for note in collection.notes:
                log.warning("%s", note)
        assert self.index
        if self.reads_text and not self.index.sources[0].header.has_printed_text:
            self._read_printed_text(old)
        if old and self.index is not old:
            forget_deleted(old, self.index)
        tidy(self.folder, self.index.sources[0].header)
        changes["encoded"] = self.encoded
        return _counts(self.index, changes)

    def _read_source(self, given_options: Mapping[str, Any]) -> Collection:
        """List the source, and read each file that is new or changed, which also encodes it."""
        inventory = _inventory(self.source, self.header, self.choice, given_options)
        held = self._held_digests()
        facts = known_facts(inventory.paths)
        facts = {path: one for path, one in facts.items() if one.fault or one.digest in held}
        unread = [path for path in inventory.paths if path not in facts]
        wait = FIRST_SHOWN_AFTER
        shown_at = time.monotonic()
        files = self.choice.encoders.needed("image").read(unread, held) if unread else ()
        for done, file in enumerate(files, 1):
            facts[file.path] = file.facts
            self.encoded += file.is_fresh
            if self.on_progress:
                self.on_progress("encoding", done, len(unread))
                if done < len(unread) and time.monotonic() - shown_at > wait:
                    self._show_so_far(inventory.collection(facts))
                    wait *= 2
                    shown_at = time.monotonic()
        faulty = [path for path, one in facts.items() if one.fault]
        if len(known_facts(faulty)) < len(faulty):
            # A passing fault, such as a drive's error, is not cached. The next scan must try again.
            self.header.signature += " with passing faults"
        collection = inventory.collection(facts)
        self._check(collection)
        return collection

    def _held_digests(self) -> set[str]:
        """The content whose vectors the index has, from the encoder that is chosen now."""
        if self.index and has_vectors_of(self.index, self.header, "image"):
            return set(self.index.catalogue.digests())
        return set()

    def _show_so_far(self, collection: Collection) -> None:
        """Store the items that are ready, unless that would hide others or lose their vectors."""
        ready = {item.digest for item in collection.items}
        if ready and (not self.index or ready.issuperset(self.index.catalogue.digests())):
            self._store(collection, is_whole=False)

    def _check(self, collection: Collection) -> None:
        model = self.choice.model
        options = (model.record.source_options if model else {}) | self.header.options
        if collection.skipped and options.get("on_bad_item", "fail" if model else "skip") == "fail":
            raise InputError(
                f"{collection.skipped[0]} [bad items: {len(collection.skipped):,}; "
                "`semalign check` lists all, and --on-bad-item skip leaves them out]"
            )
        if not collection.items:
            cause = f": {collection.skipped[0]}" if collection.skipped else ""
            raise InputError(f"{self.source} holds nothing usable{cause}")

    def _store(self, collection: Collection, is_whole: bool) -> list[Item]:
        """Commit a new state. Unless it `is_whole`, the next update will go on with it."""
        header = self.header.model_copy()
        header.credit = collection.credit
        header.skipped = [str(problem) for problem in collection.skipped]
        if is_whole:
            header.decided = dict(collection.decided)
        else:
            header.signature = ""
        printed = _printed_texts(self.index)
        root = f"{_root(self.source).as_posix()}/"
        items = [
            replace(
                item,
                path=_below(root, item.path),
                companions=tuple(_below(root, path) for path in item.companions),
                printed=printed.get(item.digest, ""),
            )
            for item in collection.items
        ]
        self._commit(items, header)
        return items

    def _read_printed_text(self, old: Index | None) -> None:
        """Read the pictures that were not looked at before, and store what text they have."""
        assert self.index
        seen = set(_printed_texts(self.index))
        if old and old.sources[0].header.has_printed_text:
            seen.update(old.catalogue.digests())
        found = read_printed_text(self.index, seen, self.on_progress)
        header = self.index.sources[0].header.model_copy(update={"has_printed_text": True})
        if not found:
            header.write(self.folder)
            self.index = Index.over(self.index.segments, self.index.encoders, self.folder, header)
            return
        items = self.index.catalogue.stored_items(np.arange(len(self.index)))
        items = [replace(item, printed=found.get(item.digest, item.printed)) for item in items]
        self._commit(items, header)

    def _commit(self, items: Sequence[Item], header: Header) -> None:
        self.index = store_items(
            self.folder, header, items, self.index, self.choice.encoders, self.on_progress
        )


def _last_header(folder: Path) -> Header | None:
    """The header of the index that is in the folder, if there is one and it can be read."""
    if not ((folder / HEADER).exists() or is_index(folder)):
        return None
    try:
        last = read_header(folder)
    except DamagedError:
        if not is_index(folder):
            raise InputError(f"{folder} holds other files: give --out a new folder") from None
        return None
    if last.belongs_to_project:
        raise InputError(f"the index in {folder} belongs to a project: run `dvc repro` there")
    return last


def _new_header(
    source: Path, folder: Path, choice: Choice, last: Header | None, options: Mapping[str, Any]
) -> Header:
    header = Header(
        source=seen_from(folder, source),
        root=seen_from(folder, _root(source)),
        encoders=choice.encoders.folder.name,
        fingerprints=choice.encoders.fingerprints,
        model=choice.model.folder.name if choice.model else "",
        options=dict(options),
    )
    if last and (folder / last.source).resolve() == source.resolve():
        header.options = last.options | header.options
        header.decided = last.decided
    if last and choice.encoders.made(last.fingerprints):
        migrations.tell_of_new_encoder(folder, last)
    settings = SourceOptions.from_params(header.options)
    causes = [header.source, header.encoders, header.options, vocabulary_digest(), FORMAT]
    header.signature = short_digest([signature(source, settings), *causes])
    return header


def _old_index(folder: Path, encoders: Encoders) -> Index | None:
    if not is_index(folder):
        return None
    header, segments = read_segments(folder)
    old = Index.over(segments, encoders, folder, header)
    if header.format < FORMAT:
        # An edit log of that time knows no perceptual hashes. It learns them from these items.
        Edits(old.source).overlay(old.catalogue)
    return old


def _inventory(
    source: Path, header: Header, choice: Choice, given_options: Mapping[str, Any]
) -> "Inventory":
    """What the source lists. Under a trained model, its project's way of reading holds."""
    from semalign.sources.loading import list_source

    options = header.options
    is_plain_folder = source.is_dir() and not choice.model
    # Naming a column says that a table is meant.
    is_forgiving = is_plain_folder and not any("column" in name for name in options)
    if is_plain_folder:
        options = {"add_unlisted": True, **options}  # A few captions must not hide the rest.
    usual = choice.model.record.source_options if choice.model else {}
    try:
        settings = SourceOptions.from_params(options)
        return list_source(source, settings, usual, is_forgiving, header.decided)
    except InputError as error:
        earlier = {key: header.options[key] for key in header.options.keys() - given_options}
        if not earlier:
            raise
        advice = "give other flags, or delete the index to forget these"
        raise InputError(f"{error} [earlier flags said {earlier}: {advice}]") from None


def _root(source: Path) -> Path:
    return source if source.is_dir() else source.parent


def _below(root: str, path: str) -> str:
    """A path from `root`, so that a source that moves changes none of its items."""
    return path.replace(os.sep, "/").removeprefix(root)


def _printed_texts(index: Index | None) -> dict[str, str]:
    """The text that was read in each picture that has some, by its digest."""
    fields = index.catalogue.field("digest", "printed") if index else []
    return {digest: printed for digest, printed in fields if printed}


def _counts(index: Index, changes: Counter[str]) -> Counter[str]:
    """The counts that `semalign index` prints. The first few skipped files are named as well."""
    skipped = index.sources[0].header.skipped
    for problem in skipped[:SKIPS_NAMED]:
        log.warning("skipped: %s", problem)
    if len(skipped) > SKIPS_NAMED:
        log.warning("skipped %d more, which `semalign check` lists", len(skipped) - SKIPS_NAMED)
    counts = Counter({kind: changes[kind] for kind in ("added", "updated", "removed", "unchanged")})
    pictures = int(index.images.present.sum())
    counts.update(pictures=pictures, skipped=len(skipped), encoded=changes["encoded"])
    return counts
