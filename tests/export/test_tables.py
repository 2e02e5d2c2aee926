"""Tables in and out."""

import csv
import io
import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from desktop_cbir import FolderError, InputError
from desktop_cbir.base.text import tidy_tag
from tests import judge
from tests.systems import any_bytes_in_names, link

TAGS = {"red/0.jpg": {"Birds|Héron", "sky"}, "red/1.jpg": {"Paris, France"}}
NAMES = ["a b.jpg", " a.jpg", "<b>dog<b>&.jpg", "=1+1.jpg", "-x.jpg", "@x.jpg", "'=x.jpg", "#1.jpg"]
NAMES += [
    "e\u0301.jpg",
    "caf\udce9.jpg",
    'a,"b;=c.jpg',
    "a\nb.jpg",
    "a\\b.jpg",
    "~.jpg",
]


def read_csv(path, **options):
    return list(
        csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline=""), **options)
    )


def could_run(path):
    cells = (cell for sign in ",;\t" for row in read_csv(path, delimiter=sign) for cell in row)
    return [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))]


def forget_tags(library):
    library.remove_tags({photo.path: photo.tags for photo in library.photos()})


def test_csv_has_a_row_for_each_tagged_photo(library, tmp_path):
    library.add_tags(TAGS)
    library.export(tmp_path / "tags.csv")
    assert (tmp_path / "tags.csv").read_bytes().startswith(b"\xef\xbb\xbfpath,tags,")
    rows = [["red/0.jpg", "Birds|Héron; sky"], ["red/1.jpg", "Paris, France"]]
    assert [row[:2] for row in read_csv(tmp_path / "tags.csv")[1:]] == rows


def test_json_lists_the_named_photos_once_each_in_their_order(library, tmp_path):
    library.add_tags(TAGS)
    library.export(tmp_path / "a.json", "json", photos=["red/1.jpg", "blue/0.jpg", "red/1.jpg"])
    first, second = json.loads((tmp_path / "a.json").read_bytes())
    fields = {"width": 96, "height": 72, "taken": None, "problem": None}
    assert first.items() >= {"path": "red/1.jpg", "tags": ["Paris, France"], **fields}.items()
    assert second.items() >= {"path": "blue/0.jpg", "tags": [], **fields}.items()
    assert not any(second[name] for name in second.keys() - {"path", "width", "height"})
    library.export(tmp_path / "a.json", "json", photos=[])
    assert json.loads((tmp_path / "a.json").read_bytes()) == []


def test_suggestions_are_exported_on_request_and_never_import_as_tags(library, tmp_path):
    library.add_tags(
        {f"{colour}/{n}.jpg": [colour] for colour in ("red", "blue") for n in range(4)}
    )
    library.export(tmp_path / "a.csv", photos=["red/9.jpg"], suggestions=1)
    header, row = read_csv(tmp_path / "a.csv")
    assert (header[2:4], row[:3]) == (["suggestions", "confidences"], ["red/9.jpg", "", "red"])
    assert library.import_tags(tmp_path / "a.csv").photos == 0


@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=80,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.sets(
        (st.text(max_size=8) | st.text("a;,\"'=-@| ", max_size=5)).map(tidy_tag).filter(bool),
        min_size=1,
        max_size=4,
    )
)
def test_any_tags_import_back_and_no_cell_can_run(library, tmp_path, tags):
    library.add_tags({"red/0.jpg": tags})
    library.export(tmp_path / "a.csv")
    forget_tags(library)
    library.import_tags(tmp_path / "a.csv")
    imported = judge.tags(library)
    forget_tags(library)
    assert imported == {"red/0.jpg": tags}
    assert could_run(tmp_path / "a.csv") == []


@any_bytes_in_names
def test_any_name_works_in_every_export(library, folder, tmp_path):
    for path, name in zip(sorted(folder.glob("*/*.jpg")), NAMES, strict=False):
        path.rename(folder / name)
    library.index()
    tags = {name: {f"tag {number}"} for number, name in enumerate(NAMES)}
    library.add_tags(tags)
    library.export(tmp_path / "a.csv")
    library.export(tmp_path / "a.json", "json")
    assert could_run(tmp_path / "a.csv") == []
    assert "caf\\xe9.jpg" in [
        each["path"] for each in json.loads((tmp_path / "a.json").read_bytes())
    ]
    forget_tags(library)
    assert library.import_tags(tmp_path / "a.csv").unknown == []
    assert judge.tags(library) == tags
    library.export(tmp_path / "copies", "copies")
    assert sorted(os.listdir(tmp_path / "copies")) == sorted(NAMES)
    assert library.write_sidecars().written == sorted(name + ".xmp" for name in NAMES)
    assert library.embed_keywords().written == sorted(NAMES)


@pytest.mark.parametrize(
    "text",
    [
        'path,tags\nred/0.jpg,Birds|Héron; sky\nred/1.jpg,"Paris, France"',
        '\ufeffPATH;Tags\r\nred/0.jpg;"Birds|Héron;sky"\r\n;\r\n\r\nred/1.jpg;Paris, France\r\n',
        "My photos, 2024\n\nKeywords\tFile name\n"
        "Birds|Héron;sky\tred/0.jpg\nParis, France\tred/1.jpg\n",
        "sep=,\rpath, tag,\rred\\0.jpg, sky ,\r./red/0.jpg, Birds | He\u0301ron\r"
        'red/1.jpg, "Paris, France" \r',
        ',n,path,tags\n,1,red/0.jpg,"sky\nBirds|Héron"\n,n,path,tags\n'
        ',2,red/1.jpg,"Paris, France"\n,3,red/2.jpg',
    ],
)
def test_a_table_is_read_as_people_save_it(library, tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    report = library.import_tags(tmp_path / "a.csv")
    assert (report.photos, report.unknown, judge.tags(library)) == (2, [], TAGS)


def test_unknown_paths_are_reported_and_the_rest_is_imported(library, folder, tmp_path):
    (tmp_path / "a.csv").write_text(f"path,tags\nno.jpg,a\n{folder}/red/0.jpg,a\n{'x' * 5000},a")
    assert library.import_tags(tmp_path / "a.csv").unknown == ["no.jpg", "x" * 5000]
    assert judge.tags(library) == {"red/0.jpg": {"a"}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"red/0.jpg,a", "no header row.*'path' and 'tags'"),
        (b"path,tags,Tags\nred/0.jpg,a,b", "two columns"),
        (b"path,tags\nred/0.jpg,a\nred/1.jpg,caf\xe9", "not UTF-8"),
        ("path,tags\nred/0.jpg,a".encode("utf-16"), "not UTF-8"),
        (b"path,tags\nred/0.jpg,a\nred/1.jpg,a,b", "line 3: more cells"),
        (b"path,tags,\nred/0.jpg,a,\nred/1.jpg,a,b", "line 3: more cells"),
        (b'path,tags\nred/0.jpg,"a\nred/1.jpg,b\n', "line 2: a quote is never closed"),
        (b'path,tags\nred/0.jpg,"a\nred/1.jpg,"b"\n', "line 2: a quote is never closed"),
        (b"path,tags\nred/0.jpg,a\nred/1.jpg," + b"x" * 200_000, "red/1.jpg.*limit is 1,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_that_cannot_be_trusted_changes_nothing(library, tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        library.import_tags(tmp_path / "a.csv")
    assert library.tags() == {}


def test_an_export_never_replaces_a_photo_and_names_a_bad_destination(library, folder, tmp_path):
    library.add_tags(TAGS)
    link(tmp_path / "link.csv", folder / "red/0.jpg")
    (folder / "red/1.jpg").rename(folder / "no ending")
    before = judge.digests(tmp_path)
    names = ["photos/red/0.jpg", "link.csv", "photos/no ending", "photos/red/0.xmp", "photos"]
    for name in [*names, "missing/a.csv", "photos/red/0.jpg/a.csv"]:
        for dry_run in False, True:
            with pytest.raises(FolderError, match=name):
                library.export(tmp_path / name, dry_run=dry_run)
    assert judge.digests(tmp_path) == before


def test_every_column_of_tags_is_read_but_not_a_colour_label(library, tmp_path):
    rows = 'SourceFile,Keywords,Subject,Label\nred/0.jpg,old,"new, old",Red\nred/1.jpg,,only,\n'
    (tmp_path / "exiftool.csv").write_text(rows)
    library.import_tags(tmp_path / "exiftool.csv")
    assert judge.tags(library) == {"red/0.jpg": {"old", "new"}, "red/1.jpg": {"only"}}
