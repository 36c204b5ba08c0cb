"""Semantic correlation matching (Rasiwasia et al., 2010)."""

from dataclasses import replace
from typing import Self

from semalign.core.arrays import Array
from semalign.core.estimator import CountGrid, PositiveGrid
from semalign.core.features import MODALITIES, Features, Modality
from semalign.core.registry import CLASSIFIERS
from semalign.lab.methods.baselines.cca import CCA
from semalign.lab.methods.baselines.sm import SemanticMatching
from semalign.lab.methods.items import Training, View
from semalign.lab.methods.method import Need
from semalign.lab.semantics.classifier import Classifier, ClassifierName


class SemanticCorrelationMatching(SemanticMatching):
    """Semantic matching with classifiers that read CCA projections in place of features."""

    needs = (Need.LABELS, Need.LABELLED_TEXTS, Need.PAIRS)
    reads_features = True

    ridge: PositiveGrid = CCA.ridge
    components: CountGrid = 128
    classifier: ClassifierName = "logistic"

    def train(self, training: Training) -> Self:
        """Fit CCA, then a classifier on each modality's projections, then choose the distance."""
        cca = CCA(ridge=self.ridge, components=self.components, distance="cosine", seed=self.seed)
        self.cca_ = cca.train(training)
        self.classifiers_: dict[Modality, Classifier] = {}
        image, text = (self._classified(training, side) for side in MODALITIES)
        matching = SemanticMatching(distance=self.distance, seed=self.seed)
        matching.train(replace(training, image=image, text=text))
        self.chosen_ = cca.chosen_ | matching.chosen_
        return self

    def project(self, view: View, modality: Modality) -> Array:
        """The SMNs of the items' CCA projections."""
        return self.classifiers_[modality].transform(self._canonical(view, modality))

    def _classified(self, training: Training, modality: Modality) -> View:
        """Fit the modality's classifier, and give the training items their out-of-fold SMNs."""
        self.classifiers_[modality] = classifier = CLASSIFIERS[self.classifier].cls(seed=self.seed)
        features = self._canonical(training.view(modality), modality)
        smn = classifier.fit_transform(
            features, training.labels, training.groups, training.multilabel
        )
        return View(features, smn)

    def _canonical(self, view: View, modality: Modality) -> Features:
        return Features(self.cca_.project(view, modality), "signed", view.present)
