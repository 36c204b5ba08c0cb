import pytest

from semalign.core.errors import InputError
from semalign.lab.experiments.seeds import seed_tables
from semalign.lab.experiments.series import Experiment, varying_series
from semalign.lab.experiments.sweep import sweep_figure, sweep_rows, sweep_tables


def experiment(score, **parameters):
    results = [{"task": "image_to_image", "method": "ris", "map": score}]
    return Experiment(f"run-{score}", {"seed": 0, "rho": 0.01} | parameters, results)


def test_seeds_are_averaged_only_where_all_else_is_equal():
    runs = [experiment(score, seed=seed) for seed, score in enumerate([0.2, 0.3, 0.4])]
    runs += [experiment(0.8, rho=1), experiment(0.9, rho=1, seed=1)]
    first, second = (seed_tables(series)[0].rows for series in varying_series("seed", runs))
    assert first == [["ris", "0.3000", "0.1000", "0.2000", "0.4000", "3"]]
    assert second == [["ris", "0.8500", "0.0707", "0.8000", "0.9000", "2"]]


def test_a_sweep_draws_and_lists_its_intervals():
    runs = [experiment(0.2, rho=1), experiment(0.3, rho=2)]
    for run in runs:
        run.results[0].update(map_low=0.1, map_high=0.4)
    [series] = varying_series("rho", runs)
    assert [(row["value"], row["map_high"]) for row in sweep_rows([series])] == [
        ("1", 0.4),
        ("2", 0.4),
    ]
    [band] = sweep_figure([series]).axes[0].collections
    assert set(band.get_paths()[0].vertices[:, 1]) == {0.1, 0.4}


def test_a_sweep_is_in_numeric_order_and_gives_zero_a_place_on_a_log_axis():
    runs = [experiment(0.1, rho=10), experiment(0.3, rho=1e-5), experiment(0.2, rho=0)]
    [series] = varying_series("rho", runs)
    assert sweep_tables(series)[0].header == ["rho", "0", "1e-05", "10"]
    [line] = sweep_figure([series]).axes[0].lines
    assert line.get_ydata().tolist() == [0.2, 0.3, 0.1]
    assert line.get_xdata().tolist() == pytest.approx([-6.2, -5, 1])


@pytest.mark.parametrize(
    ("parameter", "message"), [("rhoo", "did you mean rho"), ("rho", "differ in rho alone")]
)
def test_a_sweep_without_experiments_says_what_to_do(parameter, message):
    with pytest.raises(InputError, match=message):
        varying_series(parameter, [experiment(0.1), experiment(0.2, rho=1, seed=1)])
