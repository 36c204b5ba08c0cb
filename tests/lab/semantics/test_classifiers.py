import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import chi2_kernel
from synthetic import labelled_features

from semalign.core.errors import InputError
from semalign.core.features import Features
from semalign.lab.semantics.kernel import KernelClassifier
from semalign.lab.semantics.logistic import LogisticClassifier


@pytest.fixture(params=["logistic", "kernel", "low rank"])
def classifier(request):
    if request.param == "logistic":
        return LogisticClassifier()
    return KernelClassifier(exact_limit=3000 if request.param == "kernel" else 10, landmarks=80)


@pytest.mark.parametrize("kind", ["histogram", "sparse", "signed"])
@pytest.mark.parametrize("multilabel", [False, True])
def test_new_items_are_classified_as_well_as_out_of_fold_ones(classifier, kind, multilabel):
    _, text, labels = labelled_features(400, multilabel=multilabel)
    values = {"histogram": text.values, "sparse": csr_array(text.values), "signed": text.values - 1}
    features = Features.of(values[kind])
    assert features.kind == kind
    out_of_fold = classifier.fit_transform(features[:200], labels[:200])
    error = np.mean((classifier.transform(features[200:]) - labels[200:]) ** 2)
    assert error < 0.6 * labels.var(axis=0).mean()
    assert error == pytest.approx(np.mean((out_of_fold - labels[:200]) ** 2), abs=0.025)


def test_out_of_fold_smns_do_not_memorise_noise_even_with_duplicates(classifier):
    rng = np.random.default_rng(0)
    groups = np.arange(160) // 2
    noise, labels = rng.normal(size=(80, 100))[groups], np.eye(2, dtype=bool)[groups % 2]
    smn = classifier.fit_transform(Features.of(noise), labels, groups)
    assert smn[labels].mean() < 0.6


def test_absent_items_and_classes(classifier):
    _, text, labels = labelled_features()
    labels[:, 3] = False
    smn = classifier.fit_transform(text.keeping(np.arange(240) > 0), labels)
    assert smn[0] == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0], abs=0.01)
    assert smn[:, 3].mean() < 0.02


def test_one_class_is_refused(classifier):
    _, text, labels = labelled_features()
    with pytest.raises(InputError, match="at least two classes"):
        classifier.fit(text, labels & np.array([True, False, False, False]))


@pytest.mark.parametrize("classes", [2, 4])
def test_logistic_matches_scikit_learn_on_scaled_square_roots(classes):
    image, _, labels = labelled_features(classes=classes)
    points = np.sqrt(image.values)
    points /= points.var(axis=0).sum() ** 0.5
    expected = LogisticRegression(C=2, tol=1e-8).fit(points, labels.argmax(axis=1))
    found = LogisticClassifier(c=2).fit(image, labels).transform(image)
    assert found == pytest.approx(expected.predict_proba(points), abs=0.01)


def test_kernel_smns_match_refitting_without_each_group():
    image, _, labels = labelled_features(40)
    groups, classifier = np.r_[np.arange(20) // 2, 20:40], KernelClassifier()
    smn = classifier.fit_transform(image, labels, groups)
    kernel = chi2_kernel(image.values, gamma=classifier.gamma_)
    for row, group in enumerate(groups):
        rest = groups != group
        ridge = KernelRidge(alpha=classifier.ridge_, kernel="precomputed")
        ridge.fit(kernel[rest][:, rest], labels[rest] - classifier.prior_)
        odds = np.exp(
            ridge.predict(kernel[[row]][:, rest])[0] * classifier.slope_ + classifier.offset_
        )
        assert smn[row] == pytest.approx(odds / odds.sum())


def test_finer_classes_get_a_narrower_kernel():
    points = np.random.default_rng(0).uniform(-3, 3, size=(200, 2))

    def gamma(frequency):
        is_striped = np.sin(frequency * points[:, 0]) > 0
        labels = np.column_stack([is_striped, ~is_striped])
        return KernelClassifier().fit(Features.of(points), labels).gamma_

    assert gamma(2) > gamma(0.5)


def test_the_low_rank_kernel_learns_what_no_line_separates():
    points = np.random.default_rng(0).normal(size=(900, 2))
    labels = np.eye(2, dtype=bool)[(points.prod(axis=1) > 0).astype(int)]
    classifier = KernelClassifier(exact_limit=100, landmarks=100)
    smn = classifier.fit(Features.of(points[:600]), labels[:600]).transform(
        Features.of(points[600:])
    )
    assert len(classifier.support_) == 100
    assert (smn[labels[600:]] > 0.5).mean() > 0.9


def test_hints_soften_the_kernel_targets_but_never_reach_their_own_row():
    image, _, labels = labelled_features(40)
    hints, classifier = (
        np.random.default_rng(0).dirichlet(np.ones(4), 40),
        KernelClassifier(
            soft_targets=0.5,
        ),
    )
    smn = classifier.fit_transform(image, labels, hints=hints)
    kernel = chi2_kernel(image.values, gamma=classifier.gamma_)
    ridge = KernelRidge(alpha=classifier.ridge_, kernel="precomputed")
    ridge.fit(kernel[1:, 1:], (labels + hints)[1:] / 2 - classifier.prior_)
    odds = np.exp(ridge.predict(kernel[:1, 1:])[0] * classifier.slope_ + classifier.offset_)
    assert smn[0] == pytest.approx(odds / odds.sum())
