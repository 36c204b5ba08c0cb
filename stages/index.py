"""The stage `index`."""

import numpy as np

from semalign.index.writer import write_project_index
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.inputs import read_catalogue, read_credit, read_features
from semalign.lab.pipeline.params import Params


def main(params: Params) -> None:
    """Index every item of the source for search. No method is needed for that."""
    items = read_catalogue()
    # A picture that its source puts in two splits has a row in each.
    _, first_rows = np.unique([item.path or item.id for item in items], return_index=True)
    rows = np.sort(first_rows)
    write_project_index(
        paths.INDEX,
        params.source,
        [items[row] for row in rows],
        read_features("image")[rows],
        read_features("text")[rows],
        paths.MODEL,
        read_credit(),
    )
