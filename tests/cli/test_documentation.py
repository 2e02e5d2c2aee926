"""The manual's examples run, and it names every option and method."""

import re
import shlex
from pathlib import Path

import click
import pytest

from desktop_cbir import Library, Search, cli
from desktop_cbir.cli.groups import program
from tests import judge

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


@pytest.fixture
def pictures(library, folder, tmp_path, monkeypatch):
    """The folder that the examples speak of, as ~/Pictures."""
    library.close()
    (folder / "red").rename(folder / "2024")
    for old, new in ("2024/0", "heron"), ("2024/1", "a"), ("blue/0", "b"), ("2024/2", "c"):
        (folder / f"{old}.jpg").rename(folder / f"2024/{new}.jpg")
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return folder.rename(tmp_path / "Pictures")


@pytest.mark.parametrize("name", ["commands", "python", "other-programs", "storage"])
def test_the_examples_run(pictures, name, capsys):
    examples = re.findall(r"^```(\w+)\n(.*?)^```", page(name), re.M | re.S)
    assert examples
    for language, text in examples:
        if language == "python":
            exec(text, {})
        elif language == "csv":
            Path("example.csv").write_text(text, encoding="utf-8")
            with Library.open(pictures) as library:
                assert library.import_tags("example.csv").unknown == []
                assert judge.tags(library)["2024/heron.jpg"] == {"Birds|Heron", "water"}
        else:
            for line in text.splitlines():
                command, *arguments = shlex.split(line)
                assert (command, cli.run(arguments)) == ("desktop-cbir", 0), capsys.readouterr().err


def test_every_option_and_method_is_described():
    parameters = (each for command in program.commands.values() for each in command.params)
    options = {each.opts[0] for each in parameters if isinstance(each, click.Option)}
    assert options - set(re.findall(r"--[a-z-]+", page("commands"))) == set()
    methods = {name for name in [*vars(Library), *vars(Search)] if not name.startswith("_")}
    assert methods - set(re.findall(r"[`.](\w+)[(`]", page("python"))) == set()
