import tqdm.std

from semalign.core.progress import progress


def test_a_long_wait_shows_the_time_left_and_a_short_one_nothing(monkeypatch, capsys):
    assert list(progress(range(3), "quick")) == [0, 1, 2]
    assert capsys.readouterr() == ("", "")
    clock = [0]
    monkeypatch.setattr(tqdm.std, "time", lambda: clock[0])
    for _ in progress(range(10), "slow"):
        clock[0] += 20
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "slow: 1 of 10 |" in printed.err
    assert "| 03:00 left" in printed.err
