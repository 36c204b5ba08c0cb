"""Drawn pictures of coloured shapes, and a tiny SigLIP that has learned their words.

    model = copy_model(tmp_path / "model")  # Or the fixture `tiny_model`.
    for picture in draw_collection(tmp_path / "photos", 36):
        picture.path, picture.colour, picture.shape, picture.caption

"red", "circle", "a red circle" and "a photo of a red circle" all find their pictures. Any word
outside `WORDS` is the one unknown token, which is like no picture. Each of a picture's 16
patches is a region, which is like the words if it lies on the shape.

The network is kept in `tiny-siglip/`. `python tests/tiny.py` trains it anew, with PyTorch.
"""

import shutil
from itertools import cycle, islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

COLOURS = {
    "red": (215, 35, 35),
    "green": (35, 165, 55),
    "blue": (35, 65, 215),
    "yellow": (235, 205, 35),
}
SHAPES = ("circle", "cross", "bar")
KINDS = list(product(COLOURS, SHAPES))
WORDS = [*COLOURS, *SHAPES, "a", "photo", "of"]
MODEL = Path(__file__).with_name("tiny-siglip")
SIDE = 16
PATCH_SIDE = 4
WINDOW = 8
STEPS = 2500
RATE = 0.005


class Drawn(NamedTuple):
    path: Path
    colour: str
    shape: str

    @property
    def caption(self):
        return f"a {self.colour} {self.shape}"


def draw(colour, shape, seed=0, side=64):
    """A shape on a cloudy grey ground, which differs by seed so that no two are duplicates."""
    random = np.random.default_rng([seed, KINDS.index((colour, shape))])
    clouds = Image.fromarray(random.integers(110, 256, (6, 6), np.uint8))
    picture = clouds.resize((side, side), Image.Resampling.BICUBIC).convert("RGB")
    x, y = side * random.uniform(0.47, 0.53, 2)
    r = side * random.uniform(0.35, 0.4)
    pen = ImageDraw.Draw(picture)
    ink = COLOURS[colour]
    if shape == "circle":
        pen.ellipse([x - r, y - r, x + r, y + r], ink)
    else:
        pen.rectangle([x - r, y - r / 3, x + r, y + r / 3], ink)
    if shape == "cross":
        pen.rectangle([x - r / 3, y - r, x + r / 3, y + r], ink)
    return picture


def draw_collection(folder, count=24, start=0, suffix="png"):
    """Write pictures `start` to `start + count`, which go through the twelve kinds in turn."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    drawn = []
    for number, kind in islice(enumerate(cycle(KINDS)), start, start + count):
        drawn.append(Drawn(Path(folder, f"{number:03}.{suffix}"), *kind))
        draw(*kind, seed=number).save(drawn[-1].path)
    return drawn


def copy_model(folder):
    """Copy the trained network to `folder`, and return that."""
    return Path(shutil.copytree(MODEL, folder, dirs_exist_ok=True))


def _train():
    import torch
    import transformers as hf

    marks = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    vocabulary = {word: number for number, word in enumerate(marks + WORDS)}
    tokenizer = hf.BertTokenizer(vocab=vocabulary)
    processor = hf.SiglipImageProcessorPil(size={"height": SIDE, "width": SIDE})
    layers = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    layers["num_hidden_layers"] = 1
    tokens = {"vocab_size": len(vocabulary), "max_position_embeddings": WINDOW}
    special = {"pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}
    config = hf.SiglipConfig(
        text_config=layers | tokens | special,
        vision_config=layers | {"image_size": SIDE, "patch_size": PATCH_SIDE},
    )
    torch.manual_seed(0)
    model = hf.SiglipModel(config)
    _fit(model, tokenizer, processor)
    for part in (model, tokenizer, processor):
        part.save_pretrained(MODEL)


def _fit(model, tokenizer, processor):
    """Pull each tower toward a code with an axis for each colour and shape."""
    import torch
    from torch.nn import functional

    names = [*COLOURS, *SHAPES]
    kinds = KINDS * 40
    pictures = [draw(*kind, seed=10**6 + number) for number, kind in enumerate(kinds)]
    pixels = processor(pictures, return_tensors="pt").pixel_values
    saturation = pixels.amax(1) - pixels.amin(1)
    is_on_shape = functional.avg_pool2d(saturation, PATCH_SIDE).flatten(1) > 0.3
    phrases = [*names, *map(" ".join, KINDS), "unknown", "unknown unknown"]
    starts = ("", "a ", "a photo of ", "a photo of a ")
    texts = [start + phrase for start in starts for phrase in phrases]
    ids = tokenizer(texts, padding="max_length", max_length=WINDOW, return_tensors="pt").input_ids

    def codes(groups):
        axes = [[name in group for name in [*names, "unknown", "ground"]] for group in groups]
        return functional.pad(torch.tensor(axes).float(), (0, 30 - len(names)))

    picture_codes = codes(kinds)
    text_codes = codes([text.split() for text in texts])
    ground_code = codes([["ground"]])
    optimiser = torch.optim.Adam(model.parameters(), RATE, (0.9, 0.95), fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, STEPS)
    for _ in range(STEPS):
        rows = torch.randint(len(kinds), (48,))
        shaded = pixels[rows] + 0.3 * torch.randn(len(rows), 1, SIDE, SIDE)
        output = model.get_image_features(shaded)
        patches = torch.randint(is_on_shape.shape[1], (len(rows),))
        regions = model.vision_model.head(output.last_hidden_state[range(len(rows)), patches, None])
        is_shown = is_on_shape[rows, patches, None]
        region_codes = torch.where(is_shown, picture_codes[rows], ground_code)
        text_rows = torch.randint(len(texts), (32,))
        words = model.get_text_features(ids[text_rows]).pooler_output
        loss = (
            functional.mse_loss(output.pooler_output, picture_codes[rows])
            + functional.mse_loss(regions, region_codes) / 4
            + functional.mse_loss(words, text_codes[text_rows])
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()


if __name__ == "__main__":
    _train()
