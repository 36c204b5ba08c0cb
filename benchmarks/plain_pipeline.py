"""What one would write without semalign: Pascal Sentences to RIS and PFAR scores, in one script.

It has semalign's default sizes, keeps everything in memory, and shares no code with the package.
"""

import re
import sys
from pathlib import Path

import cv2
import numpy as np
import quadprog
from gensim.corpora import Dictionary
from gensim.models import LdaModel
from gensim.parsing.preprocessing import preprocess_string
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV, cross_val_predict, train_test_split
from sklearn.neighbors import NearestNeighbors

Array = NDArray[np.generic]


def describe(path: Path) -> Array:
    """An image's RootSIFT descriptors on a dense grid, at two scales."""
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    scale = min(1, 300 / max(grey.shape))
    grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    keypoints = [
        cv2.KeyPoint(x, y, size / 6, angle=0)
        for size in (16, 32)
        for y in range(size // 2, grey.shape[0] - size // 2 + 1, 8)
        for x in range(size // 2, grey.shape[1] - size // 2 + 1, 8)
    ]
    descriptors = cv2.SIFT.create().compute(grey, keypoints)[1]
    return np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-9))


def visual_words(paths: list[Path], train: Array) -> Array:
    """Each image's histogram over a k-means codebook of the training images' descriptors."""
    descriptors = [describe(path) for path in paths]
    rng = np.random.default_rng(0)
    sample = np.vstack([rng.choice(descriptors[row], 60_000 // len(train)) for row in train])
    codebook = MiniBatchKMeans(1024, batch_size=4096, random_state=0).fit(sample)
    return np.array(
        [np.bincount(codebook.predict(d), minlength=1024) / len(d) for d in descriptors]
    )


def topic_shares(texts: list[str], train: Array) -> Array:
    """Each text's shares of LDA topics that are learned from the training texts."""
    words = [preprocess_string(text) for text in texts]
    vocabulary = Dictionary(words[row] for row in train)
    bags = [vocabulary.doc2bow(text) for text in words]
    lda = LdaModel(
        [bags[row] for row in train],
        100,
        vocabulary,
        alpha=0.5,
        eta=0.1,
        passes=20,
        eval_every=0,
        random_state=0,
    )
    return normalised(lda.inference(bags)[0])


def smns(points: Array, labels: Array, train: Array) -> Array:
    """Class probabilities by logistic regression, out of fold for the training items."""
    grid = {"C": [1, 3, 10, 30, 100]}
    search = GridSearchCV(LogisticRegression(max_iter=1000), grid, scoring="neg_log_loss")
    smn = search.fit(points[train], labels[train]).predict_proba(points)
    smn[train] = cross_val_predict(
        search.best_estimator_, points[train], labels[train], method="predict_proba"
    )
    return smn


def ris_operator(images: Array, texts: Array, rho: float = 0.01) -> Array:
    """One class's operator, by the paper's quadratic programme with a pull toward the identity."""
    size = images.shape[1]
    identity = np.eye(size)
    m = np.kron(images, identity)
    constraints = np.vstack([np.kron(identity, np.ones(size)), m])
    bounds = np.append(np.ones(size), np.zeros(len(m)))
    hessian = m.T @ m + rho * np.eye(size**2)
    linear = m.T @ texts.ravel() + rho * identity.ravel()
    return quadprog.solve_qp(hessian, linear, constraints.T, bounds, size)[0].reshape(size, size)


def pfar(points: Array, targets: Array, train: Array, test: Array, d: int = 8) -> Array:
    """Parallel field regression in d tangent dimensions, by sparse LU, at the test points."""
    pca = PCA(min(128, points.shape[1] - 1), random_state=0).fit(points[train])
    points = pca.transform(points) / np.sqrt(pca.explained_variance_.sum())
    known = points[train]
    n = len(train)
    finder = NearestNeighbors(n_neighbors=8).fit(known)
    near = finder.kneighbors()[1]
    graph = finder.kneighbors_graph()
    local = known[np.column_stack([np.arange(n), near])]
    bases = np.linalg.svd(local - local.mean(axis=1, keepdims=True), full_matrices=False)[2][:, :d]
    blocks = np.full((n, n), None)
    for i in range(n):
        blocks[i, i] = np.diag(np.eye(1 + d)[0])
    for i, j in zip(*(graph + graph.T).nonzero(), strict=True):
        own, other = np.zeros((2, 1 + d, 1 + d))
        # The edge's residuals, as linear maps of the value and the field at i and at j.
        own[0] = 0.1**0.5 * np.append(1, bases[i] @ (known[j] - known[i]))
        other[0, 0] = -(0.1**0.5)
        own[1:, 1:] = -(0.001**0.5) * np.eye(d)
        other[1:, 1:] = 0.001**0.5 * bases[i] @ bases[j].T
        for a, b, left, right in (
            (i, i, own, own),
            (i, j, own, other),
            (j, i, other, own),
            (j, j, other, other),
        ):
            blocks[a, b] = left.T @ right + (0 if blocks[a, b] is None else blocks[a, b])
    rows, columns = np.nonzero([[block is not None for block in row] for row in blocks])
    starts = np.searchsorted(rows, np.arange(n + 1))
    matrix = sparse.bsr_array((np.stack(blocks[rows, columns]), columns, starts))
    right = np.zeros((n, 1 + d, targets.shape[1]))
    right[:, 0] = targets[train]
    solution = splu(matrix.tocsc()).solve(right.reshape(n * (1 + d), -1)).reshape(right.shape)
    near = finder.kneighbors(points[test], 20)[1]
    steps = np.einsum("qkdm,qkm->qkd", bases[near], points[test, None] - known[near])
    values = solution[near, 0] + np.einsum("qkd,qkdr->qkr", steps, solution[near, 1:])
    return normalised(values.mean(axis=1))


def normalised(rows: Array) -> Array:
    """Rows without negative values that sum to one."""
    return rows.clip(0) / rows.clip(0).sum(axis=1, keepdims=True)


def mean_ap(queries: Array, gallery: Array, labels: Array, leave_out: bool = False) -> float:
    """The mAP under the inner product. With `leave_out`, a query does not find itself."""
    kept = ~np.eye(len(labels), dtype=bool) | (not leave_out)
    rankings = zip(queries @ gallery.T, labels, kept, strict=True)
    return np.mean([average_precision_score(labels[k] == y, s[k]) for s, y, k in rankings])


def main(folder: Path) -> None:
    """Print the mAP of RIS and of PFAR on one random split."""
    page = (folder / "index.html").read_text(encoding="utf-8")
    entries = re.findall(r'<img src="((\w+)/.*?)">(.*?)</table>', page, re.DOTALL)
    files, classes, texts = zip(*entries, strict=True)
    labels = np.unique(classes, return_inverse=True)[1]
    train, test = train_test_split(
        np.arange(len(labels)), test_size=0.3, stratify=labels, random_state=0
    )
    features = (
        np.sqrt(visual_words([folder / file for file in files], train)),
        np.sqrt(topic_shares(list(texts), train)),
    )
    images, words = (smns(points, labels, train) for points in features)
    members = [train[labels[train] == label] for label in range(images.shape[1])]
    operators = np.array([ris_operator(images[rows], words[rows]) for rows in members])
    gallery = normalised(
        np.einsum("nc,nl,clk->nk", words[test], images[test], operators, optimize=True)
    )
    print("ris", mean_ap(images[test], gallery, labels[test], leave_out=True))
    images, words = (pfar(points, np.eye(len(members))[labels], train, test) for points in features)
    print("pfar", mean_ap(images, words, labels[test]), mean_ap(words, images, labels[test]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
