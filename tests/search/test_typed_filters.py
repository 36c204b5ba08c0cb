import pytest
from search.patterns import catalogue_of

from semalign.search.typed_filters import understand
from semalign.sources.items import Item

ROWS = {
    "a": ("2019-07-04T10:00:00", "Lisbon", "Portugal"),
    "b": ("2021-12-25", "Lisbon", "Portugal"),
    "c": ("2020-08-31T23:59:59", "Porto", "Portugal"),
    "d": ("2020-01-05", "Reading", "United Kingdom"),
    "e": ("2019-12-01", "İzmir", "Turkey"),
    "f": ("2020-09-01", "New York City", "United States"),
}
ITEMS = [
    *(
        Item(name, columns=dict(zip(("date", "city", "country"), cells, strict=True)))
        for name, cells in ROWS.items()
    ),
    Item("g", captions=("Lisbon to Porto, 2019, from the old camera",)),
    Item("h", captions=("Wedding, 1985, in a Peugeot 2020",), columns={"date": "2022-02-02"}),
]
ALL = "abcdefgh"


@pytest.mark.parametrize(
    ("query", "words", "kept"),
    [
        ("beach Lisbon 2019", "beach", "ag"),
        ("beach lisbon", "beach", "abg"),
        ("the pictures from Lisbon in 2019", "", "ag"),
        ("snow December 2021", "snow", "b"),
        ("snow in december", "snow", "be"),
        ("cake 25 Dec 2021", "cake", "b"),
        ("cake December 25th, 2021", "cake", "b"),
        ("cake 2021-12-25", "cake", "b"),
        ("dog summer 2020", "dog", "c"),
        ("dog 2020-2021", "dog", "bcdf"),
        ("dog 2015", "dog", ""),
        ("tram Lisbon Porto", "tram", "abcg"),
        ("tram in Porto, Portugal", "tram", "cg"),
        ("Peugeot 2020", "Peugeot", "cdfh"),
        ("taxi new york city", "taxi", "f"),
        ("market izmir", "market", "e"),
        ("market in Turkey", "market", "e"),
        ("Turkey 2019", "", "e"),
        ("turkey", "turkey", ALL),
        ("roast turkey 2019", "roast turkey", "aeg"),
        ("Turkey sandwich", "Turkey sandwich", ALL),
        ("girl reading", "girl reading", ALL),
        ("Lisbon", "Lisbon", ALL),
        ('tram "Lisbon" "2019"', "tram Lisbon 2019", ALL),
        ("beach Paris", "beach Paris", ALL),
        ("wedding 1985", "wedding 1985", ALL),
        ("April at the beach", "April at the beach", ALL),
        ("IMG_2019.jpg", "IMG_2019.jpg", ALL),
        ("total 2019.50", "total 2019.50", ALL),
    ],
)
def test_places_and_dates_become_filters(query, words, kept):
    understood, passes = understand(query, catalogue_of(ITEMS))
    assert understood.text == words
    assert "".join(name for name, is_kept in zip(ALL, passes, strict=True) if is_kept) == kept
    assert all(typed.words in query for typed in understood.filters)


@pytest.mark.parametrize(
    ("query", "words", "exclude"),
    [
        ("bus -red", "bus", ("red",)),
        ('-toy bus -"double decker"', "bus", ("toy", "double decker")),
        ("t-shirt at -5 degrees - cold", "t-shirt at -5 degrees - cold", ()),
        ('"bus -red"', "bus -red", ()),
    ],
)
def test_a_minus_leaves_out(query, words, exclude):
    understood, _ = understand(query, catalogue_of(ITEMS))
    assert (understood.text, understood.exclude) == (words, exclude)


def test_a_year_stays_a_word_where_nothing_has_a_date():
    understood, passes = understand("bus 2019", catalogue_of([Item("a")]))
    assert (understood.text, passes.all()) == ("bus 2019", True)
