import json

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone

from semalign import PFAR, RIS, SemalignError
from semalign.core.errors import InputError
from semalign.core.files import read_tree, replacing, write_csv, write_tree


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"rho": -1}, "rho: should be greater than or equal to 0"),
        ({"rho": float("nan")}, "rho"),
        ({"rho": True}, "rho: should be a number"),
        ({"solver": "cvx"}, "solver: should be 'auto', 'quadprog' or 'admm'"),
        ({"roh": 1}, "roh: no such parameter; the choices are .*rho"),
    ],
)
def test_bad_parameters_are_refused_by_name(params, message):
    with pytest.raises(InputError, match=message):
        RIS.from_params(params)


def test_an_unfitted_estimator_says_so():
    with pytest.raises(SemalignError, match="not fitted"):
        RIS().transform([[0.5, 0.5]])


def test_scikit_learn_can_clone_an_estimator():
    assert clone(PFAR(image_mu1=[1, 2])).image_mu1 == (1.0, 2.0)


def test_a_file_of_another_estimator_is_refused(tmp_path):
    RIS().save(tmp_path / "ris.npz")
    with pytest.raises(InputError, match="does not hold a PFAR"):
        PFAR.load(tmp_path / "ris.npz")


@pytest.mark.parametrize("name", ["model", "model.ris"])
def test_a_model_is_saved_under_any_name(tmp_path, name):
    RIS(rho=3).save(tmp_path / name)
    assert RIS.load(tmp_path / name).rho == 3
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_tree_comes_back_whole_and_has_the_same_bytes_each_time(tmp_path):
    tree = {"a": [np.arange(3), None, "é"], "b": csr_array(np.eye(2)), "c": np.float32(0.5)}
    write_tree(tmp_path / "1.npz", tree)
    write_tree(tmp_path / "2.npz", found := read_tree(tmp_path / "1.npz"))
    assert (found["a"][0].tolist(), *found["a"][1:], found["c"]) == ([0, 1, 2], None, "é", 0.5)
    assert found["b"].toarray().tolist() == [[1, 0], [0, 1]]
    assert (tmp_path / "1.npz").read_bytes() == (tmp_path / "2.npz").read_bytes()


@pytest.mark.parametrize(("version", "message"), [(1, "damaged"), (99, "upgrade semalign")])
def test_pickles_and_newer_formats_are_refused(tmp_path, version, message):
    text = json.dumps({"format": version, "tree": {"$array": "x"}}).encode()
    np.savez(tmp_path / "m.npz", tree=np.frombuffer(text, np.uint8), x=np.array([{}]))
    with pytest.raises(InputError, match=message):
        read_tree(tmp_path / "m.npz")


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    def interrupted():
        with replacing(tmp_path / "file") as temporary:
            temporary.write_text("new")
            raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_text_in_a_csv_cannot_become_a_formula(tmp_path):
    write_csv(tmp_path / "t.csv", ["text", "number"], [{"text": "=1+1", "number": -1}])
    assert (tmp_path / "t.csv").read_text() == "text,number\n'=1+1,-1\n"
