import pytest

from eautogr_cli.explain import main
from runners.errors import InputError
from runners.explain.findings import Explanation, Importance
from tests.cli.report.stored import SPACE, store_run


def told(folder, capsys):
    assert main([str(folder)]) == 0
    return capsys.readouterr().out


def test_explain_tells_the_stored_story_in_plain_lines(tmp_path, capsys):
    text = told(store_run(tmp_path, scores=[None, (0.6, 0.7123)]), capsys)
    assert "0.6000 on validation, 0.7123 on test" in text
    assert f"w1 {'█' * 14} 70 % 35 to 80 % 33 %" in " ".join(text.split())
    assert "It looked good. Expected 0.6100 ± 0.0200. Outcome: failed." in text
    assert "Trial 3 (best): w1=0.01" in text
    assert all(part in text for part in ("w2: Rises.", "Foretold well.", "subgraph trials"))
    assert "\x1b" not in text


def test_noise_gets_no_bars(tmp_path, capsys):
    noise = Explanation("noise", "No difference.", [Importance(name, 1 / 3) for name in SPACE])
    text = told(store_run(tmp_path, explanation=noise), capsys)
    assert "No difference." in text
    assert "HyperDeco" not in text


def test_users_text_is_not_markup(tmp_path, capsys):
    text = told(store_run(tmp_path, algo={"space": {"[/b]\x1b[2J": SPACE["w1"]}}), capsys)
    assert "[/b]\\x1b[2J matters most" in text
    assert "\x1b" not in text


def test_what_is_not_one_run_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a run's folder"):
        main([str(tmp_path)])
    folder = store_run(tmp_path)
    with pytest.raises(InputError, match=f"Name one, such as .*{folder.name}"):
        main([str(tmp_path)])
    with pytest.raises(InputError, match="is not a folder"):
        main([str(folder / "trials.csv")])
