"""Every class that parameters can name or a file can hold. Each is imported on first use."""

from importlib import import_module
from typing import Any, NamedTuple


class Entry(NamedTuple):
    """A class's tag in stored files, which never changes, and its place, which may.

    A method also has a plain title and a sentence, for the report and the web page.
    """

    tag: str
    location: str
    title: str = ""
    summary: str = ""

    @property
    def cls(self) -> Any:
        module, name = self.location.split(":")
        return getattr(import_module(f"semalign.{module}"), name)


MAIN_METHODS = {
    "ris": Entry(
        "RIS",
        "lab.methods.ris.regulariser:RIS",
        "Regularised image semantics",
        "Moves each gallery picture's class probabilities toward those of its caption.",
    ),
    "pfar": Entry(
        "PFAR",
        "lab.methods.pfar.alignment:PFAR",
        "Parallel field alignment",
        "Maps pictures and texts to classes by functions that vary smoothly among neighbours.",
    ),
    "posterior": Entry(
        "Posterior",
        "lab.methods.posterior:Posterior",
        "Same class",
        "Ranks by the chance that query and item share a class, or are each other's own pair.",
    ),
}
BASELINES = {
    "random": Entry(
        "Random",
        "lab.methods.baselines.random:Random",
        "Chance",
        "Ties every item, which gives the score of a random order.",
    ),
    "qbse": Entry(
        "QBSE",
        "lab.methods.baselines.qbse:QBSE",
        "Query by semantic example",
        "Compares pictures by their class probabilities, and ignores captions.",
    ),
    "text_swap": Entry(
        "TextSwap",
        "lab.methods.baselines.text_swap:TextSwap",
        "Caption in place of picture",
        "Describes a gallery picture by its caption's class probabilities, where it has one.",
    ),
    "tti": Entry(
        "TTI",
        "lab.methods.baselines.tti:TTI",
        "Text-to-image translators",
        "Describes an item by how well its text translates into its picture in each class.",
    ),
    "mmdt": Entry(
        "MMDT",
        "lab.methods.baselines.mmdt:MMDT",
        "Max-margin domain transform",
        "Maps pictures to where the texts' classifiers separate them best.",
    ),
    "gfk": Entry(
        "GFK",
        "lab.methods.baselines.gfk:GFK",
        "Geodesic flow kernel",
        "Compares pictures in all subspaces between that of the texts and their own.",
    ),
    "dt_symm": Entry(
        "SymmetricTransform",
        "lab.methods.baselines.dt_symm:SymmetricTransform",
        "Symmetric domain transform",
        "Learns a distance under which a text is near the pictures of its class.",
    ),
    "dt_asymm": Entry(
        "AsymmetricTransform",
        "lab.methods.baselines.dt_asymm:AsymmetricTransform",
        "Asymmetric domain transform",
        "Learns a similarity that is high between a text and the pictures of its class.",
    ),
    "cca": Entry(
        "CCA",
        "lab.methods.baselines.cca:CCA",
        "Correlation matching",
        "Compares pictures and texts along the directions in which pairs correlate most.",
    ),
    "sm": Entry(
        "SemanticMatching",
        "lab.methods.baselines.sm:SemanticMatching",
        "Semantic matching",
        "Compares a picture's class probabilities with a text's.",
    ),
    "scm": Entry(
        "SemanticCorrelationMatching",
        "lab.methods.baselines.scm:SemanticCorrelationMatching",
        "Semantic correlation matching",
        "Compares class probabilities read from the directions in which pairs correlate.",
    ),
    "ma": Entry(
        "ManifoldAlignment",
        "lab.methods.baselines.ma:ManifoldAlignment",
        "Manifold alignment",
        "Maps pictures and texts to classes so that neighbours get like values.",
    ),
    "mcu": Entry(
        "MCU",
        "lab.methods.baselines.mcu:MCU",
        "Maximum covariance unfolding",
        "Makes pictures and their texts vary together, while neighbours stay close.",
    ),
    "dcca": Entry(
        "DCCA",
        "lab.methods.baselines.dcca:DCCA",
        "Deep correlation analysis",
        "Trains two networks so that their outputs for a picture and its text correlate.",
    ),
    "acmr": Entry(
        "ACMR",
        "lab.methods.baselines.acmr:ACMR",
        "Adversarial cross-modal retrieval",
        "Trains two networks whose outputs tell the class and hide the modality.",
    ),
    "dscmr": Entry(
        "DSCMR",
        "lab.methods.baselines.dscmr:DSCMR",
        "Deep supervised cross-modal retrieval",
        "Trains two networks with a shared last layer to predict labels and keep pairs close.",
    ),
    "clip4cmr": Entry(
        "CLIP4CMR",
        "methods.baselines.clip4cmr:CLIP4CMR",
        "Class prototypes",
        "Trains two networks to draw pictures and texts toward one point per class.",
    ),
    "mlp": Entry(
        "MLP",
        "lab.methods.baselines.mlp:MLP",
        "Plain neural head",
        "Compares the class probabilities that a small network gives for each modality.",
    ),
    "zero_shot": Entry(
        "ZeroShot",
        "lab.methods.baselines.zero_shot:ZeroShot",
        "Pretrained model alone",
        "Ranks by the pretrained model's own similarity, and learns nothing.",
    ),
}
METHODS = MAIN_METHODS | BASELINES
MATCH = Entry(
    "Match",
    "relevance.match:Match",
    "Best match",
    "Finds pictures that show the words, as the collection's captions and labels use them.",
)
DESCRIBED = METHODS | {"match": MATCH}

IMAGE_ENCODERS = {
    "sift": Entry("VisualWords", "lab.features.visual_words:VisualWords"),
    "neural": Entry("NeuralImageEncoder", "encoders.neural:NeuralImageEncoder"),
}
TEXT_ENCODERS = {
    "lda": Entry("LDA", "lab.features.lda:LDA"),
    "tfidf": Entry("TfIdf", "lab.features.tfidf:TfIdf"),
    "neural": Entry("NeuralTextEncoder", "encoders.neural:NeuralTextEncoder"),
}
CLASSIFIERS = {
    "logistic": Entry("LogisticClassifier", "lab.semantics.logistic:LogisticClassifier"),
    "kernel": Entry("KernelClassifier", "lab.semantics.kernel:KernelClassifier"),
}
PARTS = (
    Entry("Reduction", "lab.methods.reduction:Reduction"),
    Entry("NamePrior", "lab.semantics.names:NamePrior"),
    Entry("Codebook", "lab.features.codebook:Codebook"),
    Entry("DenseSift", "lab.features.sift:DenseSift"),
    Entry("Extension", "lab.methods.pfar.extension:Extension"),
    Entry("SmnWeights", "lab.methods.ris.weights:SmnWeights"),
    Entry("LogisticWeights", "lab.methods.ris.weights:LogisticWeights"),
    Entry("SvmWeights", "lab.methods.ris.weights:SvmWeights"),
    Entry("GaussianProcessWeights", "lab.methods.ris.weights:GaussianProcessWeights"),
    MATCH,
)

ENTRIES = (
    *METHODS.values(),
    *IMAGE_ENCODERS.values(),
    *TEXT_ENCODERS.values(),
    *CLASSIFIERS.values(),
    *PARTS,
)


def tag_of(cls: type) -> str:
    """The tag of a class. A user's subclass is stored as the class that it extends."""
    tags = {f"semalign.{entry.location}": entry.tag for entry in ENTRIES}
    locations = (f"{base.__module__}:{base.__name__}" for base in cls.__mro__)
    return next(tags[location] for location in locations if location in tags)


def tagged(tag: str) -> Any:
    return {entry.tag: entry for entry in ENTRIES}[tag].cls
