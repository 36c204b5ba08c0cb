import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

from semalign.core.arrays import dense
from semalign.core.errors import InputError
from semalign.sources.loading import load_dataset

# The test images are square, so only the training images can tell which way they lie.
IMAGES = np.random.default_rng(0).normal(size=(10, 4)).astype(np.float32)
TEXTS = np.random.default_rng(1).integers(0, 4, size=(10, 5)).astype(np.float32)
CLASSES = np.arange(10) % 3 + 1
ONE_HOT = np.eye(3)[CLASSES - 1]


def matrices(images=IMAGES, texts=TEXTS, labels=CLASSES):
    whole = {"I": images, "T": texts, "L": labels}
    rows = {"tr": slice(6), "te": slice(6, 10)}
    return {f"{letter}_{end}": whole[letter][rows[end]].copy() for letter in whole for end in rows}


def save_v73(path, variables):
    """MATLAB's HDF5 layout: a 512-byte header, and every matrix by columns."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in variables.items():
            if sparse.issparse(values):
                columns, group = values.tocsc(), file.create_group(name)
                group.attrs["MATLAB_sparse"] = np.uint64(values.shape[0])
                group["data"] = columns.data
                group["ir"], group["jc"] = np.uint64(columns.indices), np.uint64(columns.indptr)
            else:
                file[name] = np.atleast_2d(values).T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def save_each(folder, variables, save):
    for name, values in variables.items():
        save(folder / name, values)


SAVERS = {
    "mat": lambda folder, variables: savemat(folder / "f.mat", variables),
    "v7.3": lambda folder, variables: save_v73(folder / "f.mat", variables),
    "npz": lambda folder, variables: np.savez(folder / "f.npz", **variables),
    "npy files": lambda folder, variables: save_each(folder, variables, np.save),
    "mat files": lambda folder, variables: save_each(
        folder, variables, lambda path, values: savemat(f"{path}.mat", {"data": values})
    ),
    "npz files": lambda folder, variables: save_each(
        folder,
        variables,
        lambda path, x: (sparse.save_npz if sparse.issparse(x) else np.save)(path, x),
    ),
}


def load(folder, variables, /, form="npz", **options):
    SAVERS[form](folder, variables)
    return load_dataset(folder, min_class_size=1, **options)


def assert_is_the_data(dataset):
    np.testing.assert_array_equal(dataset.features["image"].values, IMAGES, strict=True)
    np.testing.assert_array_equal(dense(dataset.features["text"].values), TEXTS)
    np.testing.assert_array_equal(dataset.labels, ONE_HOT)
    assert dataset.items["split"].tolist() == ["train"] * 6 + ["test"] * 4


@pytest.mark.parametrize("form", SAVERS)
@pytest.mark.parametrize("turned", ["", "I", "ITL"])
@pytest.mark.parametrize("labels", [CLASSES, CLASSES[:, None] - 1.0, ONE_HOT, 2 * ONE_HOT - 1])
def test_every_form_gives_the_same_data(tmp_path, form, turned, labels):
    variables = {k: x.T if k[0] in turned else x for k, x in matrices(labels=labels).items()}
    dataset = load(tmp_path, variables, form)
    assert_is_the_data(dataset)
    assert [features.kind for features in dataset.features.values()] == ["signed", "histogram"]


@pytest.mark.parametrize("form", ["mat", "v7.3", "npz files"])
@pytest.mark.parametrize(("option", "kind"), [(None, "sparse"), ("histogram", "histogram")])
def test_sparse_matrices(tmp_path, form, option, kind):
    variables = matrices(texts=sparse.csr_array(TEXTS), labels=sparse.csr_array(ONE_HOT))
    dataset = load(tmp_path, variables, form, text_kind=option)
    assert_is_the_data(dataset)
    texts = dataset.features["text"]
    assert (texts.kind, sparse.issparse(texts.values)) == (kind, kind == "sparse")


@pytest.mark.parametrize(("form", "dtype"), [("mat", object), ("mat", str), ("npz", bytes)])
def test_labels_may_be_names(tmp_path, form, dtype):
    names = np.array(["ant", "beetle", "cow"], dtype)[CLASSES - 1]
    dataset = load(tmp_path, matrices(labels=names), form)
    assert_is_the_data(dataset)
    assert dataset.classes == ["ant", "beetle", "cow"]


def test_other_names_are_listed_until_they_are_mapped(tmp_path):
    variables = {f"my_{name}": values for name, values in matrices().items()}
    with pytest.raises(InputError, match=r"no variable I_tr: it holds my_I_tr.*ingest\.variables"):
        load(tmp_path, variables)
    assert_is_the_data(load(tmp_path, variables, variables={k[3:]: k for k in variables}))


def test_a_name_that_several_files_use_needs_its_file(tmp_path):
    files = {"a": "tr", "b": "te"}
    for file, end in files.items():
        savemat(tmp_path / f"{file}.mat", {k: matrices()[f"{k}_{end}"] for k in "ITL"})
    with pytest.raises(InputError, match=r"I is in a\.mat, b\.mat"):
        load_dataset(tmp_path)
    names = {f"{k}_{end}": f"{file}/{k}" for k in "ITL" for file, end in files.items()}
    assert_is_the_data(load_dataset(tmp_path, variables=names, min_class_size=1))


def test_a_database_with_several_or_no_labels_and_repeated_rows(tmp_path):
    database = {"I_db": IMAGES[:2], "T_db": TEXTS[:2], "L_db": np.array([[1, 0, 1], [0, 0, 0]])}
    dataset = load(tmp_path, matrices(labels=ONE_HOT) | database)
    rows = dataset.items[["label", "split"]][10:].to_numpy().tolist()
    assert rows == [["1|3", "database"], ["", "database"]]
    assert dataset.groups.tolist() == [*range(10), 0, 1]


def test_unsplit_matrices_and_the_marks_of_a_missing_label(tmp_path):
    dataset = load(tmp_path, {"I": IMAGES[:5], "T": TEXTS[:5], "L": [0, 1, -1, np.nan, 1]})
    assert dataset.items["label"].tolist() == ["0", "1", "", "", "1"]
    assert set(dataset.items["split"]) == {""}


def test_test_rows_do_not_change_the_kind_and_empty_ones_are_counted(tmp_path, caplog):
    variables = matrices()
    variables["T_te"] *= [[1.1], [1], [1], [0]]
    assert load(tmp_path, variables).features["text"].kind == "histogram"
    assert "1 of 10 rows of text features are all zero" in caplog.text


def test_a_row_with_nan_is_a_bad_item(tmp_path):
    variables = matrices()
    variables["T_te"][1, 2] = np.nan
    with pytest.raises(InputError, match="test row 2: T_te holds NaN"):
        load(tmp_path, variables)
    dataset = load(tmp_path, variables, on_bad_item="skip")
    np.testing.assert_array_equal(dataset.features["image"].values, np.delete(IMAGES, 7, axis=0))
    np.testing.assert_array_equal(dataset.labels, np.delete(ONE_HOT, 7, axis=0))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"T_tr": TEXTS[:7]}, {}, "row counts differ.*I_tr is 6 × 4, T_tr is 7 × 5"),
        ({"I_te": IMAGES[:4, :3]}, {}, "widths between splits.*I_te is 4 × 3"),
        ({"L_te": None}, {}, "no variable L_te"),
        ({"I_tr": np.ones((6, 2, 2))}, {}, "I_tr should be a matrix"),
        ({"L_tr": TEXTS[:6]}, {}, "L_tr should be one column of classes"),
        ({"L_tr": IMAGES[:6, 0]}, {}, "L_tr should hold whole numbers"),
        ({"L_tr": np.array([{}] * 6)}, {}, "pickled objects"),
        ({}, {"variables": {"L_tr": "y"}}, "no variable y"),
        ({}, {"image_kind": "histogram"}, "some are negative: set ingest.image_kind"),
    ],
)
def test_unusable_matrices_are_named(tmp_path, change, options, message):
    variables = {name: x for name, x in (matrices() | change).items() if x is not None}
    with pytest.raises(InputError, match=message):
        load(tmp_path, variables, **options)


@pytest.mark.parametrize("name", ["f.mat", "f.npz"])
@pytest.mark.parametrize("content", [b"", b"version https://git-lfs\n" * 9, b"PK\3\4"])
def test_a_damaged_file_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        load_dataset(tmp_path / name)


def test_the_two_published_forms_agree(benchmark_data):
    column = load_dataset(benchmark_data("feature-files/wiki-class-column.mat"))
    one_hot = load_dataset(benchmark_data("feature-files/wiki-one-hot.mat"))
    assert column.labels.shape == (2866, 10)
    assert column.items.equals(one_hot.items)


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_the_fields_of_a_struct_are_variables(tmp_path, version):
    path, fields = tmp_path / "f.mat", matrices()
    if version == "5":
        savemat(path, {"data": {"all": fields, "other": {"T_te": TEXTS}}})
    else:
        nested = {f"data/all/{name}": values for name, values in fields.items()}
        save_v73(path, nested | {"data/other/T_te": TEXTS})
    with pytest.raises(InputError, match=r"T_te is in .*data\.all\.T_te.*data\.other\.T_te"):
        load_dataset(path)
    dataset = load_dataset(path, variables={"T_te": "data.all.T_te"})
    np.testing.assert_array_equal(dataset.features["text"].values, TEXTS)
