"""The set-up script's decisions. Its commands are recorded, never run."""

import importlib.util
from pathlib import Path
from types import SimpleNamespace

import pytest

INSTALL = ["apt-get", "install", "-y", "--no-install-recommends", "libxcb-cursor0"]


@pytest.fixture
def script():
    path = Path(__file__).parents[1] / "packaging" / "bootstrap.py"
    spec = importlib.util.spec_from_file_location("bootstrap", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.calls = []
    module.subprocess = SimpleNamespace(call=lambda command, **_: module.calls.append(command))
    return module


def on_debian(script, user, answer=None):
    """Lack one library and ExifTool. Without an answer, there is no terminal."""
    stdin = SimpleNamespace(isatty=lambda: answer is not None)
    script.sys = SimpleNamespace(platform="linux", stdin=stdin, stderr=None, exit=script.sys.exit)
    script.os = SimpleNamespace(geteuid=lambda: user, environ={})
    script.shutil = SimpleNamespace(which=lambda name: name != "exiftool")
    script.has_library, script.has_font = lambda name: "cursor" not in name, lambda: True
    script.input = lambda _: answer


def test_root_without_a_terminal_installs_at_once(script):
    on_debian(script, user=0)
    script.prepare_system(testing=True)
    assert script.calls[-1] == [*INSTALL[:-1], "libimage-exiftool-perl", INSTALL[-1]]


def test_a_yes_installs_only_what_the_window_needs(script):
    on_debian(script, user=1000, answer="y")
    script.prepare_system(testing=False)
    assert script.calls == [["sudo", "apt-get", "update"], ["sudo", *INSTALL]]


@pytest.mark.parametrize(("user", "answer"), [(1000, None), (1000, "n"), (0, "n")])
def test_without_consent_the_command_is_only_printed(script, capsys, user, answer):
    on_debian(script, user, answer)
    with pytest.raises(SystemExit, match="Run that command"):
        script.prepare_system(testing=False)
    assert script.calls == []
    assert " ".join(INSTALL) in capsys.readouterr().out


@pytest.mark.parametrize("minor", [10, 15])
def test_an_unsupported_python_gets_one_line_that_names_the_others(script, monkeypatch, minor):
    monkeypatch.setattr("sys.argv", ["bootstrap.py", "run"])
    script.sys = SimpleNamespace(
        version_info=(3, minor), version=f"3.{minor}.0", exit=script.sys.exit
    )
    with pytest.raises(SystemExit, match=f"^[^\n]*3.11 to 3.14, and this is 3.{minor}.0.$"):
        script.main()
    assert script.calls == []


def test_libraries_are_installed_again_only_when_more_is_needed(script, tmp_path):
    script.ROOT = script.ENVIRONMENT = tmp_path
    script.PYTHON = tmp_path / "python"
    script.PYTHON.touch()
    for project, testing in [("1", False), ("1", False), ("1", True), ("1", False), ("2", False)]:
        (tmp_path / "pyproject.toml").write_text(project)
        script.prepare_environment(testing)
    assert [call[-1] for call in script.calls if "install" in call] == [".", ".[test]", "."]
