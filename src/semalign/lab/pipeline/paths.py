"""Where the stages' outputs live, relative to the project. dvc.yaml lists the same paths."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2]
TEMPLATE = PACKAGE / "_template" if (PACKAGE / "_template").is_dir() else PACKAGE.parents[1]
"""Holds dvc.yaml and the stages. A wheel has them inside the package, and a project beside it."""
PROTOCOLS = PACKAGE / "lab/protocols"

PARAMS = Path("params.yaml")
LOCK = Path("dvc.lock")
RELEASE = Path(".semalign-release.json")

DATA = Path("data")
EMOJI = DATA / "emoji"

DIGEST = DATA / "ingest/digest.json"
ITEMS = DATA / "ingest/items.npz"
CATALOGUE = DATA / "ingest/catalogue.json"
IMAGES = DATA / "ingest/images.json"
TEXTS = DATA / "ingest/texts.json"
SKIPPED = DATA / "ingest/skipped.csv"

TRAINING = DATA / "split/training.npz"
HELD_OUT = DATA / "split/held_out.npz"

DESCRIPTORS = DATA / "sift/descriptors.npz"
CODEBOOK = DATA / "sift/codebook.npz"
TOPICS = DATA / "topics.npz"
CAPTION_SMNS = DATA / "smn/captions.npz"

EMBEDDINGS = DATA / "embeddings"
SCORES = DATA / "scores"
WORDS = DATA / "words.json"

MODEL = DATA / "model"
METHODS_FOLDER = MODEL / "methods"
INDEX = DATA / "index"

SUMMARY = Path("metrics/summary.json")
RESULTS = Path("metrics/results.csv")
PER_CLASS = Path("metrics/per_class.csv")
COMPARISONS = Path("metrics/comparisons.csv")
PROTOCOL = Path("metrics/protocol.json")
TUNED = Path("metrics/tuned.json")
CURVES = Path("plots/pr.csv")
BARS = Path("plots/map.csv")
CURVES_FIGURE = Path("plots/pr.png")
BARS_FIGURE = Path("plots/map.png")


def precomputed(modality: str) -> Path:
    """The features that came with the source. The file is empty if none did."""
    return DATA / f"ingest/{modality}_features.npz"


def features(modality: str) -> Path:
    """Every item's features in one modality."""
    return DATA / f"features/{modality}.npz"


def smn(modality: str) -> Path:
    """Every item's semantic multinomial in one modality."""
    return DATA / f"smn/{modality}.npz"


def encoder(modality: str) -> Path:
    """The encoder that made a modality's features."""
    return MODEL / f"{modality}_encoder.npz"


def classifier(modality: str) -> Path:
    """The classifier that made a modality's SMNs."""
    return MODEL / f"{modality}_classifier.npz"


def method(name: str) -> Path:
    """A fitted method."""
    return METHODS_FOLDER / f"{name}.npz"


def embeddings(name: str) -> Path:
    """A method's vectors for the held-out items."""
    return EMBEDDINGS / f"{name}.npz"


def scores(name: str) -> Path:
    """A method's measures for each query."""
    return SCORES / f"{name}.npz"
