"""Check params.yaml, and write a digest of the code of each stage and of each method."""

import shutil

from semalign.core.files import write_text
from semalign.core.registry import METHODS
from semalign.lab.pipeline import paths
from semalign.lab.pipeline.fingerprints import Code, Symbol
from semalign.lab.pipeline.params import Params

CODE = Code(paths.TEMPLATE, paths.PACKAGE.parent)


def main(params: Params) -> None:
    params.check_sections()
    shutil.rmtree(paths.CODE, ignore_errors=True)
    for script in (paths.TEMPLATE / "stages").glob("[a-z]*.py"):
        digest = CODE.digest(Symbol("stages.__main__"), Symbol(f"stages.{script.stem}"))
        write_text(paths.CODE / script.stem, digest)
    for name, entry in METHODS.items():
        write_text(paths.CODE / "methods" / name, CODE.digest(Symbol.at(entry.location)))
