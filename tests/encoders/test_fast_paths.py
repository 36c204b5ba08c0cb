"""Each quicker way to a vector, beside transformers in float32 on the whole picture."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import tiny
from PIL import Image

from semalign.core.arrays import unit_rows
from semalign.core.errors import InputError
from semalign.core.files import read_tree, write_tree
from semalign.encoders import neural
from semalign.encoders.neural import NeuralImageEncoder, NeuralTextEncoder
from semalign.encoders.precision import chosen_precision

SIGLIP = {"model_type": "siglip", "vision_config": {"patch_size": 16}}


@pytest.fixture(scope="module")
def torch(import_extra):
    return import_extra("torch", "neural")


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return tiny.draw_collection(tmp_path_factory.mktemp("drawn"), 24)


@pytest.fixture(scope="module")
def paths(drawn):
    return [str(picture.path) for picture in drawn]


@pytest.fixture(scope="module")
def plain(tiny_model):
    from transformers import AutoImageProcessor, AutoModel

    model = AutoModel.from_pretrained(tiny_model)
    processor = AutoImageProcessor.from_pretrained(tiny_model, backend="pil")

    def encode(paths):
        pixels = processor([Image.open(path) for path in paths], return_tensors="pt")
        return unit_rows(model.get_image_features(**pixels).pooler_output.detach().numpy())

    return encode


@pytest.fixture
def encoder(tiny_model):
    return NeuralImageEncoder(model=str(tiny_model))


def cosines(left, right):
    return (left * right).sum(axis=1)


def test_words_find_the_drawn_pictures(encoder, drawn, paths):
    words = encoder.text_half().transform([picture.caption for picture in drawn])
    best = (words.values @ encoder.transform(paths).values.T).argmax(axis=1)
    assert [drawn[row].caption for row in best] == [picture.caption for picture in drawn]


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_a_lower_precision_agrees_and_is_stored_apart(encoder, paths, plain, precision):
    exact = encoder.transform(paths).values
    np.testing.assert_allclose(exact, plain(paths), atol=1e-5)
    rounded = replace(encoder, precision=precision).transform(paths).values
    assert cosines(rounded, exact).min() > 0.999
    assert abs(rounded - exact).max() > 1e-4


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_many_texts_take_the_lower_precision_and_a_query_never_does(
    tiny_model, monkeypatch, empty_store, precision
):
    monkeypatch.setattr(neural, "FEW_TEXTS", 2)
    texts = [" ".join(kind) for kind in tiny.KINDS]
    exact = NeuralTextEncoder(model=str(tiny_model), precision="float32").transform(texts).values
    empty_store()
    encoder = NeuralTextEncoder(model=str(tiny_model), precision=precision)
    rounded = encoder.transform(texts).values
    assert cosines(rounded, exact).min() > 0.999
    assert abs(rounded - exact).max(axis=1).min() > 1e-4
    np.testing.assert_allclose(encoder.transform(texts[:2]).values, exact[:2], atol=1e-5)
    monkeypatch.setattr(NeuralTextEncoder, "_network", None)
    np.testing.assert_array_equal(encoder.transform(texts).values[2:], rounded[2:])


def test_an_int8_vector_does_not_depend_on_its_batch(encoder, paths, empty_store):
    encoder = replace(encoder, precision="int8")
    together = encoder.transform(paths[:4]).values
    empty_store()
    np.testing.assert_allclose(encoder.transform(paths[2:3]).values[0], together[2], atol=1e-5)


def test_bytes_multiply_without_overflow(torch):
    from semalign.encoders.products import ByteProduct

    weight = torch.tensor([[1.0] * 64, [-1.0] * 64, [0.0] * 64])
    x = torch.tensor([[5.0] * 64, [-5.0] * 64, [0.0] * 64, [-1.0] + [253.0] * 63])
    np.testing.assert_allclose(ByteProduct(weight, None)(x), x @ weight.T, rtol=1e-5)


@pytest.mark.parametrize(
    ("bfloat16", "avx2", "config", "expected"),
    [
        (True, True, SIGLIP, "bfloat16"),
        (False, True, SIGLIP, "int8"),
        (False, False, SIGLIP, "float32"),
        (False, True, {"model_type": "dinov2", "hidden_size": 384}, "float32"),
        (True, True, {"model_type": "resnet", "hidden_sizes": [8, 16]}, "float32"),
    ],
)
def test_the_processor_decides_the_precision(torch, monkeypatch, bfloat16, avx2, config, expected):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: None)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: bfloat16)
    monkeypatch.setattr(torch.cpu, "_is_avx2_supported", lambda: avx2)
    assert chosen_precision("auto", config) == expected


def test_a_variable_overrides_only_auto(monkeypatch):
    monkeypatch.setenv("SEMALIGN_PRECISION", "float32")
    assert [chosen_precision(asked, SIGLIP) for asked in ("auto", "int8")] == ["float32", "int8"]
    monkeypatch.setenv("SEMALIGN_PRECISION", "half")
    with pytest.raises(InputError, match=r"SEMALIGN_PRECISION.*'half'"):
        chosen_precision("auto", SIGLIP)


@pytest.mark.parametrize("kind", [NeuralImageEncoder, NeuralTextEncoder])
def test_an_encoder_stored_without_a_precision_keeps_float32(tmp_path, kind):
    kind().save(file := tmp_path / "encoder.npz")
    assert kind.load(file).precision == "auto"
    tree = read_tree(file)
    del tree["params"]["precision"]
    write_tree(file, tree)
    assert kind.load(file).precision == "float32"


@pytest.mark.parametrize("size", [(4032, 3024), (6000, 150)])
def test_reduced_decoding_agrees(encoder, plain, tmp_path, size):
    tiny.draw("red", "cross").resize(size).save(photo := str(tmp_path / "large.jpg"))
    assert cosines(encoder.transform([photo]).values, plain([photo])) > 0.999


def test_words_in_numpy_agree_with_transformers(tiny_model, monkeypatch, empty_store):
    texts = ["A RED circle!", "[SEP] blue", "\ud83d", "a green bar " * 5]
    few = NeuralTextEncoder(model=str(tiny_model)).transform(texts).values
    empty_store()
    monkeypatch.setattr(neural, "FEW_TEXTS", 0)
    many = NeuralTextEncoder(model=str(tiny_model)).transform(texts).values
    np.testing.assert_allclose(few, many, atol=1e-5)


def test_a_query_needs_no_heavy_library_and_then_no_network(tiny_model):
    script = (
        "import sys; from semalign.encoders.neural import NeuralTextEncoder;"
        "NeuralTextEncoder(model=sys.argv[1]).transform(['red']); print(*sys.modules)"
    )
    first, again = (
        set(subprocess.check_output([sys.executable, "-c", script, tiny_model]).split())
        for _ in range(2)
    )
    assert first & {b"torch", b"transformers", b"tokenizers"} == {b"tokenizers"}
    assert b"tokenizers" not in again


def test_changed_weights_in_one_folder_give_other_vectors(tiny_model, paths, tmp_path):
    from transformers import AutoModel

    encoder = NeuralImageEncoder(model=str(shutil.copytree(tiny_model, tmp_path / "model")))
    before = encoder.transform(paths[:2]).values
    model = AutoModel.from_pretrained(tiny_model)
    model.vision_model.post_layernorm.weight.data *= -1
    model.save_pretrained(encoder.model)
    assert cosines(encoder.transform(paths[:2]).values, before).max() < 0.99


def test_queries_run_beside_indexing(encoder, drawn, paths, empty_store, monkeypatch):
    monkeypatch.setenv("SEMALIGN_WORKERS", "2")
    calls = [(encoder, paths)]
    for picture in drawn[:8]:
        calls += [(encoder.text_half(), [picture.caption]), (encoder, [picture.path.read_bytes()])]

    def encode(call):
        return call[0].transform(call[1]).values

    in_turn = np.vstack(list(map(encode, calls)))
    empty_store()
    with ThreadPoolExecutor(6) as pool:
        np.testing.assert_allclose(np.vstack(list(pool.map(encode, calls))), in_turn, atol=1e-5)
