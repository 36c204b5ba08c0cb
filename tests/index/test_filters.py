import pytest
from search.patterns import catalogue_of

from semalign.core.errors import InputError
from semalign.sources.items import Item

ROWS = {
    "a": (("Cat", "pet"), {"folder": "2019/Łódź", "date": "2019-12-31T23:59:00", "Price": "9"}),
    "b": (("dog",), {"folder": "2019", "date": "2020-01-01", "Price": "10.0", "code": "007"}),
    "c": ((), {"folder": "20190", "date": "2021:06:30 08:00:00", "Price": "n/a", "code": "7"}),
    "d": (("dog", "pet"), {"Price": "-2.5", "note": "wait..what", "sent": "03/04/2021"}),
    "e": (("=best", "2019..2020"), {"people": "Ana|Bo", "Price": "cheap", "date": "2019"}),
}
CATALOGUE = catalogue_of(
    [Item(name, labels=labels, columns=columns) for name, (labels, columns) in ROWS.items()]
)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("label=cat", "a"),
        (" Label = PET ", "ad"),
        ("label=", "c"),
        ("label!=", "abde"),
        ("label!=dog", "ace"),
        ('label="=best"', "e"),
        ('label="2019..2020"', "e"),
        ("people=bo", "e"),
        pytest.param("label" + " " * 3000 + "=" + " " * 3000 + "cat", "a", id="spaces"),
        (["label=cat", "label=dog"], "abd"),
        (["label=dog", "price>0"], "b"),
        ({"label": ["cat", "dog"], "price": 10}, "b"),
        ("folder=2019", "ab"),
        ("folder=2019\\ŁO\u0301DŹ\\", "a"),
        ("price=9..10", "ab"),
        ("price=..0", "d"),
        ("price=-3..-2", "d"),
        ("price<10", "ad"),
        ("date=2019", "ae"),
        ("date=2021-6", "c"),
        ("date=2019..2020", "abe"),
        ("date=..2019-12-31", "ae"),
        ("date>2019", "bc"),
        (["date>=2020-01-01", "date<2021"], "b"),
        ("code=007", "b"),
        ("note=wait..what", "d"),
        ("id=c", "c"),
        ("split=test", ""),
    ],
)
def test_a_filter_keeps_the_rows_that_it_says(where, expected):
    mask = CATALOGUE.where(where)
    assert "".join(name for name, kept in zip(ROWS, mask, strict=True) if kept) == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("cat", "a filter is like"),
        ("colour=red", "no column 'colour'"),
        ("price>cheap", "needs a number"),
        ("price=1,5..9", "needs a number"),
        ("date=01/02/2020..", "needs a number"),
        ("price=10..9", "ends before it starts"),
        ("sent=2021..2022", "holds '03/04/2021'"),
        ("sent=2021", "holds '03/04/2021'"),
        pytest.param(" " * 3000, "a filter is like", id="spaces"),
        pytest.param("label=" + "a" * 10_000, "longer than", id="long"),
        (["label=cat"] * 1001, "more than 1,000 filters"),
    ],
)
def test_a_filter_that_could_be_misread_is_refused(where, message):
    with pytest.raises(InputError, match=message):
        CATALOGUE.where(where)


def test_values_are_counted_among_the_rows_that_pass():
    assert CATALOGUE.counts("label", CATALOGUE.where("price<10")) == {"pet": 2, "Cat": 1, "dog": 1}
