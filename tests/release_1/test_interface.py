"""Every call, argument, record field, command, flag and JSON field of release 1's manual."""

import dataclasses
import inspect
import json

import click
import pytest

import desktop_cbir
from desktop_cbir import Library, Search, cli
from desktop_cbir.cli.groups import program

CALLS = {
    Library: {
        "open": lambda folder, descriptor=None: 0,
        "close": lambda: 0,
        "index": lambda progress=None, cancel=None: 0,
        "photos": lambda where=None, sort="name": 0,
        "tags": lambda: 0,
        "search": lambda like=(), text=None, tag=None, method="plfsvm", where=None: 0,
        "saved_searches": lambda: 0,
        "open_search": lambda name: 0,
        "add_tags": lambda tags: 0,
        "remove_tags": lambda tags: 0,
        "reject_tags": lambda tags: 0,
        "rename_tag": lambda old, new: 0,
        "delete_tag": lambda tag: 0,
        "import_tags": lambda table: 0,
        "undo": lambda: 0,
        "redo": lambda: 0,
        "suggest": lambda photos=None, top=5, tagger="auto", vocabulary=None: 0,
        "export": lambda destination, format="csv", photos=None, *, suggestions=0, dry_run=False: 0,
        "write_sidecars": lambda photos=None, *, naming="auto", dry_run=False: 0,
        "embed_keywords": lambda photos=None, *, dry_run=False: 0,
    },
    Search: {
        "questions": lambda count=10: 0,
        "mark": lambda relevant=(), irrelevant=(): 0,
        "results": lambda limit=20: 0,
        "matches": lambda: 0,
        "new_matches": lambda: 0,
        "remaining": lambda: 0,
        "tag_matches": lambda tag: 0,
        "undo": lambda: 0,
        "redo": lambda: 0,
        "save": lambda name: 0,
    },
}
# After a field with a default comes "?".
RECORDS = {
    "Photo": "path width height taken tags problem",
    "Match": "path score",
    "Suggestion": "tag confidence",
    "Remaining": "expected low high",
    "Filter": "folder? tags? since? until? untagged? name?",
    "Progress": "stage done total seconds_left?",
    "IndexReport": "photos read problems offline? cancelled?",
    "ImportReport": "photos unknown",
    "ExportReport": "written unchanged? skipped?",
}
ERRORS = {
    "InputError": ValueError,
    "FolderError": OSError,
    "CatalogueError": Exception,
    "ModelError": Exception,
    "Cancelled": Exception,
}
FILTERS = "--in --tagged --untagged --since --until --name"
DESCRIPTOR = "--descriptor=classic,siglip,dinov2"
METHOD = "--method=plfsvm,plfsvm-paper,svm,rocchio"
COMMANDS = {
    "index": f"{DESCRIPTOR} --model-from",
    "list": f"{FILTERS} --sort=name,date --tags --json",
    "search": f"{FILTERS} {DESCRIPTOR} {METHOD} --like --text --tag --saved --relevant "
    "--irrelevant --top --matches --questions --save --sort=relevance,name,date --json",
    "tag": "--add --remove --reject --import --rename --delete",
    "suggest": f"{DESCRIPTOR} --top --tagger=auto,regions --word --keywords --json",
    "export": "--format=csv,json,copies,xmp,embed --to --saved --naming=auto,short,long "
    "--suggestions --dry-run",
    "cache": "--clear --clear-all --json",
    "evaluate retrieval": f"{DESCRIPTOR} {METHOD} --truth --queries --rounds --first-marks "
    "--wrong-marks --only-relevant --by-words --smallest --plot --json",
    "evaluate annotation": f"{DESCRIPTOR} --truth --tagger=auto,regions --every "
    "--largest-regions --no-mining --plot --json",
}
# A command, the number of its plain columns, and its JSON fields.
OUTPUTS = [
    ("list", 5, "path width height taken tags problem"),
    ("list --tags", 2, "tag photos"),
    ("search --like red/0.jpg", 2, "path score"),
    ("suggest red/9.jpg", 3, "path tag confidence"),
    ("cache", 2, "what bytes"),
]


@pytest.mark.parametrize(("owner", "name"), [(o, name) for o in CALLS for name in CALLS[o]])
def test_a_call_keeps_its_arguments_and_any_new_one_is_optional_and_later(owner, name):
    then = inspect.signature(CALLS[owner][name]).parameters
    now = dict(inspect.signature(getattr(owner, name)).parameters)
    now.pop("self", None)
    for old in then.values():
        assert (now[old.name].kind, now[old.name].default) == (old.kind, old.default)
    positional = [p.name for p in then.values() if p.kind is not p.KEYWORD_ONLY]
    assert list(now)[: len(positional)] == positional
    assert all(p.default is not p.empty for p in now.values() if p.name not in then)


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_keeps_its_fields_and_any_new_one_is_optional_and_later(name):
    record, then = getattr(desktop_cbir, name), RECORDS[name].split()
    fields = inspect.signature(record).parameters.values()
    now = [field.name + "?" * (field.default is not field.empty) for field in fields]
    assert now[: len(then)] == then and all(field.endswith("?") for field in now[len(then) :])
    assert dataclasses.is_dataclass(record) and record.__dataclass_params__.frozen


def test_the_errors_keep_their_bases():
    for name, base in ERRORS.items():
        assert {desktop_cbir.CbirError, base} <= set(getattr(desktop_cbir, name).__mro__)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_flags_and_their_choices(name):
    command = program
    for word in name.split():
        command = command.get_command(click.Context(command), word)
    options = {flag: option for option in command.params for flag in option.opts}
    for flag, _, choices in (each.partition("=") for each in COMMANDS[name].split()):
        assert flag in options
        assert not choices or set(choices.split(",")) <= set(options[flag].type.choices)


@pytest.fixture
def printed(library, folder, capsys):
    library.add_tags({f"{c}/{n}.jpg": [c] for c in ("red", "blue") for n in range(5)})

    def run(command, *arguments):
        assert cli.run([*command.split(), str(folder), *arguments]) == 0
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(("line", "columns", "fields"), OUTPUTS)
def test_a_command_keeps_its_columns_and_json_fields(printed, line, columns, fields):
    assert {len(row.split("\t")) for row in printed(*line.split()).splitlines()} == {columns}
    first = json.loads(printed(*line.split(), "--json").splitlines()[0])
    assert set(fields.split()) <= first.keys()


def test_the_evaluations_keep_their_json_fields(printed):
    first = printed("evaluate retrieval", "--method=svm", "--rounds=1", "--json").splitlines()[0]
    fields = "method round map fresh_map p_at_10 fresh_p_at_10 f1_of_matches range_holds "
    fields += "range_width marks_to_find_90 share_that_found_90"
    assert set(fields.split()) <= json.loads(first).keys()
    whole, word, *_ = map(json.loads, printed("evaluate annotation", "--json").splitlines())
    fields = "descriptor tagger taught tested precision recall f1 recalled best_precision "
    fields += "best_recall mean_average_precision recalled_average_precision calibration"
    assert set(fields.split()) <= whole.keys()
    assert {"word", "examples", "tested", "precision", "recall", "average_precision"} <= word.keys()


def test_an_export_keeps_its_columns_and_json_fields(printed):
    table = printed("export", "--format=csv", "--suggestions=1")
    assert table.startswith("path,tags,suggestions,confidences,")
    photo = json.loads(printed("export", "--format=json", "--suggestions=1"))[0]
    assert {"path", "width", "height", "taken", "tags", "problem", "suggestions"} <= photo.keys()
    assert {"tag", "confidence"} <= photo["suggestions"][0].keys()
