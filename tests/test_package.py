"""The shape of the package: what ships, and which way imports run."""

import ast
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
SHIPPED = {name: name for name in ("runners", "eautogr", "eautogr_cli")} | {"conf": "eautogr/conf"}
FORBIDDEN = {
    "runners": ("eautogr_cli", "hydra", "omegaconf", "rich"),
    "runners/graphs": ("runners.algos", "runners.tasks", "runners.tuners", "runners.explain"),
    "runners/algos": ("runners.tuners", "runners.tasks", "runners.study"),
    "runners/tuners": ("runners.algos", "runners.tasks", "runners.study", "runners.study.store"),
}


def test_the_wheel_holds_every_file_and_runs_from_another_folder(tmp_path):
    source, expected = tmp_path / "source", set()
    for folder, place in SHIPPED.items():
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
        files = (path for path in (source / folder).rglob("*") if path.is_file())
        expected |= {f"{place}/{path.relative_to(source / folder).as_posix()}" for path in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", str(source)]
    subprocess.run(build, check=True, capture_output=True)

    with zipfile.ZipFile(next((source / "dist").iterdir())) as wheel:
        assert expected - set(wheel.namelist()) == set()
        wheel.extractall(tmp_path / "site")
    program = (
        "import eautogr.conf as conf; from eautogr_cli.main import main; print(conf.__file__);"
        "raise SystemExit(main('run algo=arope tuner=random trials=1 isolate=false'.split()))"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    shown = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, env=environment)
    assert shown.decode().startswith(str(tmp_path / "site"))
    assert list(tmp_path.glob("results/*/summary.json"))


def test_imports_run_one_way():
    for folder, forbidden in FORBIDDEN.items():
        for path in (ROOT / folder).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.ImportFrom):
                    assert not node.module.startswith(forbidden), path
                elif isinstance(node, ast.Import):
                    assert not any(alias.name.startswith(forbidden) for alias in node.names), path
