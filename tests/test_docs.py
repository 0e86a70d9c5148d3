import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from dronespot.cli.main import _app
from dronespot.live.config import load_config
from dronespot.training.recipe_file import load_recipe, parse_value
from tests.helpers import decode, run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(language, *pages):
    text = "".join(page.read_text() for page in pages).replace("\\\n", "")
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def test_the_python_examples_find_the_samples_two_drones(monkeypatch):
    monkeypatch.chdir(ROOT)
    for example in examples("python", *PAGES):
        names = {}
        exec(example, names)
        assert len(names["result"]) == 2
        assert "found" not in names or len(names["found"]) == 2


def test_the_first_command_saves_the_sample_with_its_two_drones(tmp_path):
    first = examples("sh", ROOT / "README.md")[0]
    arguments = shlex.split(first.partition("bin/dronespot ")[2])
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    assert "2 drones tracked" in run(*arguments, cwd=tmp_path).stdout
    assert len(decode(tmp_path / "out/synthetic.mp4")) == 150


@pytest.mark.parametrize(
    "line", re.findall(r"^dronespot (.*)", "".join(examples("sh", *PAGES)), re.M)
)
def test_every_command_is_one_that_the_program_takes(line):
    arguments = shlex.split(line, comments=True)
    command = get_command(_app(arguments))
    while hasattr(command, "commands"):
        command = command.commands[arguments.pop(0)]
    options = command.make_context("dronespot", arguments).params
    if options.get("recipe"):
        overrides = (setting.split("=") for setting in options["settings"] or ())
        load_recipe(options["recipe"], {key: parse_value(value) for key, value in overrides})


def test_the_example_configuration_loads(tmp_path):
    (tmp_path / "watch.toml").write_text(*examples("toml", ROOT / "docs/watching.md"))
    assert load_config(tmp_path / "watch.toml").cameras[0].field_of_view == 70


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
