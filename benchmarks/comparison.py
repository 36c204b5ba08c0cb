"""`python -m benchmarks.comparison DATASET SOURCE`: all methods on the same five splits."""

from collections import Counter

from benchmarks.harness import publish
from benchmarks.results import CROSS, I2I, code, command_line
from benchmarks.runs import Plan, Runs
from semalign.core.arrays import Array
from semalign.core.features import MODALITIES
from semalign.lab.evaluation.statistics import corrected_t_test

SPLITS = 5
DATASETS = {  # Options, and the ratio of test items to training items.
    "neural": ("image_encoder=neural text_encoder=neural test_fraction=0.2", 200 / 800),
    "wikipedia": ("split.redraw=true", 693 / 2173),
}
FOLDS_CHOOSE = "similarity=[dot,kl,correlation]"
KERNEL, NAMES = "classifier=kernel", "class_names=true"
SOFT = f"{KERNEL} kernel.soft_targets=0.5"
CLASSIFIERS = ["", KERNEL, NAMES, f"{KERNEL} {NAMES}"]
VALIDATION = "evaluate_on=validation"
LARGER = " ".join(f"neural_{side}.model=google/siglip2-base-patch16-224" for side in MODALITIES)

RIVALS = ["cca", "dcca", "ma", "pfar", "acmr", "dscmr", "clip4cmr", "mlp", "scm", "sm"]
BY_PICTURE = ["qbse", "text_swap", "ris", "posterior"]
WEIGHTS = ["posterior.weight=2", "posterior.weight=4"]


def between_modalities(name: str) -> Plan:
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
            ours = {SOFT: KERNEL}.get(options, "") if method == "posterior" else options
            gaps = runs.values(options, method, *CROSS) - runs.values(ours, "posterior", *CROSS)
            rows.append(
                [f"`{method}`", code(options) if options else "", chosen(runs, options, method)]
                + [runs.cell(options, method, *tasks) for tasks in (CROSS[:1], CROSS[1:], CROSS)]
                + ["" if (options, method) == ("", "posterior") else tested(name, gaps)]
                + [
                    f"{runs.values(options, method, task, measure='own_pair_at_1').mean():.3f}"
                    for task in CROSS * (name == "neural")
                ]
            )
    header = ["Method", "Options", "Chosen", "Image query", "Text query", "Mean", "Difference"]
    header += ["Own text first", "Own image first"] * (name == "neural")
    publish("results.md", f"{name} comparison", header, rows)


def publish_by_picture(name: str, runs: Runs) -> None:
    rows = []
    for method in BY_PICTURE:
        rows.append([f"`{method}`"])
        for options in (FOLDS_CHOOSE, f"{KERNEL} {FOLDS_CHOOSE}"):
            gaps = runs.values(options, method, I2I) - runs.values(options, "posterior", I2I)
            rows[-1].append(runs.cell(options, method, I2I))
            rival = [chosen(runs, options, method), tested(name, gaps)]
            rows[-1] += ["", ""] if method == "posterior" else rival
    header = [title for c in ("`logistic`", "`kernel`") for title in (c, "Chosen", "Difference")]
    publish("results.md", f"{name} by picture", ["Method", *header], rows)


def publish_options(runs: Runs) -> None:
    rows = [
        [code(options), runs.cell(f"{VALIDATION} {options}", "posterior", *CROSS)]
        for options in CLASSIFIERS
    ]
    publish("results.md", "neural options", ["Options", "Mean mAP on validation"], rows)


def publish_larger(runs: Runs) -> None:
    rows = [("zero_shot", ""), ("mlp", ""), ("posterior", ""), ("posterior", CLASSIFIERS[-1])]
    lines = []
    for method, options in rows:
        larger = f"{LARGER} {options}"
        gaps = runs.values(larger, method, *CROSS) - runs.values(options, method, *CROSS)
        mean = runs.cell(larger, method, *CROSS)
        lines.append([f"`{method}`", code(options), mean, tested("neural", gaps)])
    publish("results.md", "neural larger", ["Method", "Options", "Mean", "Gain"], lines)


def chosen(runs: Runs, options: str, method: str) -> str:
    """The distance or weight that training folds chose most often."""
    settings = runs.choices(options, method)
    names = ["distance", "similarity"]
    if method == "posterior" and "neural" in runs.options and options not in WEIGHTS:
        names.append("weight")
    picks = Counter(setting[name] for setting in settings for name in names if name in setting)
    return "".join(f"`{pick}` ({count})" for pick, count in picks.most_common(1))


def tested(name: str, gaps: Array) -> str:
    if abs(gaps).max() < 1e-9:
        return "none"
    p = corrected_t_test(gaps, DATASETS[name][1])
    return f"{gaps.mean():+.3f} ({'p < 0.001' if p < 0.001 else f'p = {p:.3f}'})"


def plan(name: str) -> Plan:
    """Settings that share a classifier stand together, so that it is fitted once."""
    settings = between_modalities(name)
    settings |= {FOLDS_CHOOSE: BY_PICTURE, f"{KERNEL} {FOLDS_CHOOSE}": BY_PICTURE}
    order = sorted(
        settings, key=lambda options: (NAMES in options, KERNEL in options, options == SOFT)
    )
    return {options: settings[options] for options in order}


def main() -> None:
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
