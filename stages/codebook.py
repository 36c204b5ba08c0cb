"""Cluster the sampled descriptors into visual words."""

from semalign.core.files import read_tree, write_tree
from semalign.lab.features.codebook import Codebook
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params


def main(params: Params) -> None:
    sample = read_tree(paths.DESCRIPTORS)
    if sample is None:
        write_tree(paths.CODEBOOK, None)
    else:
        params.build(Codebook, "codebook").fit(sample).save(paths.CODEBOOK)
