"""Every number that shapes a probability. An index stores none of them.

`python -m benchmarks.fit_relevance DATA` fits those in numbers.json. The others are set by hand.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from semalign.core.arrays import Array

FILE = Path(__file__).with_name("numbers.json")

CALIBRATED_MODELS = ("google/siglip2-base-patch16-224",)
"""The encoders for which the fitted numbers are known to give true probabilities."""

CAPTION_FLOOR = 0.98
"""An item whose caption or label holds every word is at least this likely, and no other is."""
TEXT_FLOOR = 0.5
"""The same for printed text and places: "turkey" may or may not mean the country."""
NAME_FLOOR = 0.45
"""The same for the names of files and folders, which must stay below every likely picture."""
PARTIAL_LIFT = 3.0
"""Log odds for holding some of the words, times their share. The picture must show the rest."""
BASE_LOG_ODDS = -7.0
"""Of an item about which nothing is known: so low that one example makes no other likely."""
MOMENT_PENALTY = 0.5
"""A video's odds are its best moment's, over this power of the number of moments. Independent
moments would call for 1, and identical ones for 0."""
STRAY_SHARE = 0.05
"""The share of captions that hold a word without showing it, as in "waiting for the bus"."""
PARAPHRASE_SHARPNESS = 3.0
"""Of the softmax that picks the vocabulary's words for a name. From 2 to 5 it hardly matters."""
MARK_PULL = 0.25
"""Log odds for a standard deviation of likeness to the liked items. The learner alone would make
nothing of a liked picture that it was already sure of."""
VARIANCE = 12.0
"""Of the learner's kernel. The likelihood cares only for its product with the weights. With this,
a single example brings its own picture from `BASE_LOG_ODDS` to nearly even odds."""
UNSEEN_WEIGHT = 0.05
"""What a picture with no caption or label counts for, in staying as it was. Some weight keeps a
name from lifting everything; more would undo what captions teach."""
FIRM_WEIGHT = 5.0
"""What a rejection or a label counts for, against a caption. They are given on purpose, and must
overrule even a prior that is sure."""
SUREST_BEFORE_MARKS = 4.0
"""Log odds beyond this all read as 98%, so among such pictures the marks alone set the order."""
TEXT_PULL = 2.3
"""The same for a caption's likeness to the query, so that one three deviations out is likely."""
RIVAL_CORRELATIONS = 0.2, 0.5
"""Two labels go from independent to exclusive as the size of the correlation of their log odds
goes through this range. Kinds of apple lie above it, and a dog and a sofa below."""
CLUSTER_PULL = 15.0
"""Between rival labels, log odds for the cosine with each one's likely pictures. Suggestions for
the groceries' training pictures improve up to here."""
NONE_BELOW = 0.1
"""A picture gets no suggested label if none is this likely. Among like products, the best guess
is often right well below even odds. This gives the most right answers on the fitting pictures of
Pascal and the groceries, when a tenth of their classes is not named."""
WORTH_ASKING = 0.3
"""Review asks about a picture from this probability on, since a "no" costs only a key press."""


@dataclass(frozen=True)
class Network:
    """Log odds from a few features x: `x · linear + tanh(x hidden + biases) · output + offset`.

    A feature outside `limits`, the range that it was fitted on, is taken as the nearest inside.
    """

    linear: Array
    hidden: Array
    biases: Array
    output: Array
    offset: Array
    limits: Array

    def __call__(self, features: Array) -> Array:
        """The log odds for a vector of features, or for each row of a matrix."""
        features = np.clip(features, *self.limits)
        units = np.tanh(features @ self.hidden + self.biases)
        return features @ self.linear + units @ self.output + self.offset


@dataclass(frozen=True)
class Fitted:
    """The numbers that are fitted by likelihood.

    Attributes:
        shows: That a picture shows the words, given that some picture does.
        present: That some picture does.
        alike: That a picture belongs with those that hold the words.
        known: That the encoder understands the words as the user means them.
        locality: Of the learner's kernel.
        silent_weight: What a caption or label without the words counts for, as a "no".
    """

    shows: Network
    present: Network
    alike: Network
    known: Network
    locality: float
    silent_weight: float


@cache
def fitted() -> Fitted:
    """The numbers in `FILE`."""
    stored = json.loads(FILE.read_text(encoding="utf-8"))
    for name, value in stored.items():
        if isinstance(value, dict):
            stored[name] = Network(**{part: np.array(values) for part, values in value.items()})
    return Fitted(**stored)
