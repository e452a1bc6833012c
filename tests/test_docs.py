"""The README and docs/ are run as written, a page at a time, in a folder that holds sample_data/.

- `sh` and `crontab` blocks run in bash and must succeed. Lines that set up the project or measure it
  (`NOT_RUN`) are skipped.
- `python` blocks run in this process, sharing their names within a page.
- Any other fence, such as `console` or `text`, is only shown.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

from periodfit.cli.app import app
from periodfit.forecast.registry import MODELS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NOT_RUN = re.compile(r"(make|pip|git|cd|source|\.|\S*python3? -m (pip|venv|pytest|benchmarks\S*))(\s|$)")


def blocks(page, *languages):
    return re.findall(rf"^```({'|'.join(languages)})\n(.*?)^```", page.read_text(), re.M | re.S)


def script_of(page):
    lines = []
    for language, text in blocks(page, "sh", "crontab"):
        for line in text.replace("\\\n", " ").splitlines():
            lines.append(line.split(None, 5)[5] if language == "crontab" else line)
    return "\n".join(line for line in lines if not NOT_RUN.match(line)).strip()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    stamps = pd.date_range(end=pd.Timestamp.now().floor("h"), periods=500, freq="h")
    value = 20 + 5 * np.cos(np.arange(500) * np.pi / 12) + np.random.default_rng(0).normal(0, 0.3, 500)
    pd.DataFrame({"time": stamps, "value": value}).to_csv(tmp_path / "feed.csv", index=False)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if script_of(page)], ids=lambda page: page.name)
@pytest.mark.slow
def test_shell_examples_run(page, folder, shell, request):
    script = script_of(page)
    scheduler = request.getfixturevalue("cluster").address if "$SCHEDULER" in script else ""
    done = shell(f"set -eux -o pipefail\n{script}", SCHEDULER=scheduler)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr[-1500:]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(page, folder):
    exec("\n".join(text for _, text in blocks(page, "python")), {})


def test_every_command_and_option_is_documented():
    text = "".join(page.read_text() for page in PAGES if page.stem in ("commands", "input", "spectrum"))
    for name, command in typer.main.get_command(app).commands.items():
        assert f"periodfit {name} " in text
        for option in command.params:
            for spelling in (*option.opts, *option.secondary_opts):
                assert not spelling.startswith("-") or re.search(f"`{spelling}[ `]", text), spelling


def test_every_model_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    assert [model for model in MODELS if f"`{model}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
