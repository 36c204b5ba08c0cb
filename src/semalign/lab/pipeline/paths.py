"""Where the stages' outputs live, relative to the project. dvc.yaml lists the same paths."""

from collections.abc import Callable
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2]
TEMPLATE = PACKAGE / "_template" if (PACKAGE / "_template").is_dir() else PACKAGE.parents[1]
"""Holds dvc.yaml and the stages. A wheel has them inside the package, and a project beside it."""

PARAMS = Path("params.yaml")
LOCK = Path("dvc.lock")

DATA = Path("data")
CODE = DATA / "code"
PLAN = DATA / "plan"
EMOJI = DATA / "emoji"

ITEMS = DATA / "ingest/items.npz"
TABLE = DATA / "ingest/table.json"
IMAGES = DATA / "ingest/images.json"
TEXTS = DATA / "ingest/texts.json"
CAPTIONS = DATA / "ingest/captions.json"
LOOKS = DATA / "ingest/looks.json"
LABELS = DATA / "ingest/labels.npz"
CLASSES = DATA / "ingest/classes.json"
SKIPPED = DATA / "ingest/skipped.csv"

TRAINING = DATA / "split/training.npz"
HELD_OUT = DATA / "split/held_out.npz"

DESCRIPTORS = DATA / "sift/descriptors.npz"
CODEBOOK = DATA / "sift/codebook.npz"
TOPICS = DATA / "topics.npz"
CAPTION_VIEWS = DATA / "captions.npz"
WORDS = DATA / "words.json"

MODEL = DATA / "model"
METHODS = MODEL / "methods"
INDEX = DATA / "index"

SUMMARY = Path("metrics/summary.json")
RESULTS = Path("metrics/results.csv")
PER_CLASS = Path("metrics/per_class.csv")
COMPARISONS = Path("metrics/comparisons.csv")
PROTOCOL = Path("metrics/protocol.json")
CURVES = Path("plots/pr.csv")
BARS = Path("plots/map.csv")
CURVES_FIGURE = Path("plots/pr.png")
BARS_FIGURE = Path("plots/map.png")


def _named(pattern: Path) -> Callable[[str], Path]:
    """The file of a modality, or of a method."""
    return lambda name: Path(str(pattern).format(name))


precomputed = _named(DATA / "ingest/{}_features.npz")
neural_features = _named(DATA / "neural/{}.npz")
neural_encoder = _named(DATA / "neural/{}_encoder.npz")
features = _named(DATA / "features/{}.npz")
smn = _named(DATA / "smn/{}.npz")
encoder = _named(MODEL / "{}_encoder.npz")
classifier = _named(MODEL / "{}_classifier.npz")
method = _named(METHODS / "{}.npz")
embeddings = _named(DATA / "embeddings/{}.npz")
scores = _named(DATA / "scores/{}.npz")
