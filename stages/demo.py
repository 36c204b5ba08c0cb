"""The stage `demo`."""

from semalign.core.files import write_text
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.params import Params


def main(params: Params) -> None:
    """Build the emoji corpus, if it is the source."""
    if params.source.resolve().is_relative_to(paths.EMOJI.resolve()):
        from semalign.lab.datasets.emoji import build_emoji_corpus

        build_emoji_corpus(paths.EMOJI)
    else:
        write_text(paths.EMOJI / "UNUSED.txt", "Set source to data/emoji to build the corpus.\n")
