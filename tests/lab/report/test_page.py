from html.parser import HTMLParser
from pathlib import Path

import pytest
from projects import read_rows

from semalign.lab.methods.descriptions import DESCRIPTIONS
from semalign.lab.report.studies.registry import STUDIES


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_page_stands_alone_and_dataset_text_stays_text(semalign):
    semalign("report --no-studies --out report/plain.html")
    page = Page("report/plain.html")
    assert "script" not in page.tags
    assert "<script>alert(1)</script>" in page.text
    assert DESCRIPTIONS["pfar"].summary in page.text
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert any(address.startswith("data:image/jpeg") for address in page.addresses)


def test_the_page_opens_with_the_answer_and_gives_references_and_tuned_values(semalign):
    semalign("report --studies simplex --out report/short.html")
    text = Page("report/short.html").text
    assert text.index("95% interval of the difference") < text.index("Paired tests")
    assert DESCRIPTIONS["cca"].reference in text
    assert "components=" in text
    assert "RIS, Figure 4" in text
    assert "RIS, Figure 6" not in text


def test_every_study_is_drawn_and_agrees_with_the_pipeline(semalign):
    semalign("report")
    folder = Path("report/studies")
    assert len(list(folder.glob("*.svg"))) == 6
    assert {file.stem for file in folder.glob("*.csv")} == {
        stem for _, stems in STUDIES.values() for stem in stems
    }
    assert "RIS, Figure 6" in Page("report/report.html").text

    def mean_map(path, **cells):
        rows = [row for row in read_rows(path) if cells.items() <= row.items()]
        rows = [row for row in rows if "caption" not in row.get("task", "")]
        return sum(float(row["map"]) for row in rows) / len(rows)

    ris, pfar = (mean_map(Path("metrics/results.csv"), method=name) for name in ("ris", "pfar"))
    for expected, name, cells in [
        (ris, "ris_table", {"method": "ris"}),
        (ris, "ris_configurations", {"strategy": "interpolation", "weights": "smn"}),
        (ris, "ris_missing_text", {"method": "smn (image)", "text_fraction": "1.0"}),
        (pfar, "pfar_table", {"method": "pfar"}),
        (pfar, "pfar_labelled_share", {"method": "pfar", "labelled_share": "1.0"}),
    ]:
        assert mean_map(folder / f"{name}.csv", **cells) == pytest.approx(expected, abs=1e-6)
