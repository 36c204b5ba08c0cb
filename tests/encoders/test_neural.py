"""The oracle is each model's documented use, on tiny random networks and one real model."""

import json
import string
import threading
import time

import numpy as np
import pytest
from PIL import Image

from semalign.core.arrays import unit_rows
from semalign.core.errors import InputError
from semalign.encoders.encoder import TextEncoder
from semalign.encoders.neural import NeuralImageEncoder, NeuralTextEncoder

TINY = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
VISION = {**TINY, "image_size": 32, "patch_size": 16}
TEXT = {**TINY, "vocab_size": 31, "max_position_embeddings": 8, "eos_token_id": 3}
TEXTS = ["a b c d e", "f", "g h"]


@pytest.fixture(scope="module")
def hf(import_extra):
    with import_extra("torch", "neural").no_grad():
        yield import_extra("transformers", "neural")


@pytest.fixture
def tokenizer(hf):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase]
    return hf.BertTokenizer(vocab={word: number for number, word in enumerate(words)})


@pytest.fixture
def processor(hf):
    return hf.ViTImageProcessorPil(size={"height": 32, "width": 32})


@pytest.fixture
def save(tmp_path):
    def write(model, *others):
        for part in (model.eval(), *others):
            part.save_pretrained(tmp_path)
        return str(tmp_path)

    return write


@pytest.fixture
def bert(hf):
    return hf.BertModel(hf.BertConfig(**TEXT))


def assert_same_directions(features, vectors):
    np.testing.assert_allclose(features.values, unit_rows(vectors.numpy()), atol=1e-5)


def declare_modules(folder, pooling, last="Normalize"):
    modules = [{"type": f"models.{kind}", "path": kind} for kind in ("Pooling", last)]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "Pooling").mkdir()
    (folder / "Pooling" / "config.json").write_text(json.dumps(pooling))


@pytest.mark.parametrize("family", ["Siglip", "CLIP"])
def test_joint_models(hf, family, tokenizer, processor, save, pictures):
    config = getattr(hf, f"{family}Config")(text_config=TEXT, vision_config=VISION)
    model = hf.AutoModel.from_config(config)
    folder = save(model, tokenizer, processor)
    padding = {"padding": "max_length", "max_length": 8, "return_attention_mask": False}
    tokens = tokenizer(
        TEXTS, return_tensors="pt", **padding if family == "Siglip" else {"padding": True}
    )
    pixels = processor([Image.open(path) for path in pictures[:3]], return_tensors="pt")
    output = model(tokens.input_ids, pixels.pixel_values, tokens.get("attention_mask"))
    images = NeuralImageEncoder(model=folder, batch_size=2).transform(pictures[:3])
    texts = NeuralTextEncoder(model=folder, batch_size=2).transform(TEXTS)
    assert_same_directions(images, output.image_embeds)
    assert_same_directions(texts, output.text_embeds)
    assert images.space == texts.space == folder


@pytest.mark.parametrize("family", ["ViT", "Dinov2", "ResNet"])
def test_image_models_give_what_their_classifier_sees(hf, family, processor, save, pictures):
    sizes = {"hidden_sizes": [8, 16], "depths": [1, 1]} if family == "ResNet" else VISION
    model = hf.AutoModelForImageClassification.from_config(getattr(hf, f"{family}Config")(**sizes))
    encoder = NeuralImageEncoder(model=save(model, processor))
    seen = []
    model.classifier.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs))
    model(**processor([Image.open(path) for path in pictures[:2]], return_tensors="pt"))
    # DINOv2's classifier sees the class token, then the mean of the patches.
    assert_same_directions(encoder.transform(pictures[:2]), seen[0].flatten(1)[:, :16])


@pytest.mark.parametrize("family", ["IJepa", "Segformer"])
def test_models_without_a_class_token_give_their_mean(hf, family, processor, save, pictures):
    stage = {"num_encoder_blocks": 1, "depths": [1], "hidden_sizes": [16], "sr_ratios": [1]}
    config = getattr(hf, f"{family}Config")(**stage if family == "Segformer" else VISION)
    model = hf.AutoModelForImageClassification.from_config(config)
    encoder = NeuralImageEncoder(model=save(model, processor))
    seen = []
    model.classifier.register_forward_pre_hook(lambda _, inputs: seen.extend(inputs))
    model(**processor([Image.open(path) for path in pictures[:2]], return_tensors="pt"))
    assert_same_directions(encoder.transform(pictures[:2]), seen[0])


def test_a_masked_autoencoder_sees_every_patch(hf, processor, save, pictures):
    folder = save(hf.ViTMAEModel(hf.ViTMAEConfig(**VISION, mask_ratio=0.75)), processor)
    pixels = processor([Image.open(path) for path in pictures[:2]], return_tensors="pt")
    whole = hf.ViTMAEModel.from_pretrained(folder, mask_ratio=0.0)(**pixels).last_hidden_state
    assert_same_directions(NeuralImageEncoder(model=folder).transform(pictures[:2]), whole[:, 0])
    assert NeuralImageEncoder(model=folder).text_half() is None


@pytest.mark.parametrize(
    ("declared", "pool"),
    [
        (None, lambda tokens: tokens.mean(1)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda t: t[:, 0]),
        ({"pooling_mode_max_tokens": True}, lambda tokens: tokens.amax(1)),
        ({"pooling_mode": "lasttoken"}, lambda tokens: tokens[:, -1]),
    ],
)
def test_text_models_pool_as_they_declare(bert, tokenizer, save, tmp_path, declared, pool):
    encoder = NeuralTextEncoder(model=save(bert, tokenizer))
    if declared:
        declare_modules(tmp_path, declared)
    features = encoder.transform(TEXTS)
    for row, text in enumerate(TEXTS):
        tokens = bert(**tokenizer(text, return_tensors="pt")).last_hidden_state
        assert_same_directions(features[row : row + 1], pool(tokens))


def test_a_long_text_is_the_mean_of_its_chunks(bert, tokenizer, save):
    encoder = NeuralTextEncoder(model=save(bert, tokenizer), batch_size=2)
    chunks = ["a b c d e", "f g h i j", "k l m n o"]
    values = encoder.transform([" ".join(chunks), *chunks]).values
    np.testing.assert_allclose(values[:1], unit_rows(values[1:].sum(0, keepdims=True)), atol=1e-5)


def test_absent_and_odd_items(hf, tokenizer, processor, save, tmp_path, caplog):
    model = hf.SiglipModel(hf.SiglipConfig(text_config=TEXT, vision_config=VISION))
    folder = save(model, tokenizer, processor)
    Image.new("RGB", (500, 1), "red").save(tmp_path / "line.png")
    for encoder, odd in [
        (NeuralImageEncoder(model=folder), (tmp_path / "line.png").read_bytes()),
        (NeuralTextEncoder(model=folder), "\u200b"),
    ]:
        features = encoder.transform(["", odd])
        assert features.present.tolist() == [False, True]
        np.testing.assert_allclose(np.linalg.norm(features.values, axis=1), [0, 1], atol=1e-6)
        assert encoder.transform([""]).values.shape == (1, 16)
    assert "1 of 1 images are blank" in caplog.text


def test_pinning_makes_a_folder_absolute(bert, tokenizer, save, tmp_path, monkeypatch):
    folder = save(bert, tokenizer)
    monkeypatch.chdir(tmp_path.parent)
    assert NeuralTextEncoder(model=tmp_path.name).pinned().model == folder


def test_a_real_sentence_model(hf, tmp_path):
    encoder = NeuralTextEncoder(model="sentence-transformers/all-MiniLM-L6-v2").pinned()
    assert len(encoder.revision) == 40
    encoder.save(tmp_path / "encoder.npz")
    texts = ["a kitten", "a young cat", "income tax", "word " * 600 + "kitten " * 600]
    values = TextEncoder.load(tmp_path / "encoder.npz").transform([*texts, "word " * 600]).values
    cat, tax, ending_in_kittens, without_them = values[1:] @ values[0]
    assert cat > 0.6 > 0.3 > tax
    assert ending_in_kittens > without_them + 0.1


def test_a_real_image_model(hf, pictures, tmp_path):
    Image.open(pictures[0]).save(tmp_path / "copy.jpg", quality=95)
    encoder = NeuralImageEncoder(model="facebook/dinov2-small")
    values = encoder.transform([str(tmp_path / "copy.jpg"), *pictures[:3]]).values
    assert values.shape == (4, 384)
    assert (values[1:] @ values[0]).argmax() == 0


def test_a_model_of_the_other_modality_is_refused(bert, tokenizer, save, pictures):
    with pytest.raises(InputError, match="is no image encoder"):
        NeuralImageEncoder(model=save(bert, tokenizer)).transform(pictures)


def test_a_folder_without_a_tokenizer_is_refused(bert, save):
    with pytest.raises(InputError, match="tokenizer"):
        NeuralTextEncoder(model=save(bert)).transform(TEXTS)


def test_missing_weights_are_refused(bert, tokenizer, save):
    bert.config.num_hidden_layers = 2
    with pytest.raises(InputError, match="lacks weights"):
        NeuralTextEncoder(model=save(bert, tokenizer)).transform(TEXTS)


def test_an_unknown_layer_is_refused(bert, tokenizer, save, tmp_path):
    declare_modules(tmp_path, {"pooling_mode": "cls"}, last="Dense")
    with pytest.raises(InputError, match="Dense layer"):
        NeuralTextEncoder(model=save(bert, tokenizer)).transform(TEXTS)


def test_a_models_own_code_is_never_run(hf, tmp_path):
    config = {"model_type": "custom", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(InputError, match="cannot load the model"):
        NeuralTextEncoder(model=str(tmp_path)).transform(TEXTS)
    assert not (tmp_path / "ran").exists()


def test_a_missing_folder_says_what_to_check(hf, tmp_path):
    with pytest.raises(InputError, match="nowhere: check its name or folder"):
        NeuralTextEncoder(model=str(tmp_path / "nowhere")).pinned()


def test_a_models_configuration_cannot_choose_a_kernel(bert, tokenizer, save, tmp_path):
    encoder = NeuralTextEncoder(model=save(bert, tokenizer))
    config = json.loads((tmp_path / "config.json").read_text())
    kernel = {"attn_implementation": "tests/kernel", "_attn_implementation": "tests/kernel"}
    (tmp_path / "config.json").write_text(json.dumps(config | kernel))
    tokens = bert(**tokenizer(TEXTS[0], return_tensors="pt")).last_hidden_state
    assert_same_directions(encoder.transform(TEXTS[:1]), tokens.mean(1))


def test_one_thread_at_a_time_runs_a_model(hf, processor, save, pictures, monkeypatch):
    folder = save(hf.ViTModel(hf.ViTConfig(**VISION)), processor)
    running = threading.Lock()
    forward = hf.ViTModel.forward

    def alone(*arguments, **options):
        assert running.acquire(blocking=False)
        time.sleep(0.005)
        output = forward(*arguments, **options)
        running.release()
        return output

    monkeypatch.setattr(hf.ViTModel, "forward", alone)
    monkeypatch.setenv("SEMALIGN_WORKERS", "4")
    assert NeuralImageEncoder(model=folder, batch_size=1).transform(pictures).present.all()


def test_a_missing_extra_says_what_to_install(monkeypatch, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    monkeypatch.setattr("semalign.encoders.torch_networks.find_spec", lambda name: name != "torch")
    with pytest.raises(InputError, match=r'semalign\[neural\]: run .*pip install .*\[neural\]"'):
        NeuralTextEncoder(model=str(tmp_path)).transform(TEXTS)
