"""The commands that start and upgrade a project, and the way to a project's own code."""

import logging
import shlex
import subprocess
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semalign.cli.sources import add_source_flags, given_options
from semalign.core.errors import InputError
from semalign.lab.pipeline import paths

READ_RESULTS = ("report", "export", "sweep", "seeds", "table")
READ_COLLECTIONS = ("manifest", "xmp")
"""These forms of `export` read an index and its edits, which the installed code keeps."""
PROJECT_CODE = Path("src/semalign")
RUN_PROJECT_CODE = (
    "import sys; sys.path[0] = sys.argv.pop(1); from semalign.cli import main; main()"
)


def add_commands(commands: Any) -> None:
    """Add `init` and `upgrade`."""
    parser = commands.add_parser("init", help="make a DVC project that is ready to run")
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument(
        "--source", type=Path, metavar="PATH", help="your collection (default: the emoji corpus)"
    )
    parser.add_argument(
        "--params",
        metavar="FILE",
        help="parameters to write over the defaults: a YAML file, or a paper's, `ris` or `pfar`",
    )
    add_source_flags(parser)
    parser.set_defaults(run=_init)

    parser = commands.add_parser(
        "upgrade",
        help="bring this project to the installed version",
        description="It keeps your parameters and comments, and stops at code that you edited.",
    )
    parser.set_defaults(run=_upgrade)


def hand_over(arguments: Sequence[str]) -> None:
    """In a project, let the code that wrote the results read them, and exit as it does."""
    command, form, *_ = [*arguments, "", ""]
    if command not in READ_RESULTS or (command == "export" and form in READ_COLLECTIONS):
        return
    is_project = paths.PARAMS.is_file() and (PROJECT_CODE / "cli").is_dir()
    if not is_project or PROJECT_CODE.resolve() == paths.PACKAGE:
        return
    source_folder = PROJECT_CODE.parent.resolve()
    done = subprocess.run([sys.executable, "-c", RUN_PROJECT_CODE, source_folder, *arguments])
    if done.returncode == 2:  # It did not know the arguments.
        logging.warning("the project ran its own copy of semalign; see `semalign upgrade`")
    raise SystemExit(done.returncode)


def _init(options: Namespace) -> None:
    from semalign.lab.pipeline.params import Params
    from semalign.lab.pipeline.project import init_project, read_overrides
    from semalign.lab.pipeline.source import try_source

    overrides = read_overrides(options.params) if options.params else {}
    uses_tfidf = options.source and not options.params
    if uses_tfidf:
        overrides["text_encoder"] = "tfidf"
    init_project(options.folder, options.source, given_options(options), overrides)
    if uses_tfidf:
        print(
            "params.yaml has text_encoder: tfidf, which suits short captions and typed queries. "
            "The papers use lda."
        )
    command = f"cd {shlex.quote(str(options.folder))} && dvc repro"
    try:
        if options.source:
            try_source(Params.read(options.folder / paths.PARAMS))
    except (InputError, OSError) as error:
        logging.warning(f"the run would stop: {error}")
        print(f"The project is made. Mend the source or its params.yaml, and then: {command}")
    else:
        print(f"Ready. Next: {command}")


def _upgrade(options: Namespace) -> None:
    from semalign.lab.pipeline.upgrade import upgrade_project

    if upgrade_project(Path()):
        print("Upgraded. Next: dvc repro, and commit.")
    else:
        print("The project has the installed version already.")
