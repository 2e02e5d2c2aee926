"""The public interface: paths, filters, and managing tags."""

import os
import random
from datetime import date, datetime

import pytest

import desktop_cbir
from desktop_cbir import CatalogueError, Filter, InputError, Library, Photo
from tests import judge
from tests.systems import link


def paths(items):
    return [item.path for item in items]


def test_the_main_job(library, tmp_path, capfd):
    search = library.search(like=["red/0.jpg"])
    asked = paths(search.questions(10))
    reds = [path for path in asked if path.startswith("red")]
    search.mark(relevant=reds, irrelevant=set(asked) - set(reds))
    assert all(path.startswith("red") for path in paths(search.results(12)))
    library.add_tags({f"{c}/{n}.jpg": [f"Colours|{c}"] for c in ("red", "blue") for n in range(5)})
    [best] = library.suggest(["red/11.jpg"], top=1)["red/11.jpg"]
    assert best.tag == "Colours|red"
    library.export(tmp_path / "tags.csv")
    assert len((tmp_path / "tags.csv").read_bytes().splitlines()) == 11
    assert capfd.readouterr() == ("", "")


def test_every_exported_name_exists():
    assert all(getattr(desktop_cbir, name) for name in desktop_cbir.__all__)


def test_a_photo_can_be_named_in_any_usual_way(library, folder, tmp_path):
    link(tmp_path / "link", folder)
    (folder / "red/0.jpg").rename(folder / "e\u0301.jpg")
    library.index()
    names = ["\u00e9.jpg", "./e\u0301.jpg", folder / "e\u0301.jpg", f"{tmp_path}/link/\u00e9.jpg"]
    library.add_tags({name: str(number) for number, name in enumerate(names)})
    assert library.photos(Filter(tags=("0",))) == [
        Photo("e\u0301.jpg", 96, 72, None, list("0123"), None)
    ]


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"no.jpg": ["a"]}, "Unknown photo: no.jpg"),
        ({"../outside.jpg": ["a"]}, "Unknown photo"),
        ({"a\0.jpg": ["a"]}, "Unknown photo"),
        ({3: ["a"]}, "named by its path"),
        ({"red/1.jpg": [" | "]}, "cannot be empty"),
        ({"red/1.jpg": ["x" * 1001]}, "limit is 1,000"),
        ({"red/1.jpg": ["caf\udce9"]}, "not valid UTF-8"),
        ({"red/1.jpg": [7]}, "must be text"),
        ({"red/1.jpg": None}, "list of text"),
    ],
)
def test_one_bad_entry_refuses_the_whole_change(library, tags, cause):
    with pytest.raises(InputError, match=cause):
        library.add_tags({"red/0.jpg": ["fine"], **tags})
    assert library.tags() == {}


def test_bad_choices_are_refused_by_name(library, folder):
    for call, cause in [
        (lambda: Library.open(folder, "clip"), "descriptor 'clip'.*classic"),
        (lambda: library.photos(sort="size"), "sort order 'size'"),
        (lambda: library.photos(Filter(folder="pink")), "Unknown subfolder: pink"),
        (lambda: library.photos(Filter(since=date(2024, 2, 1), until=date(2024, 1, 1))), "order"),
        (lambda: library.suggest(["red/0.jpg"], top=-1), "top cannot be negative"),
        (lambda: library.suggest(["red/0.jpg"], tagger="magic"), "tagger 'magic'"),
        (lambda: library.export("a", "embed"), "format 'embed'"),
        (lambda: library.rename_tag("never used", "a"), "Unknown tag"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()


def test_a_closed_library_says_so(library):
    library.close()
    with pytest.raises(CatalogueError, match="closed"):
        library.photos()


def test_filters_combine_with_each_other_and_with_a_search(library, folder):
    for name, day in ("red/1.jpg", "2001:02:03"), ("red/10.jpg", "2001:02:05"):
        judge.write(folder / name, f"-DateTimeOriginal={day} 23:59:59")
    os.utime(folder / "blue/1.jpg", (0, datetime(2001, 2, 4, 12).timestamp()))
    library.index()
    library.add_tags(
        {"red/1.jpg": ["Birds|Heron", "sky"], "blue/1.jpg": ["Birds"], "red/2.jpg": ["Birdsong"]}
    )
    for where, expected in [
        (Filter(tags=("Birds",)), "blue/1.jpg red/1.jpg"),
        (Filter(tags=("Birds", "sky")), "red/1.jpg"),
        (Filter(folder="red", name="1", untagged=True), "red/10.jpg red/11.jpg"),
        (Filter(folder=str(folder / "green"), name="11.JPG"), "green/11.jpg"),
        (Filter(since=date(2001, 2, 3), until=date(2001, 2, 3)), "red/1.jpg"),
        (Filter(folder="./red/", since=date(2001, 2, 4), until=date(2002, 1, 1)), "red/10.jpg"),
        (Filter(name="%"), ""),
    ]:
        assert paths(library.photos(where)) == expected.split()
    oldest = library.photos(sort="date")[-3:]
    assert paths(oldest) == ["red/10.jpg", "blue/1.jpg", "red/1.jpg"]
    found = library.search(like="red/0.jpg", where=Filter(folder="green")).results(None)
    assert {path.partition("/")[0] for path in set(paths(found)) - {"red/0.jpg"}} == {"green"}


def test_renaming_moves_a_branch_and_merges_into_what_exists(library):
    library.add_tags(
        {"red/0.jpg": ["Birds|Heron", "Birds"], "red/1.jpg": ["Birdsong", "Animals|Heron"]}
    )
    assert library.rename_tag("Birds", "Animals") == 1
    assert library.tags() == {"Animals": 2, "Animals|Heron": 2, "Birdsong": 1}
    assert library.rename_tag("Animals", "Animals|Wild") == 2
    assert library.tags().keys() == {"Animals", "Animals|Wild", "Animals|Wild|Heron", "Birdsong"}
    assert library.delete_tag("Animals") == 2
    assert library.tags() == {"Birdsong": 1}


def test_a_rejected_suggestion_is_not_made_again(library):
    library.add_tags({f"red/{number}.jpg": ["red"] for number in range(4)})
    library.reject_tags({"red/9.jpg": ["red"], "red/0.jpg": ["red"]})
    assert library.suggest("red/9.jpg") == {"red/9.jpg": []}
    assert library.tags() == {"red": 4}


def test_every_change_can_be_undone_and_redone(library):
    numbers, names = random.Random(0), ["a", "a|b", "a|b|c", "b", "b|b"]
    history = [judge.tags(library)]
    for _ in range(80):
        tags = {f"red/{numbers.randrange(3)}.jpg": numbers.sample(names, 2)}
        used = numbers.choice(list(library.tags()) or [None])
        actions = [(library.add_tags, tags)] * 2 + [
            (library.remove_tags, tags),
            (library.reject_tags, tags),
        ]
        if used:
            actions += [
                (library.rename_tag, used, numbers.choice(names)),
                (library.delete_tag, used),
            ]
        action, *arguments = numbers.choice(actions)
        if action(*arguments):
            history.append(judge.tags(library))
    for tags in reversed(history[:-1]):
        assert library.undo() and judge.tags(library) == tags
    assert not library.undo()
    for tags in history[1:]:
        assert library.redo() and judge.tags(library) == tags
    assert not library.redo()


def test_a_rename_cannot_push_a_tag_past_the_limit(library):
    library.add_tags({"red/0.jpg": ["a|" + "x" * 900]})
    with pytest.raises(InputError, match="too long"):
        library.rename_tag("a", "y" * 200)
    assert library.tags()["a"] == 1
