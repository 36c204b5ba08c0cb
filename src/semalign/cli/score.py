"""The command `score`."""

import argparse
import json
from typing import Any

from semalign.cli.options import add_index_flags, chosen_indexes
from semalign.core.errors import InputError

RIVALS = {"zero_shot": "the plain model", "random": "a random order"}
LOSERS_NAMED = 5


def add_commands(commands: Any) -> None:
    """Add `score`."""
    parser = commands.add_parser("score", help="measure search by words on held-out captions")
    add_index_flags(parser)
    parser.add_argument(
        "--shown",
        type=float,
        default=0,
        metavar="SHARE",
        help="the share of the held-out pictures that keep one caption (default: 0)",
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.set_defaults(run=_score)


def _score(options: argparse.Namespace) -> None:
    from semalign.index.index import Index
    from semalign.search.scoring import score_index

    if not 0 <= options.shown <= 1:
        raise InputError(f"--shown should lie between 0 and 1, but is {options.shown}")
    index = Index.open(*chosen_indexes(options))
    outcome = score_index(index, options.shown)
    precisions = {method: outcome.hits(method).average_precision() for method in outcome.scores}
    ours, rival = precisions.values()
    losers = (ours - rival).argsort()[: min(LOSERS_NAMED, (ours < rival).sum())]
    figures = {
        "queries": len(outcome.queries),
        "pictures": outcome.relevant.shape[1],
        "map": {method: round(values.mean(), 4) for method, values in precisions.items()},
        "f1": round(outcome.f1().mean(), 4),
        "loses_on": [outcome.queries[number] for number in losers],
    }
    taught_by = "captions" if len(index.catalogue.captioned()) else "labels"
    print(json.dumps(figures, indent=2) if options.json else _sentences(figures, taught_by))


def _sentences(figures: dict[str, Any], taught_by: str) -> str:
    _, rival = figures["map"]
    ours, theirs = figures["map"].values()
    change = f"gain {ours - theirs:.3f} over" if ours >= theirs else f"lose {theirs - ours:.3f} to"
    lines = [
        f"With your {taught_by}, searches {change} {RIVALS[rival]}: "
        f"mAP {ours:.3f} against {theirs:.3f}.",
        f"That is over {figures['queries']:,} queries, on {figures['pictures']:,} held-out "
        f"pictures. Where --matches stops, F1 is {figures['f1']:.2f}.",
    ]
    if figures["loses_on"]:
        lines.append(f"They lose most on: {', '.join(figures['loses_on'])}.")
    return "\n".join(lines)
