import pytest

from desktop_cbir import CbirError
from desktop_cbir.tagging.vocabulary import (
    current_keywords,
    read_keyword_list,
    shipped_keywords,
    stem,
    unused,
)

LIGHTROOM = "[Nature]\n\tBirds\n\t\t{Aves}\n\t\tHéron\n\t\t\t{Ardea}\n\t\tOwl\n\tMoss\nSite 7\n"
TAGS = ["Nature|Birds|Héron", "Nature|Birds|Owl", "Nature|Moss", "Site 7"]


@pytest.fixture
def written(tmp_path):
    def write(text, encoding="utf-8"):
        (path := tmp_path / "keywords.txt").write_bytes(text.encode(encoding))
        return path

    return write


@pytest.mark.parametrize(
    "text",
    [
        LIGHTROOM,
        "\ufeff" + LIGHTROOM.replace("\n", "\r\n"),
        LIGHTROOM.replace("\n", " \t\n\n"),
        LIGHTROOM.replace("\t", "  "),
        LIGHTROOM.replace("é", "e\u0301"),
        "\n".join(TAGS + TAGS),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(written, text):
    assert read_keyword_list(written(text)) == TAGS


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        (LIGHTROOM, "cp1252", "UTF-8"),
        (LIGHTROOM, "utf-16", "UTF-8"),
        ("Owl\nMoss\n", "utf-16-le", "UTF-8"),
        ("\n [Heading]\n", "utf-8", "0 keywords"),
        ("Owl\nMoss\t12\n", "utf-8", "Line 2"),
        ("x" * 2000, "utf-8", "too long"),
    ],
)
def test_an_unusable_list_is_refused_with_its_cause(written, text, encoding, cause):
    with pytest.raises(CbirError, match=cause):
        read_keyword_list(written(text, encoding))


def test_a_loaded_list_stays_until_another_loads(library, written, tmp_path):
    assert library.use_keyword_list(written(LIGHTROOM)) == 4
    with pytest.raises(CbirError, match="Cannot read the keyword list"):
        library.use_keyword_list(tmp_path / "absent.txt")
    assert current_keywords(library._catalogue) == TAGS
    assert library.use_keyword_list(None) == len(shipped_keywords())
    assert current_keywords(library._catalogue) == shipped_keywords()


def test_the_shipped_words_are_a_hierarchy_without_repeats():
    words = shipped_keywords()
    assert len(words) > 950 and all("|" in word for word in words)
    assert len(set(map(stem, words))) == len(words)


def test_other_spellings_of_the_users_tags_are_left_out():
    listed = ["A|Dog", "A|Butterfly", "A|Horse", "A|Church", "A|T-shirt", "A|Bird", "A|Glass"]
    used = ["dogs", "Butterflies", "HORSES", "churches", "t shirt", "Birds|Heron", "gas"]
    assert unused(listed, used) == ["A|Glass"]
