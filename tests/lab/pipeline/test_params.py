import re
from pkgutil import resolve_name

import pytest
import yaml
from projects import ROOT, write_params

from semalign.core.errors import InputError
from semalign.core.registry import METHODS
from semalign.lab.methods.method import method_class
from semalign.lab.pipeline.params import STAGE_SECTIONS, Params

SHIPPED = yaml.safe_load((ROOT / "params.yaml").read_text())


def section_class(section):
    if section in METHODS:
        return method_class(section)
    return resolve_name(f"semalign.{STAGE_SECTIONS[section]}")


@pytest.mark.parametrize("section", [*STAGE_SECTIONS, *METHODS])
def test_params_yaml_lists_every_key_with_the_librarys_default(section):
    cls = section_class(section)
    assert SHIPPED[section].keys() == set(cls.parameter_names()) - set(Params.parameter_names())
    assert Params.read(ROOT / "params.yaml").build(cls, section).get_params() == cls().get_params()


def test_the_docs_describe_every_key():
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    keys = {
        *SHIPPED,
        *(key for value in SHIPPED.values() if isinstance(value, dict) for key in value),
    }
    assert [key for key in keys if not re.search(rf"[`.]{key}[`:=]", docs)] == []


@pytest.mark.parametrize("release", ["format-1", "format-2"])
def test_the_params_of_earlier_releases_still_open(release):
    params = Params.read(ROOT / "tests/fixtures" / release / "params.yaml")
    params.check_sections()
    assert params.method("ris").rho == 0.01


def test_a_number_that_yaml_reads_as_text_is_parsed(tmp_path):
    (tmp_path / "params.yaml").write_text("rho: 1e-05")
    assert Params.read(tmp_path / "params.yaml").method("ris").rho == 1e-5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"roh": 1}, "roh: no such parameter; the choices are source, seed"),
        ({"similarity": "cos"}, "similarity: should be 'dot', 'kl' or 'correlation'"),
        ({"test_fraction": 30}, "test_fraction: should be less than 1"),
        ({"pfar": {"mu": 1}}, "pfar.mu: no such parameter"),
        ({"ris": {"rho": 1}}, "ris.rho: this key belongs at the top level"),
        ({"image_encoder": "lda"}, "image_encoder: 'lda' is none of sift, neural"),
        ({"lda": 3}, "lda should hold keys and values"),
        ({"outside": {"ris": "x.npz"}}, "outside: 'ris' should be a new name"),
        ({"own": {"a": {"file": "a.py"}}}, "own.a: should name a `file`, and a `class`"),
        ({"own": {"a": {}}, "outside": {"A": "x.npz"}}, "outside: 'A' should be a new name"),
    ],
)
def test_a_wrong_key_or_value_is_named(tmp_path, change, message):
    write_params(tmp_path, **change)
    with pytest.raises(InputError, match=message):
        Params.read(tmp_path / "params.yaml").check_sections()
