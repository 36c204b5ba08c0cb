"""What every image encoder and every text encoder offers."""

import logging
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from semalign.core.arrays import Array, blocks, unit_rows
from semalign.core.errors import InputError
from semalign.core.estimator import Estimator
from semalign.core.features import Features
from semalign.core.parts import Parts
from semalign.encoders.store import Embedding, VectorStore
from semalign.encoders.workers import Workers

if TYPE_CHECKING:
    from PIL.Image import Image

    from semalign.media.facts import Facts
    from semalign.media.reading import Content
    from semalign.media.videos import Frame

log = logging.getLogger(__name__)

LOOKUP_BLOCK = 2048


class EncodedFile(NamedTuple):
    """A picture or a video, as an encoder has read it.

    Attributes:
        path: The path as it was given, or "" for content that was given as bytes.
        embedding: None if the file has a fault, or if the caller holds its vector already.
        is_fresh: Whether the embedding was made just now, and not found in the vector store.
    """

    path: str
    facts: "Facts"
    embedding: Embedding | None
    is_fresh: bool = False


class ImageEncoder(Estimator):
    """Turns pictures and videos into vectors, and encodes each content only once.

    A subclass says how decoded pictures become vectors, in the methods from `settled` onward.
    """

    def read(self, paths: Sequence[str], held: Container[str] = ()) -> Iterator[EncodedFile]:
        """Each file once: first those that the caches know, then new stills, then new videos.

        A new file is decoded once. That leaves its facts, its embedding and its thumbnail in the
        caches, so an interrupted run goes on where it stopped.

        Args:
            held: Digests whose vectors the caller has. Their files only get their facts.
        """
        return self.settled()._read(paths, held, stores_thumbnails=True)

    def example(self, source: str | bytes) -> EncodedFile:
        """One file or its content, as a query has. Raises `InputError` if it cannot be read."""
        encoder = self.settled()
        store = VectorStore(encoder.identity())
        [(file, _)] = encoder._encode_files([source], store, (), stores_thumbnails=False)
        embedding = _embedding_of(file)
        if file.is_fresh:
            store.put({file.facts.digest: embedding})
        return file

    def transform(self, sources: Sequence[str | bytes]) -> Features:
        """A row for each path or file content. An empty source is absent, and its row is zero."""
        encoder = self.settled()
        paths = [source for source in sources if source and isinstance(source, str)]
        vectors: dict[str | bytes, Array] = {}
        blank = []
        for file in encoder._read(paths, (), stores_thumbnails=False):
            embedding = _embedding_of(file)
            vectors[file.path] = embedding.vector.copy()  # A view would keep the parts in memory.
            if embedding.blank:
                blank.append(file.path)
        for source in sources:
            if source and isinstance(source, bytes):
                embedding = _embedding_of(encoder.example(source))
                vectors[source] = embedding.vector
                if embedding.blank:
                    blank.append("given as bytes")
        if blank:
            message = "%d of %d images are blank, so their features say nothing; the first is %s"
            log.warning(message, len(blank), len(vectors), blank[0])

        width = len(next(iter(vectors.values()))) if vectors else encoder.width()
        values = np.zeros((len(sources), width), np.float32)
        present = np.array([bool(source) for source in sources], bool)
        for row in np.flatnonzero(present).tolist():
            values[row] = vectors[sources[row]]
        return self.features(values, present)

    def features(self, vectors: Array, present: Array | None = None) -> Features:
        """Vectors of this encoder, with their kind and space. By default all are present."""
        raise NotImplementedError

    def settled(self) -> Self:
        """This encoder, with nothing left that another machine could choose differently."""
        return self

    def identity(self) -> str:
        """Everything but the picture that an embedding depends on."""
        raise NotImplementedError

    def decode(
        self, source: str | bytes, needs_frames: Callable[["Facts"], bool]
    ) -> tuple["Content", list["Frame"]]:
        """What `read_file` gives, and the frames to encode, if `needs_frames` asks for them."""
        raise NotImplementedError

    def width(self) -> int:
        """The length of a vector."""
        raise NotImplementedError

    def embed(self, pictures: Sequence["Image"]) -> list[Embedding]:
        """The embedding of each upright RGB picture."""
        raise NotImplementedError

    def files_per_task(self) -> int:
        """How many files a worker takes at a time."""
        return 4

    def _read(
        self, paths: Sequence[str], held: Container[str], stores_thumbnails: bool
    ) -> Iterator[EncodedFile]:
        from semalign.media.facts import known_facts

        store = VectorStore(self.identity())
        paths = list(dict.fromkeys(paths))
        unread = []
        for block in blocks(len(paths), LOOKUP_BLOCK):
            known = known_facts(paths[block])
            stored = store.get([f.digest for f in known.values() if f.digest not in held])
            for path in paths[block]:
                facts = known.get(path)
                if facts and (facts.fault or facts.digest in held or facts.digest in stored):
                    yield EncodedFile(path, facts, stored.get(facts.digest))
                else:
                    unread.append(path)
        yield from self._read_on_workers(unread, store, held, stores_thumbnails)

    def _read_on_workers(
        self, paths: list[str], store: VectorStore, held: Container[str], stores_thumbnails: bool
    ) -> Iterator[EncodedFile]:
        from semalign.media.facts import remember_facts
        from semalign.media.formats import VIDEO_SUFFIXES

        paths = sorted(paths, key=lambda path: Path(path).suffix.lower() in VIDEO_SUFFIXES)
        workers = Workers.from_environment()
        is_remote = workers.uses_cluster(len(paths))
        task = partial(
            self._encode_files,
            store=store,
            held=held,
            stores_thumbnails=stores_thumbnails and not is_remote,
        )
        sources = [absolute(path) for path in paths]
        results = workers.map_batches(task, sources, "encoding pictures", self.files_per_task())
        encoded_digests = set()
        for path, (file, stamp) in zip(paths, results, strict=True):
            facts = file.facts
            if is_remote and facts.fault:
                facts = replace(facts, fault=f"{facts.fault} (on a Dask worker)")
            elif is_remote:
                remember_facts(path, stamp, facts)
            # Copies of one file may be encoded side by side. They count once.
            is_fresh = file.is_fresh and facts.digest not in encoded_digests
            if is_fresh and file.embedding:
                store.put({facts.digest: file.embedding})
                encoded_digests.add(facts.digest)
            yield EncodedFile(path, facts, file.embedding, is_fresh)

    def _encode_files(
        self,
        sources: Sequence[str | bytes],
        store: VectorStore,
        held: Container[str],
        stores_thumbnails: bool,
    ) -> list[tuple[EncodedFile, str]]:
        """A worker's task: read and encode some files. Each comes with its file system's stamp."""
        from semalign.media import thumbnails

        stored: dict[str, Embedding] = {}

        def needs_encoding(facts: "Facts") -> bool:
            if facts.fault or facts.digest in held:
                return False
            if facts.digest not in stored:
                stored.update(store.get([facts.digest]))
            return facts.digest not in stored

        contents = []
        new = {}
        for source in sources:
            content, frames = self.decode(source, needs_encoding)
            contents.append(content)
            if frames and needs_encoding(content.facts):
                new[content.facts.digest] = frames
            if stores_thumbnails:
                thumbnails.store(content)
        fresh = dict(zip(new, self._embed_frames(list(new.values())), strict=True))
        results = []
        for source, content in zip(sources, contents, strict=True):
            digest = content.facts.digest
            path = source if isinstance(source, str) else ""
            embedding = fresh.get(digest) or stored.get(digest)
            file = EncodedFile(path, content.facts, embedding, digest in fresh)
            results.append((file, content.stamp))
        return results

    def _embed_frames(self, files: list[list["Frame"]]) -> Iterator[Embedding]:
        """An embedding for each file, from the frames of all, which are encoded together."""
        pictures = [frame.picture for frames in files for frame in frames]
        embeddings = iter(self.embed(pictures) if pictures else [])
        for frames in files:
            own = [next(embeddings) for _ in frames]
            yield own[0] if frames[0].time is None else self._embed_video(frames, own)

    def _embed_video(self, frames: list["Frame"], moments: list[Embedding]) -> Embedding:
        """A video's parts are its moments, and its own vector is their mean."""
        vectors = np.array([moment.vector for moment in moments])
        mean = vectors.mean(axis=0, keepdims=True)
        if self.features(vectors).kind == "signed":
            mean = unit_rows(mean)
        parts = Parts.of(vectors, times=np.array([frame.time for frame in frames]))
        return Embedding(mean[0], parts, all(moment.blank for moment in moments))


class TextEncoder(Estimator):
    """Turns texts into features. The others in a call change a vector by rounding at most."""

    def fit(self, texts: Sequence[str]) -> Self:
        """Learn from training texts, if this encoder learns."""
        return self

    def transform(self, texts: Sequence[str]) -> Features:
        """A row for each text. A blank text is absent, and its row is zero."""
        raise NotImplementedError

    def knows(self, text: str) -> bool:
        """Whether anything in the text means something to this encoder."""
        return True


def absolute(path: str) -> str:
    """A path that a cluster's workers find from their own working folders."""
    return str(Path(path).absolute())


def given_texts(texts: Sequence[str]) -> tuple[Array, list[str]]:
    """A mask of the texts that are not blank, and those texts."""
    present = np.array([bool(text.strip()) for text in texts], bool)
    return present, [text for text in texts if text.strip()]


def _embedding_of(file: EncodedFile) -> Embedding:
    if file.embedding is None:
        raise InputError(f"{file.path or 'the image'} {file.facts.fault}")
    return file.embedding
