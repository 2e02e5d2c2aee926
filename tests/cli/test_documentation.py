"""The manual's examples run, it names every option and method, and all that it names exists."""

import re
import shlex
from functools import cache
from pathlib import Path

import click
import pytest

from desktop_cbir import Library, Search, cli
from desktop_cbir.cli.groups import program
from tests import judge
from tests.benchmarks.__main__ import GROUPS, NAMES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FOLDERS = "desktop_cbir", "docs", "packaging", "resources", "tests", ".ci", ".github"
# Other programs' names, benchmark data, examples, and the symbols of a paper.
FOREIGN = {"null", "nclx", "QtProject.conf", "WM/Category", "foamliu/MobileFaceNet"}
FOREIGN |= {"models/faces/", "photo_01.ext.xmp", "Dogs", "turkey", "Turkey", "tuning.NAME"}
FOREIGN |= {"a1", "a2"}

_FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
# Strings are matched too, so that a "#" inside one is taken for no comment.
_PROSE = re.compile(
    r'''(?:\A|:\n +)"""(?P<docstring>.*?)"""|\#(?P<comment>[^\n]*)'''
    r'''|""".*?"""|"(?:\\.|[^"\\\n])*"'''
    r"""|'(?:\\.|[^'\\\n])*'""",
    re.S,
)
_OPTION = r"(?<![\w-])--[a-z][a-z-]*"


@cache
def read(path):
    return path.read_text(encoding="utf-8")


def page(name):
    return read(ROOT / f"docs/{name}.md")


def examples(text):
    """Return the language and text of each Python or CSV block, and of each of our commands.

    A command with FOLDER in place of a folder only shows its form, so it is left out.
    """
    found = []
    for language, block in _FENCE.findall(text):
        if language in ("python", "csv"):
            found.append((language, block))
        else:
            lines = block.replace("\\\n", " ").splitlines()
            ours = (line for line in lines if line.startswith("desktop-cbir "))
            found += [("sh", line) for line in ours if " FOLDER" not in line]
    return found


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


@pytest.mark.parametrize("path", [p for p in PAGES if examples(read(p))], ids=lambda p: p.stem)
def test_the_examples_run(pictures, path, capsys):
    for language, text in examples(read(path)):
        if language == "python":
            exec(text, {})
        elif language == "csv":
            Path("example.csv").write_text(text, encoding="utf-8")
            with Library.open(pictures) as library:
                assert library.import_tags("example.csv").unknown == []
                assert judge.tags(library)["2024/heron.jpg"] == {"Birds|Heron", "water"}
        else:
            assert cli.run(shlex.split(text, comments=True)[1:]) == 0, capsys.readouterr().err


def test_every_option_and_method_is_described():
    parameters = (each for command in program.commands.values() for each in command.params)
    options = {each.opts[0] for each in parameters if isinstance(each, click.Option)}
    assert options - set(re.findall(r"--[a-z-]+", page("commands"))) == set()
    methods = {name for name in [*vars(Library), *vars(Search)] if not name.startswith("_")}
    assert methods - set(re.findall(r"[`.](\w+)[(`]", page("python"))) == set()


@cache
def project_files():
    inside = (path for folder in FOLDERS for path in (ROOT / folder).rglob("*"))
    top = [*filter(Path.is_file, ROOT.glob("*")), *(ROOT / folder for folder in FOLDERS)]
    return [path for path in [*top, *inside] if "__pycache__" not in path.parts]


@cache
def modules():
    """Return each module's comments and docstrings, and the words of the rest of it."""
    found = {}
    for path in project_files():
        if path.suffix == ".py" and path != Path(__file__):
            prose, code, at = [], [], 0
            for match in _PROSE.finditer(text := read(path)):
                if match.lastgroup:
                    prose.append(match[match.lastgroup])
                    code.append(text[at : match.start()])
                    at = match.end()
            found[path] = "\n".join(prose), " ".join([*code, text[at:]])
    return found


@cache
def dotted(path):
    return path.relative_to(ROOT).with_suffix("").parts


@cache
def words_of(path):
    return {*re.findall(r"\w+", modules()[path][1]), *dotted(path)}


@cache
def known_words():
    return set().union(re.findall(r"\w+", read(ROOT / "pyproject.toml")), *map(words_of, modules()))


@cache
def path_endings():
    paths = [path.relative_to(ROOT).parts for path in project_files()]
    return {"/".join(parts[at:]) for parts in paths for at in range(len(parts))}


def spans(text):
    """Return what stands in backticks, outside the blocks of code."""
    return [" ".join(each.split()) for each in re.findall(r"`([^`]+)`", _FENCE.sub("", text))]


def command_lines(text):
    lines = (line for _, block in _FENCE.findall(text) for line in block.splitlines())
    return [*spans(text), *(line.partition(" #")[0] for line in lines)]


def anchors(path):
    headings = re.findall(r"^#+ (.*)", _FENCE.sub("", read(path)), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def wrong_links(text, path):
    for link in re.findall(r"\]\(([^):\s]+)\)", text) if path.suffix == ".md" else []:
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def wrong_paths(text, path):
    """A path may leave out its first folders. Another's path is checked as a name."""
    files = re.findall(r"(?<![\w/.*-])[\w./-]*\w\.(?:py|md|toml|yml|spec|nsi)\b(?![.(]\w)", text)
    for span in spans(text):
        if re.fullmatch(r"[\w.-]+/[\w./-]*", span) and span.split("/")[0] in path_endings():
            files.append(span)
    for name in files:
        if name.removeprefix("../").rstrip("/") not in path_endings():
            yield name


def wrong_names(text, path):
    """Each part must occur in the code. What follows a module's name must occur in it."""
    for span in spans(text):
        match = re.fullmatch(r"([A-Za-z_][\w./]*)(\(.*\))?", span)
        if not match or span.rstrip("/") in path_endings():
            continue
        parts = re.findall(r"\w+", match[1])
        owners = [each for each in modules() if "." in match[1] and parts[0] in dotted(each)]
        is_owned = not owners or any(parts[-1] in words_of(each) for each in owners)
        is_known = is_owned and {*parts, *re.findall(r"(\w+)=", span)} <= known_words()
        if not (is_known or any(f'"{span}"' in code for _, code in modules().values())):
            yield span


@cache
def options_by_command():
    context, evaluate = click.Context(program), program.commands["evaluate"]
    commands = {"": program, **program.commands}
    for name in evaluate.list_commands(context):
        commands[f"evaluate {name}"] = evaluate.get_command(context, name)
    known = {
        name: {"--help", *(option for each in command.params for option in each.opts)}
        for name, command in commands.items()
    }
    known["evaluate"].update(*(known[name] for name in known if name.startswith("evaluate ")))
    return known


def wrong_commands(text, path):
    """An option must be its command's. With no command named, it may be any script's too."""
    known = options_by_command()
    for line in command_lines(text):
        options = set(re.findall(_OPTION, line))
        if line.startswith("--"):
            scripts = (code for each, (_, code) in modules().items() if each.match("packaging/*"))
            allowed = set(re.findall(_OPTION, " ".join(scripts))).union(*known.values())
        elif line.startswith("desktop-cbir ") or (options and line.split()[0] in known):
            rest = line.removeprefix("desktop-cbir ")
            allowed = known.get(re.match(r"(evaluate (?=[a-z]))?([a-z][a-z-]*)?", rest)[0])
        else:
            continue
        if allowed is None or options - allowed:
            yield line


def wrong_benchmarks(text, path):
    for line in command_lines(text):
        if match := re.search(r"python -m tests\.benchmarks(?:\.(\w+)|((?: \w+)*))", line):
            if match[1] and not (ROOT / f"tests/benchmarks/{match[1]}.py").exists():
                yield match[1]
            yield from set((match[2] or "").split()) - {*NAMES, *GROUPS, "NAME"}


@pytest.mark.parametrize(
    "check", [wrong_links, wrong_paths, wrong_names, wrong_commands, wrong_benchmarks]
)
def test_what_the_pages_and_comments_mention_exists(check):
    texts = {path: read(path) for path in PAGES} | {p: both[0] for p, both in modules().items()}
    wrong = [
        f"{path.relative_to(ROOT)}: {each}"
        for path, text in texts.items()
        for each in check(text, path)
        if each not in FOREIGN
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("check", "text", "right", "wrong"),
    [
        (wrong_links, "[a]({}.md)", "python", "cobol"),
        (wrong_links, "[a](python.md#{})", "records", "cassettes"),
        (wrong_links, "[a](#{})", "index", "records"),
        (wrong_paths, "See {}.py.", "tuning", "detuning"),
        (wrong_paths, "`descriptors/{}/`", "models", "benchmarks"),
        (wrong_paths, "```sh\npython3 {}/bootstrap.py\n```", "packaging", "tests"),
        (wrong_names, "`{}`", "Library", "Librarian"),
        (wrong_names, "`{}()`", "rebuild_model", "remodel_build"),
        (wrong_names, "`export({}=True)`", "dry_run", "wet_run"),
        (wrong_names, "`tuning.{}`", "LARGE_LIBRARY", "MAX_PIXELS"),
        (wrong_commands, "`desktop-cbir {} FOLDER`", "index", "reindex"),
        (wrong_commands, "```sh\ndesktop-cbir index . --{}\n```", "watch", "top"),
        (wrong_commands, "`desktop-cbir evaluate {}`", "teaching", "preaching"),
        (wrong_commands, "`index --{}`", "writing", "written"),
        (wrong_commands, "`--{} N`", "top", "bottom"),
        (wrong_benchmarks, "`python -m tests.benchmarks places\n{}`", "facts", "fictions"),
        (wrong_benchmarks, "`python -m tests.benchmarks.{}`", "fit", "unfit"),
    ],
)
def test_a_made_up_name_is_noticed(check, text, right, wrong):
    path = ROOT / "docs/commands.md"
    assert not list(check(text.format(right), path))
    assert list(check(text.format(wrong), path))


def test_comments_are_checked_and_vouch_for_no_name():
    prose, code = modules()[ROOT / "desktop_cbir/tuning.py"]
    for words in "Every tuned constant", "approximate index":
        assert words in prose and words not in code
