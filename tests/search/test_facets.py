from types import SimpleNamespace

import numpy as np
import pytest

from semalign.core.features import Features
from semalign.index.index import Index
from semalign.search.facets import facet
from semalign.sources.items import Item

DATES = ["2021-06-30T10:00:00", "2021-06-01", "2021-07-01", "2022-01-01", ""]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ([], {"2021": 3, "2022": 1}),
        (["date=2021"], {"2021": 3, "2021-06": 2, "2021-07": 1, "2022": 1}),
        (
            ["date=2021-06"],
            {"2021": 3, "2021-06": 2, "2021-06-01": 1, "2021-06-30": 1, "2021-07": 1, "2022": 1},
        ),
    ],
)
def test_dates_open_a_level_at_a_time_and_count_what_their_filter_gives(where, expected):
    items = [Item(str(n), columns={"date": date} if date else {}) for n, date in enumerate(DATES)]
    blank = Features.blank(present := np.ones(len(items), bool))
    catalogue = Index.of(items, blank, blank, SimpleNamespace()).catalogue
    values, more = facet(catalogue, "date", where, present, "", 10)
    assert (values, more) == ([*expected.items(), ("", 1)], False)
    assert all(catalogue.where(f"date={value}").sum() == count for value, count in values)
