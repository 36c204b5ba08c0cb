"""SigLIP on ONNX Runtime. The oracle is `transformers` in float32."""

import io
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
from semalign.encoders.checkpoint import Checkpoint
from semalign.encoders.graph import Session
from semalign.encoders.neural import NeuralImageEncoder, NeuralTextEncoder
from semalign.encoders.pretrained import pretrained_encoders
from semalign.encoders.regions import find_regions
from semalign.encoders.siglip import SiglipTexts
from semalign.encoders.transformer import Transformer

TEXTS = ["a red circle", "blue", "a photo of a green bar"]


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return tiny.draw_collection(tmp_path_factory.mktemp("drawn"), 24)


@pytest.fixture(scope="module")
def paths(drawn):
    return [str(picture.path) for picture in drawn]


@pytest.fixture
def encoder(tiny_model):
    return NeuralImageEncoder(model=str(tiny_model))


class Reference:
    """A random SigLIP of two layers and 36 patches, saved in `folder`."""

    def __init__(self, torch, hf, folder):
        layers = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4}
        layers["num_hidden_layers"] = 2
        config = hf.SiglipConfig(
            text_config=layers | {"vocab_size": 15, "max_position_embeddings": tiny.WINDOW},
            vision_config=layers | {"image_size": 48, "patch_size": 8},
        )
        torch.manual_seed(0)
        self.model = hf.SiglipModel(config).eval().requires_grad_(False)
        for weight in self.model.parameters():
            weight += 0.1 * torch.randn_like(weight)  # Biases start as zeros, which hide mistakes.
        self.tokenizer = hf.AutoTokenizer.from_pretrained(tiny.MODEL)
        self.processor = hf.SiglipImageProcessorPil(
            size={"height": 48, "width": 48}, image_mean=[0.4, 0.5, 0.6], image_std=[0.3, 0.5, 0.4]
        )
        for part in (self.model, self.tokenizer, self.processor):
            part.save_pretrained(folder)
        self.folder = str(folder)

    def output(self, paths):
        pixels = self.processor([Image.open(path) for path in paths], return_tensors="pt")
        return self.model.get_image_features(**pixels)

    def pictures(self, paths):
        return unit_rows(self.output(paths).pooler_output.numpy())

    def texts(self, texts):
        padding = {"padding": "max_length", "max_length": tiny.WINDOW}
        ids = self.tokenizer(texts, return_tensors="pt", **padding).input_ids
        return unit_rows(self.model.get_text_features(ids).pooler_output.numpy())


@pytest.fixture(scope="module")
def reference(import_extra, tmp_path_factory):
    libraries = [import_extra(name, "neural") for name in ("torch", "transformers")]
    return Reference(*libraries, tmp_path_factory.mktemp("reference"))


def cosines(left, right):
    return (left * right).sum(axis=1)


def test_the_graphs_agree_with_transformers(reference, paths):
    image, text = pretrained_encoders(reference.folder)
    np.testing.assert_allclose(image.transform(paths).values, reference.pictures(paths), atol=1e-5)
    shouted = [words.upper() for words in TEXTS]
    np.testing.assert_allclose(text.transform(shouted).values, reference.texts(TEXTS), atol=1e-5)


def test_a_region_is_the_models_head_on_its_patches(reference, paths):
    tokens = reference.output(paths[:1]).last_hidden_state
    masks, _ = find_regions(tokens[0].numpy())
    assert masks.shape == (16, 36)
    assert (masks.sum(axis=0) == 1).all()
    head = reference.model.vision_model.head
    expected = unit_rows(np.vstack([head(tokens[:, mask]).numpy() for mask in masks]))
    parts = NeuralImageEncoder(model=reference.folder).example(paths[0]).embedding.parts
    assert cosines(parts.vectors(), expected).min() > 0.995
    assert np.isnan(parts.times).all()


def test_a_box_outlines_a_thing_and_not_its_stray_patches():
    random = np.random.default_rng(0)
    ground, thing = random.normal(size=(2, 64))
    grid = ground + 0.2 * random.normal(size=(14, 14, 64))
    grid[2:6, 7:13] = grid[13, 0] = thing
    masks, boxes = find_regions(grid.reshape(196, 64))
    [region] = np.flatnonzero(masks[:, 13 * 14])
    np.testing.assert_allclose(boxes[region] * 14, [7, 2, 13, 6])


def test_a_picture_of_one_colour_has_regions_within_it():
    masks, boxes = find_regions(np.ones((196, 8), np.float32))
    assert masks.any(axis=0).all()
    assert (boxes[:, :2] < boxes[:, 2:]).all()


def test_words_find_the_drawn_pictures(encoder, drawn, paths):
    words = encoder.text_half().transform([picture.caption for picture in drawn])
    best = (words.values @ encoder.transform(paths).values.T).argmax(axis=1)
    assert [drawn[row].caption for row in best] == [picture.caption for picture in drawn]


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_a_lower_precision_agrees_and_is_stored_apart(reference, paths, precision):
    encoder = NeuralImageEncoder(model=reference.folder)
    exact = encoder.transform(paths).values
    rounded = replace(encoder, precision=precision)
    assert cosines(rounded.transform(paths).values, exact).min() > 0.999
    assert abs(rounded.transform(paths).values - exact).max() > 1e-4
    assert rounded.example(paths[0]).embedding.parts.counts == [16]


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_many_texts_take_the_lower_precision_and_a_query_never_does(
    reference, monkeypatch, precision
):
    monkeypatch.setattr(neural, "FEW_TEXTS", 2)
    texts = [" ".join(kind) for kind in tiny.KINDS]
    exact = reference.texts(texts)
    encoder = NeuralTextEncoder(model=reference.folder, precision=precision)
    rounded = encoder.transform(texts).values
    assert cosines(rounded, exact).min() > 0.999
    assert abs(rounded - exact).max(axis=1).min() > 1e-4
    np.testing.assert_allclose(encoder.transform(texts[:2]).values, exact[:2], atol=1e-5)
    monkeypatch.setattr(NeuralTextEncoder, "_network", None)
    np.testing.assert_array_equal(encoder.transform(texts).values, rounded)


def test_an_int8_vector_does_not_depend_on_its_batch(tiny_model):
    network = SiglipTexts(Checkpoint.find(str(tiny_model), None), "int8")
    np.testing.assert_allclose(network.embed(TEXTS, 3), network.embed(TEXTS, 1), atol=1e-5)


@pytest.mark.parametrize("is_symmetric", [False, True])
def test_bytes_multiply_without_overflow_beside_a_huge_token(is_symmetric):
    weight = np.float32([[1] * 64, [-1] * 64, [0] * 64])
    x = np.float32([[5] * 64, [-5] * 64, [0] * 64, [-20] + [2540] * 63])
    graph = Transformer({}, {}, is_quantised=True)
    product = graph.product(graph.operand(graph.input("x"), is_symmetric), weight)
    result = Session(graph, product, packs_weights=True).run({"x": x})
    np.testing.assert_allclose(result, x @ weight.T, rtol=2e-3, atol=1e-6)


def test_auto_is_int8_for_a_wide_siglip_unless_a_variable_overrides_it(encoder, monkeypatch):
    assert encoder.settled().precision == "float32"
    monkeypatch.setattr(neural, "NARROW_CHANNELS", 32)
    assert encoder.settled().precision == "int8"
    monkeypatch.setenv("SEMALIGN_PRECISION", "float32")
    assert encoder.settled().precision == "float32"
    assert replace(encoder, precision="int8").settled().precision == "int8"
    monkeypatch.setenv("SEMALIGN_PRECISION", "half")
    with pytest.raises(InputError, match=r"SEMALIGN_PRECISION.*'half'"):
        encoder.settled()


@pytest.mark.parametrize("kind", [NeuralImageEncoder, NeuralTextEncoder])
def test_an_encoder_stored_without_a_precision_keeps_float32(tmp_path, kind):
    file = tmp_path / "encoder.npz"
    kind().save(file)
    assert kind.load(file).precision == "auto"
    tree = read_tree(file)
    del tree["params"]["precision"]
    write_tree(file, tree)
    assert kind.load(file).precision == "float32"


@pytest.mark.parametrize("size", [(4032, 3024), (6000, 150)])
def test_reduced_decoding_agrees(reference, tmp_path, size):
    photo = str(tmp_path / "large.jpg")
    tiny.draw("red", "cross").resize(size).save(photo)
    ours = NeuralImageEncoder(model=reference.folder).transform([photo]).values
    assert cosines(ours, reference.pictures([photo])) > 0.999


def test_odd_and_long_texts_are_read_as_by_pytorch(reference, monkeypatch, empty_store):
    texts = ["A RED circle!", "[SEP] blue", "\ud83d", "a green bar " * 5]
    encoder = NeuralTextEncoder(model=reference.folder)
    ours = encoder.transform(texts).values
    empty_store()
    monkeypatch.setattr(NeuralTextEncoder, "_runs_on_onnx", lambda _: False)
    np.testing.assert_allclose(ours, encoder.transform(texts).values, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "file", "kept"),
    [
        ("GemmaTokenizer", "tokenizer.model", "red, blue!"),
        ("SiglipTokenizer", "spiece.model", "red blue"),
    ],
)
def test_a_sentencepiece_model_is_the_tokenizer(tmp_path, kind, file, kept):
    import sentencepiece

    folder = tiny.copy_model(tmp_path / "model")
    (folder / "tokenizer.json").unlink()
    settings = f'{{"tokenizer_class": "{kind}", "pad_token": "</s>"}}'
    (folder / "tokenizer_config.json").write_text(settings)
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["red, blue!"]), model_writer=written, model_type="char"
    )
    (folder / file).write_bytes(written.getvalue())
    tokenizer = sentencepiece.SentencePieceProcessor(model_proto=written.getvalue())
    network = SiglipTexts(Checkpoint.find(str(folder), None), "float32")
    assert network.token_ids("Red, BLUE!") == tokenizer.encode(kept)
    assert (network.opening, network.closing) == ([], [tokenizer.eos_id()])


def test_a_huge_text_is_read_in_a_few_chunks_up_to_its_end(tiny_model, monkeypatch):
    network = SiglipTexts(Checkpoint.find(str(tiny_model), None), "float32")
    chunks = []
    embed_chunks = network.embed_chunks
    monkeypatch.setattr(
        network, "embed_chunks", lambda new: chunks.extend(new) or embed_chunks(new)
    )
    network.embed(["red " * 25_000 + "blue"], 4)
    assert len(chunks) == 16
    assert network.token_ids("blue")[0] in chunks[-1]


def test_a_query_imports_only_what_it_needs(tiny_model):
    script = (
        "import sys; from semalign.encoders.neural import NeuralTextEncoder;"
        "NeuralTextEncoder(model=sys.argv[1]).transform([sys.argv[2]]); print(*sys.modules)"
    )

    def imported(words):
        modules = subprocess.check_output([sys.executable, "-c", script, tiny_model, words])
        return set(modules.split()) & {b"torch", b"transformers", b"onnx", b"onnxruntime", b"scipy"}

    assert imported("red") == {b"onnx", b"onnxruntime"}
    assert imported("blue") == {b"onnxruntime"}
    assert imported("blue") == set()


def test_changed_weights_in_one_folder_give_other_vectors(reference, paths, tmp_path):
    encoder = NeuralImageEncoder(model=str(tiny.copy_model(tmp_path / "model")))
    before = encoder.transform(paths[:2]).values
    shutil.rmtree(encoder.model)
    shutil.copytree(reference.folder, encoder.model)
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
