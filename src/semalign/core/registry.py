"""Every class that parameters can name or a file can hold. Each is imported on first use."""

from importlib import import_module
from typing import Any, NamedTuple


class StoredClass(NamedTuple):
    """A class's tag in stored files, which never changes, and its module and name, which may."""

    tag: str
    location: str

    @property
    def cls(self) -> Any:
        """The class itself."""
        module, name = self.location.split(":")
        return getattr(import_module(f"semalign.{module}"), name)


MAIN_METHODS = {
    "ris": StoredClass("RIS", "lab.methods.ris.regulariser:RIS"),
    "pfar": StoredClass("PFAR", "lab.methods.pfar.alignment:PFAR"),
    "posterior": StoredClass("Posterior", "lab.methods.posterior:Posterior"),
}
BASELINES = {
    "random": StoredClass("Random", "lab.methods.baselines.random:Random"),
    "qbse": StoredClass("QBSE", "lab.methods.baselines.qbse:QBSE"),
    "text_swap": StoredClass("TextSwap", "lab.methods.baselines.text_swap:TextSwap"),
    "tti": StoredClass("TTI", "lab.methods.baselines.tti:TTI"),
    "mmdt": StoredClass("MMDT", "lab.methods.baselines.mmdt:MMDT"),
    "gfk": StoredClass("GFK", "lab.methods.baselines.gfk:GFK"),
    "dt_symm": StoredClass(
        "SymmetricTransform", "lab.methods.baselines.dt_symm:SymmetricTransform"
    ),
    "dt_asymm": StoredClass(
        "AsymmetricTransform", "lab.methods.baselines.dt_asymm:AsymmetricTransform"
    ),
    "cca": StoredClass("CCA", "lab.methods.baselines.cca:CCA"),
    "sm": StoredClass("SemanticMatching", "lab.methods.baselines.sm:SemanticMatching"),
    "scm": StoredClass(
        "SemanticCorrelationMatching", "lab.methods.baselines.scm:SemanticCorrelationMatching"
    ),
    "ma": StoredClass("ManifoldAlignment", "lab.methods.baselines.ma:ManifoldAlignment"),
    "mcu": StoredClass("MCU", "lab.methods.baselines.mcu:MCU"),
    "dcca": StoredClass("DCCA", "lab.methods.baselines.dcca:DCCA"),
    "acmr": StoredClass("ACMR", "lab.methods.baselines.acmr:ACMR"),
    "dscmr": StoredClass("DSCMR", "lab.methods.baselines.dscmr:DSCMR"),
    "clip4cmr": StoredClass("CLIP4CMR", "lab.methods.baselines.clip4cmr:CLIP4CMR"),
    "mlp": StoredClass("MLP", "lab.methods.baselines.mlp:MLP"),
    "zero_shot": StoredClass("ZeroShot", "lab.methods.baselines.zero_shot:ZeroShot"),
}
METHODS = MAIN_METHODS | BASELINES

IMAGE_ENCODERS = {
    "sift": StoredClass("VisualWords", "lab.features.visual_words:VisualWords"),
    "neural": StoredClass("NeuralImageEncoder", "encoders.neural:NeuralImageEncoder"),
}
TEXT_ENCODERS = {
    "lda": StoredClass("LDA", "lab.features.lda:LDA"),
    "tfidf": StoredClass("TfIdf", "lab.features.tfidf:TfIdf"),
    "neural": StoredClass("NeuralTextEncoder", "encoders.neural:NeuralTextEncoder"),
}
CLASSIFIERS = {
    "logistic": StoredClass("LogisticClassifier", "lab.semantics.logistic:LogisticClassifier"),
    "kernel": StoredClass("KernelClassifier", "lab.semantics.kernel:KernelClassifier"),
}
UNNAMED_CLASSES = (
    StoredClass("Reduction", "lab.methods.reduction:Reduction"),
    StoredClass("NamePrior", "lab.semantics.names:NamePrior"),
    StoredClass("Codebook", "lab.features.codebook:Codebook"),
    StoredClass("DenseSift", "lab.features.sift:DenseSift"),
    StoredClass("Extension", "lab.methods.pfar.extension:Extension"),
    StoredClass("SmnWeights", "lab.methods.ris.weights:SmnWeights"),
    StoredClass("LogisticWeights", "lab.methods.ris.weights:LogisticWeights"),
    StoredClass("SvmWeights", "lab.methods.ris.weights:SvmWeights"),
    StoredClass("GaussianProcessWeights", "lab.methods.ris.weights:GaussianProcessWeights"),
)
"""Those that no parameter names."""

STORED_CLASSES = (
    *METHODS.values(),
    *IMAGE_ENCODERS.values(),
    *TEXT_ENCODERS.values(),
    *CLASSIFIERS.values(),
    *UNNAMED_CLASSES,
)


def tag_of(cls: type) -> str:
    """The tag of a class. A user's subclass is stored as the class that it extends."""
    tags = {f"semalign.{stored.location}": stored.tag for stored in STORED_CLASSES}
    locations = (f"{base.__module__}:{base.__name__}" for base in cls.__mro__)
    return next(tags[location] for location in locations if location in tags)


def tagged(tag: str) -> Any:
    """The class that has this tag."""
    return {stored.tag: stored for stored in STORED_CLASSES}[tag].cls
