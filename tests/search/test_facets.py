import numpy as np
import pytest
from search.patterns import catalogue_of

from semalign.search.facets import facet, timeline
from semalign.sources.items import Item

DATES = ["2021-06-30T10:00:00", "2021-06-01", "2021-07-01", "2022-01-01", ""]
CATALOGUE = catalogue_of(
    [Item(str(n), columns={"date": date} if date else {}) for n, date in enumerate(DATES)]
)


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ([], {"2021": 3, "2022": 1}),
        (["2021"], {"2021": 3, "2021-06": 2, "2021-07": 1, "2022": 1}),
        (
            ["2021-06"],
            {"2021": 3, "2021-06": 2, "2021-06-01": 1, "2021-06-30": 1, "2021-07": 1, "2022": 1},
        ),
    ],
)
def test_dates_open_a_level_at_a_time_and_count_what_their_filter_gives(chosen, expected):
    values, more = facet(CATALOGUE, "date", np.ones(len(DATES), bool), chosen, "", 2)
    assert (values, more) == ([*expected.items(), ("", 1)], False)
    assert all(CATALOGUE.where(f"date={value}").sum() == count for value, count in values)


def test_the_timeline_counts_each_month_in_the_order_of_the_rows():
    months = timeline(CATALOGUE, np.array([3, 2, 0, 1, 4]))
    assert months == [("2022-01", 1), ("2021-07", 1), ("2021-06", 2), ("", 1)]
