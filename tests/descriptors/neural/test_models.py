"""The real models, on a few of the photos that scikit-image ships."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from desktop_cbir import Library
from desktop_cbir.media.samples import shipped_photos
from tests import pictures

SUBJECTS = {"chelsea": "a cat", "coffee": "a cup of coffee", "rocket": "a rocket on its pad"}


@pytest.fixture(scope="module")
def photos():
    return shipped_photos()


def fill(folder, photos, names):
    folder.mkdir()
    for name in names:
        photos[name].save(folder / f"{name}.jpg")
    return folder


def test_dinov2_knows_a_subject_without_its_colours(dinov2, photos, tmp_path):
    folder = fill(tmp_path / "photos", photos, [*SUBJECTS, "camera", "coins"])
    ImageOps.mirror(photos["chelsea"]).convert("L").save(folder / "grey.jpg")
    with Library.open(folder, descriptor="dinov2") as library:
        assert not library.index().problems
        assert library.search(like=["grey.jpg"]).results(2)[1].path == "chelsea.jpg"


@pytest.mark.parametrize("model", ["dinov2", "siglip", "siglip2"])
def test_a_subject_at_the_edge_of_a_panorama_is_seen(model, request, photos, tmp_path):
    request.getfixturevalue(model)
    folder = fill(tmp_path / "photos", photos, ["chelsea"])
    for name in "camera", "chelsea", "coffee", "rocket":
        wide = Image.new("RGB", (900, 300), "grey")
        wide.paste(ImageOps.fit(photos[name], (300, 300)))
        wide.save(folder / f"wide {name}.png")
    with Library.open(folder, descriptor=model) as library:
        library.index()
        first, second = library.search(like=["chelsea.jpg"]).results(3)[1:]
    assert first.path == "wide chelsea.png"
    assert first.score > second.score + 0.1


def test_siglip_finds_photos_by_words_and_words_for_photos(siglip, photos, tmp_path):
    with Library.open(fill(tmp_path / "photos", photos, SUBJECTS), descriptor="siglip") as library:
        assert not library.index().problems
        for name, words in SUBJECTS.items():
            assert library.search(text=words).results(1)[0].path == f"{name}.jpg"
        suggested = library.suggest(["chelsea.jpg"], top=1, vocabulary=["rocket", "cat"])
        assert suggested["chelsea.jpg"][0].tag == "cat"


def test_a_vector_is_the_same_alone_as_among_other_photos(dinov2, photos, tmp_path, monkeypatch):
    vectors = []
    for place, names in ("alone", ["coffee"]), ("among", ["brick", "coffee", "moon"]):
        monkeypatch.setenv("DESKTOP_CBIR_HOME", str(tmp_path / f"{place}-home"))
        with Library.open(fill(tmp_path / place, photos, names), descriptor="dinov2") as library:
            library.index()
            snapshot = library.snapshots.current()
            vectors.append(
                snapshot.channels[0].vectors.raw(snapshot.rows(library.names.require("coffee.jpg")))
            )
    assert vectors[0].any()
    np.testing.assert_array_equal(*vectors)


def test_case_and_punctuation_do_not_change_a_phrase(siglip):
    np.testing.assert_array_equal(*siglip.describe_phrases(["A cat!", "a cat"]))


@pytest.mark.parametrize("phrase", ["", "word " * 500, "猫"], ids=["empty", "long", "Chinese"])
def test_an_odd_phrase_has_a_vector(siglip, phrase):
    assert np.linalg.norm(siglip.describe_phrases([phrase])) == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("name", ["siglip", "siglip2"])
def test_the_first_suggestions_run_no_text_model(request, name, own, indexed, monkeypatch):
    request.getfixturevalue(name)
    pictures.save(own / "a.jpg")
    library = indexed(name)
    monkeypatch.setattr(library._encoder, "_call", None)
    assert len(library.suggest(top=3)["a.jpg"]) == 3


def test_a_phrase_has_one_vector_whatever_is_encoded_beside_it(siglip):
    alone, [_, among, _] = map(siglip.describe_phrases, [["heron"], ["word " * 60, "heron", ""]])
    np.testing.assert_array_equal(alone[0], among)
