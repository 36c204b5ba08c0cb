"""Indexing and searching as the model's own page teaches them, with nothing of semalign.

`index FOLDER FILE` writes a vector for each picture, and prints its loop's seconds and CPU time.
`search WORDS FILE` prints the best ten. `texts LINES FILE` writes a vector for each line of a file.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

MODEL = "google/siglip2-base-patch16-224"
BATCH = 16


def index(folder: str, file: str) -> None:
    model = AutoModel.from_pretrained(MODEL)
    processor = AutoImageProcessor.from_pretrained(MODEL)
    paths = sorted(Path(folder).iterdir())
    vectors = []
    start_time = time.perf_counter()
    start_cpu_time = time.process_time()
    for start in range(0, len(paths), BATCH):
        pictures = [Image.open(path).convert("RGB") for path in paths[start : start + BATCH]]
        output = model.get_image_features(**processor(pictures, return_tensors="pt"))
        vectors.append(torch.nn.functional.normalize(output.pooler_output))
    print(time.perf_counter() - start_time, time.process_time() - start_cpu_time)
    np.save(file, torch.cat(vectors).numpy())


def text_vectors(lines: list[str]) -> np.ndarray:
    model = AutoModel.from_pretrained(MODEL)
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    lower_case = [line.lower() for line in lines]
    tokens = tokenizer(lower_case, padding="max_length", max_length=64, return_tensors="pt")
    output = model.get_text_features(tokens.input_ids)
    return torch.nn.functional.normalize(output.pooler_output).numpy()


def texts(lines: str, file: str) -> None:
    np.save(file, text_vectors(Path(lines).read_text(encoding="utf-8").splitlines()))


def search(words: str, file: str) -> None:
    print(np.argsort(-np.load(file) @ text_vectors([words])[0])[:10])


if __name__ == "__main__":
    with torch.inference_mode():
        {"index": index, "texts": texts, "search": search}[sys.argv[1]](*sys.argv[2:])
