"""`python -m benchmarks.comparison DATASET SOURCE`: all methods on the same five splits."""

from benchmarks.harness import publish
from benchmarks.results import code, command_line
from benchmarks.runs import Plan, Runs
from semalign.core.arrays import Array
from semalign.core.features import MODALITIES
from semalign.lab.evaluation.statistics import corrected_t_test
from semalign.lab.methods.tasks import Task

SPLITS = 5
DIRECTIONS = (Task.IMAGE_TO_TEXT, Task.TEXT_TO_IMAGE)
SIGLIP, SIGLIP_2 = (
    " ".join(f"neural_{side}.model=google/{model}-base-patch16-224" for side in MODALITIES)
    for model in ("siglip", "siglip2")
)
DATASETS = {  # Options, and the ratio of test items to training items.
    "neural": (f"image_encoder=neural text_encoder=neural {SIGLIP} test_fraction=0.2", 200 / 800),
    "wikipedia": ("split.redraw=true", 693 / 2173),
}
FOLDS_CHOOSE = "similarity=[dot,kl,correlation]"
KERNEL = "classifier=kernel"
NAMES = "class_names=true"
SOFT = f"{KERNEL} kernel.soft_targets=0.5"
CLASSIFIERS = ["", KERNEL, NAMES, f"{KERNEL} {NAMES}"]
VALIDATION = "evaluate_on=validation"

RIVALS = ["cca", "dcca", "ma", "pfar", "acmr", "dscmr", "clip4cmr", "mlp", "scm", "sm"]
BY_PICTURE = ["qbse", "text_swap", "ris", "posterior"]
WEIGHTS = ["posterior.weight=2", "posterior.weight=4"]


def between_modalities(name: str) -> Plan:
    """The methods to score between images and texts, under each setting."""
    if name == "wikipedia":
        return {"": [*RIVALS, "posterior"], KERNEL: ["sm", "posterior"], SOFT: ["posterior"]}
    return {
        "": ["zero_shot", *RIVALS, "posterior"],
        **{weight: ["posterior"] for weight in WEIGHTS},
        **{options: ["sm", "posterior"] for options in CLASSIFIERS[1:]},
        SOFT: ["posterior"],
    }


def publish_between(name: str, runs: Runs) -> None:
    """Each row is tested against `posterior` with its SMNs, or with the default ones."""
    rows = []
    for options, methods in between_modalities(name).items():
        for method in methods:
            against = options
            if method == "posterior":
                against = KERNEL if options == SOFT else ""
            gaps = runs.values(options, method, *DIRECTIONS)
            gaps -= runs.values(against, "posterior", *DIRECTIONS)
            row = [code(f"{method} {options}".strip()), both_directions(runs, options, method)]
            row += [runs.cell(options, method, *DIRECTIONS), tested(name, gaps)]
            if name == "neural":
                row.append(both_directions(runs, options, method, "own_pair_at_1"))
            rows.append(row)
    header = ["Method", "Image/text query", "Mean", "Difference (p)", "Own pair first"]
    publish("results.md", f"{name} comparison", header[: len(rows[0])], rows)


def publish_by_picture(name: str, runs: Runs) -> None:
    """Search by picture under each classifier, tested against `posterior`."""
    rows = []
    for method in BY_PICTURE:
        row = [f"`{method}`"]
        for options in (FOLDS_CHOOSE, f"{KERNEL} {FOLDS_CHOOSE}"):
            gaps = runs.values(options, method, Task.IMAGE_TO_IMAGE)
            gaps -= runs.values(options, "posterior", Task.IMAGE_TO_IMAGE)
            row += [runs.cell(options, method, Task.IMAGE_TO_IMAGE), tested(name, gaps)]
        rows.append(row)
    header = ["Method", "`logistic`", "Difference (p)", "`kernel`", "Difference (p)"]
    publish("results.md", f"{name} by picture", header, rows)


def publish_options(runs: Runs) -> None:
    """The validation scores by which `posterior`'s options were chosen."""
    rows = [
        [code(options), runs.cell(f"{VALIDATION} {options}", "posterior", *DIRECTIONS)]
        for options in CLASSIFIERS
    ]
    publish("results.md", "neural options", ["Options", "Mean mAP on validation"], rows)


def publish_larger(runs: Runs) -> None:
    """What SigLIP 2 gains over SigLIP."""
    rows = [("zero_shot", ""), ("mlp", ""), ("posterior", ""), ("posterior", CLASSIFIERS[-1])]
    lines = []
    for method, options in rows:
        larger = f"{SIGLIP_2} {options}"
        gaps = runs.values(larger, method, *DIRECTIONS) - runs.values(options, method, *DIRECTIONS)
        mean = runs.cell(larger, method, *DIRECTIONS)
        lines.append([f"`{method}`", code(options), mean, tested("neural", gaps)])
    publish("results.md", "neural larger", ["Method", "Options", "Mean", "Gain (p)"], lines)


def both_directions(runs: Runs, options: str, method: str, measure: str = "map") -> str:
    """The mean of a measure for image queries, and then for text queries."""
    means = (runs.values(options, method, task, measure=measure).mean() for task in DIRECTIONS)
    return "/".join(f"{mean:.3f}" for mean in means)


def tested(name: str, gaps: Array) -> str:
    """The mean of the splits' differences, with the corrected t-test's p-value."""
    if abs(gaps).max() < 1e-9:
        return ""
    p = corrected_t_test(gaps, DATASETS[name][1])
    return f"{gaps.mean():+.3f} ({'<0.001' if p < 0.001 else f'{p:.3f}'})"


def plan(name: str) -> Plan:
    """Settings that share a classifier stand together, so that it is fitted once."""
    settings = between_modalities(name)
    settings |= {FOLDS_CHOOSE: BY_PICTURE, f"{KERNEL} {FOLDS_CHOOSE}": BY_PICTURE}
    order = sorted(
        settings, key=lambda options: (NAMES in options, KERNEL in options, options == SOFT)
    )
    return {options: settings[options] for options in order}


def main() -> None:
    """Run one dataset under every setting, and rewrite its tables."""
    name, source, work = command_line(__doc__, list(DATASETS))
    runs = Runs(work / f"{name}-splits", source, SPLITS, DATASETS[name][0])
    runs.complete(plan(name))
    publish_between(name, runs)
    publish_by_picture(name, runs)
    if name == "neural":
        publish_options(runs)
        publish_larger(runs)


if __name__ == "__main__":
    main()
