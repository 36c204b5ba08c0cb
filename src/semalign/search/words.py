"""Ranking by the method `match`: by words, by words to avoid, and by marked examples."""

from functools import cache, partial

import numpy as np

from semalign.core.arrays import Array, Matrix, blocks, dense, sigmoid
from semalign.core.ranking import top_k
from semalign.index.index import Index
from semalign.index.segments.vectors import stacked
from semalign.index.shelf import SHORTLIST
from semalign.relevance.marks import Marks
from semalign.relevance.stopping import likely_count
from semalign.search.calibration import is_joint
from semalign.search.guesses import Guess, Guesser
from semalign.search.records import Ranked, Reason, Wish

SURE = 0.95
"""An item that holds every word is at least this likely, and no other is."""
AVOIDANCE = 1.5
"""Added to the log odds of words to avoid: a picture shows much that a caption would not say."""
NAMESAKES = 100
"""Words that more items hold are no name, and only the pictures put those items in order."""
LOOKS_RIGHT = 0.2


class Matcher:
    """Kept for as long as its index, with its edits, stays the same."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self._guesser = cache(partial(Guesser, index))

    def rank(self, wish: Wish, k: int) -> Ranked:
        return _Search(self._guesser(wish.target), wish).ranked(k)

    def defers(self, wish: Wish) -> bool:
        """Whether only the model's classes can link the query to the items.

        So it is without a joint encoder, for words that no item here holds, and for a lone text.
        """
        model = self.index.model
        if wish.target == "text" or is_joint(model) or not (encoder := model.encoder("text")):
            return False
        if len(wish.liked_texts) or len(wish.unliked_texts):
            return True
        is_held = wish.text and self._guesser("image").guess(wish.text).mentions.any_word.any()
        return not is_held and encoder.knows(wish.text)


class _Search:
    def __init__(self, guesser: Guesser, wish: Wish) -> None:
        self.guesser, self.wish = guesser, wish
        self.wanted = guesser.guess(wish.text) if wish.text else None
        self.avoided = [guesser.guess(text) for text in wish.exclude]
        self.marks = self._marks()
        self.groups = self._groups()

    def ranked(self, k: int) -> Ranked:
        guesser, listed = self.guesser, self._shortlist(k)
        parts = [
            self._judged(listed[b], guesser.vectors(listed[b])) for b in blocks(len(listed), 4096)
        ]
        standing, weights = self._stand_ins(listed)
        if len(standing):
            parts.append(self._judged(guesser.sample, guesser.cloud.vectors)[:, standing])
        rows = np.concatenate([listed, guesser.sample[standing]])
        counts = np.concatenate([np.ones(len(listed)), weights])
        seen, odds, kept, cosines = np.hstack(parts)
        share = self.wanted.mentions.share(rows) if self.wanted else np.zeros(len(rows))
        presence = self._presence(cosines, counts)
        seen, chances = presence * sigmoid(seen), presence * sigmoid(odds)
        chances = np.minimum(chances, SURE - 0.01 * (1 - chances))
        full = np.flatnonzero(share == 1)
        chances[full] = SURE + (1 - SURE) * self._named(rows[full], odds[full])
        chances *= kept
        best = top_k(chances[: len(listed)], k)
        found = Ranked(rows[best], chances[best], seen[best], share[best])
        if not self.wanted:
            return found
        reasons = list(map(self._reason, found.word_match.tolist(), found.semantic.tolist()))
        matches = likely_count(chances, counts, absence=0 if len(full) else 1 - presence)
        return found._replace(probability=found.scores, reasons=reasons, matches=matches)

    def _marks(self) -> Marks:
        """What the examples add to the log odds."""
        wish, cloud = self.wish, self.guesser.cloud
        pictures, texts = (wish.liked, wish.unliked), (wish.liked_texts, wish.unliked_texts)
        (liked, unliked), others = (
            (pictures, texts) if wish.target == "image" else (texts, pictures)
        )
        marks = Marks.none(cloud)
        if len(cloud.centre) and len(marked := stacked([liked, unliked])):
            vectors, is_liked = marked.euclidean(), np.arange(len(marked)) < len(liked)
            odds = self.wanted.odds(vectors) if self.wanted else np.zeros(len(marked))
            marks = Marks.learned(cloud, vectors, is_liked, odds)
        for examples, weight in zip(others, (1, -0.5), strict=True):
            if len(examples) and examples.shares_space_with(liked):
                direction = dense(examples.values).mean(axis=0)
                marks = marks.plus(cloud.standardised(direction).scaled(weight))
        return marks

    def _groups(self) -> list[Array]:
        """Masks that part the rows that may be found: those that hold every word, and the rest."""
        if not self.wanted:
            return [self.wish.allowed]
        allowed, mentions = self.wish.allowed, self.wanted.mentions
        if not (self.wanted.lines.slopes.any() or self.marks.direction.any()):
            allowed = allowed & mentions.any_word
        return [allowed & mentions.every_word, allowed & ~mentions.every_word]

    def _shortlist(self, k: int) -> Array:
        """The best of each group by their vectors, and all that hold one of the rarer words."""
        direction = self.marks.direction + (_direction(self.wanted) if self.wanted else 0)
        direction = direction - 0.5 * sum(map(_direction, self.avoided))
        found = [self.guesser.shelf.shortlist(direction, k + SHORTLIST, g) for g in self.groups]
        for word in self.wanted.mentions.each if self.wanted else ():
            if np.count_nonzero(held := word.held & self.wish.allowed) <= SHORTLIST:
                found.append(np.flatnonzero(held))
        return np.unique(np.concatenate(found))

    def _stand_ins(self, listed: Array) -> tuple[Array, Array]:
        """Places in the sample that stand for the unlisted rows, and for how many each does."""
        sample, counts = self.guesser.sample, np.zeros(len(self.guesser.sample))
        for group in self.groups if self.wanted else ():
            if unlisted := np.count_nonzero(group) - np.count_nonzero(group[listed]):
                standing = group[sample] & ~np.isin(sample, listed)
                counts[standing] = unlisted / max(standing.sum(), 1)
        return np.flatnonzero(counts), counts[counts > 0]

    def _judged(self, rows: Array, vectors: Matrix) -> Array:
        """For each row: its log odds by its vector, and by its words too; the chance that it is
        nothing to avoid; and its cosine with the words."""
        seen, odds, kept, cosines = judged = np.zeros((4, len(rows)))
        judged[:2], kept[:] = self.marks.at(vectors), 1
        if wanted := self.wanted:
            seen += wanted.odds(vectors)
            odds += wanted.odds(vectors, rows)
            cosines += 0 if wanted.prompted is None else vectors @ wanted.prompted
        for guess in self.avoided:
            lacks = sigmoid(-AVOIDANCE - guess.odds(vectors, rows))
            kept *= np.where(guess.mentions.every_word[rows], 1e-6 * lacks, lacks)
        return judged

    def _presence(self, cosines: Array, counts: Array) -> float:
        prompted = self.wanted.prompted if self.wanted else None
        if prompted is None or len(self.wish.liked) or not len(cosines):
            return 1
        return self.guesser.match.presence(prompted, self.guesser.cloud, cosines, counts)

    def _named(self, rows: Array, odds: Array) -> Array:
        """From 0 to 1, the order of the rows that hold every word."""
        if not self.wanted or len(rows) > NAMESAKES:
            return sigmoid(odds / 4)
        closeness = self.wanted.mentions.closeness(rows)
        is_seen = is_joint(self.guesser.index.model) or self.marks.direction.any()
        return sigmoid((closeness + odds * (1 if is_seen else 0.02)) / 4)

    @staticmethod
    def _reason(share: float, seen: float) -> Reason:
        if not share:
            return "picture"
        return "both" if seen >= LOOKS_RIGHT or (share < 1 and seen >= 0.05) else "caption"


def _direction(guess: Guess) -> Array:
    return guess.lines.slopes.mean(axis=1) + guess.unsaid * guess.prior.slopes[:, 0]
