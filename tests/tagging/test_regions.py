import shutil

import numpy as np
import pytest
from PIL import Image

from desktop_cbir import Cancelled, Library
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.descriptors.regions import KEY
from desktop_cbir.indexing.regions import compute_regions, lacks_regions
from desktop_cbir.tagging.regions import RegionTagger
from tests import pictures

COLOURS = ["blue", "green", "red"]


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    """One catalogue for the whole file, so that its regions are computed once."""
    root = tmp_path_factory.mktemp("regions")
    folder = pictures.fill(root / "photos")
    Image.new("RGB", (50, 50), "white").save(folder / "blank.png")
    Image.new("RGB", (1, 1), "red").save(folder / "tiny.png")
    (folder / "broken.jpg").write_bytes(b"not a picture")
    shutil.copy(folder / "red/0.jpg", folder / "copy.jpg")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DESKTOP_CBIR_HOME", str(root / "home"))
        with Library.open(folder, descriptor="classic") as library:
            library.index()
        whole, blue = Library.open(folder, "classic"), Library.open(folder / "blue", "classic")
    yield whole, blue
    whole.close()
    blue.close()


@pytest.fixture
def shelved(shelf):
    return shelf[0]


def tagger_of(library, evidence, *more, **options):
    pictures = library.snapshots.current().pictures
    return RegionTagger(library._catalogue, pictures, evidence, *more, **options)


def ids(shelved, colour, numbers=range(4, 12)):
    return shelved.names.require([f"{colour}/{number}.jpg" for number in numbers])


def having(photos):
    return Evidence(np.array(photos, np.int64), np.zeros(0, np.int64))


def taught(shelved, count=4, colours=COLOURS):
    return {colour: having(ids(shelved, colour, range(count))) for colour in colours}


def test_the_best_tag_is_the_photos_own(shelved):
    tagger = tagger_of(shelved, taught(shelved))
    assert tagger.tags == COLOURS
    for column, colour in enumerate(COLOURS):
        order, confidences = tagger.scores(ids(shelved, colour))
        assert (order.argmax(1) == column).all()
        assert (confidences.argmax(1) == column).all()
        assert ((confidences >= 0) & (confidences <= 1)).all()


def test_one_example_of_each_tag_does_twice_as_well_as_chance(shelved):
    tagger = tagger_of(shelved, taught(shelved, 1))
    first = [tagger.scores(ids(shelved, colour))[0].argmax(1) for colour in COLOURS]
    assert (np.transpose(first) == [0, 1, 2]).mean() > 2 / 3


def test_the_other_rule_starts_with_the_word_of_the_largest_region(shelved):
    tagger = tagger_of(shelved, taught(shelved, 1), largest_regions=True)
    photos = ids(shelved, "blue")
    first = [tagger.tags[word] for word in tagger.scores(photos)[0].argmax(1)]
    assert first == [tagger.explain(photo).words[0] for photo in photos]


def test_a_lone_tag_still_ranks_photos(shelved):
    tagger = tagger_of(shelved, taught(shelved, colours=["red"]))
    red, blue = (tagger.scores(ids(shelved, colour))[1] for colour in ("red", "blue"))
    assert blue.max() < min(red.min(), 0.5)


def test_a_tag_on_every_photo_is_likely_everywhere(shelved):
    everyone = shelved.browser.files()
    tagger = tagger_of(shelved, {"Mine": having(everyone)})
    assert tagger.scores(ids(shelved, "red"))[1].min() > 0.8


def test_tags_are_learned_from_other_folders(shelf):
    whole, blue = shelf
    order, _ = tagger_of(blue, taught(whole)).scores(ids(whole, "blue"))
    assert not order.argmax(1).any()


def test_a_tagged_copy_adds_nothing(shelved):
    evidence, photos = taught(shelved), ids(shelved, "red")
    once = tagger_of(shelved, evidence).scores(photos)[1]
    evidence["red"] = having([*evidence["red"].having, *shelved.names.require("copy.jpg")])
    np.testing.assert_allclose(tagger_of(shelved, evidence).scores(photos)[1], once)


def test_no_usable_tags_give_no_scores_but_still_regions(shelved):
    evidence = {"Gone": having([]), "Broken": having(shelved.names.require("broken.jpg"))}
    tagger, photos = tagger_of(shelved, evidence), ids(shelved, "red")
    assert tagger.tags == tagger_of(shelved, {}).tags == []
    assert tagger.scores(photos)[0].shape == (8, 0)
    assert set(tagger.explain(photos[0]).words) == {""}


def test_blank_tiny_and_broken_pictures_can_be_tagged_and_scored(shelved):
    odd = shelved.names.require(["blank.png", "tiny.png", "broken.jpg"])
    tagger = tagger_of(shelved, taught(shelved) | {"odd": having(odd)})
    order, confidences = tagger.scores(odd)
    assert np.isfinite(order).all()
    assert tagger.tags[order[0].argmax()] == "odd"
    assert not confidences[2].any()
    assert tagger.explain(odd[2]).words == []
    assert not lacks_regions(shelved._catalogue, odd)


def test_a_library_of_one_blank_picture_works(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "black.png")
    with Library.open(tmp_path, descriptor="classic") as library:
        library.index()
    shelved = Library.open(tmp_path, "classic")
    photo = shelved.names.require("black.png")
    scores = tagger_of(shelved, {"Night": having(photo)}).scores(photo)
    shelved.close()
    assert np.isfinite(scores).all()


def test_each_region_is_explained_by_a_tag(shelved):
    found = tagger_of(shelved, taught(shelved)).explain(ids(shelved, "green")[0])
    assert found.labels.ndim == 2
    assert found.words == ["green"] * (found.labels.max() + 1)


def test_cancelled_work_is_kept_and_only_the_rest_is_done(library):
    photos, seen = ids(library, "red"), []
    with pytest.raises(Cancelled):
        compute_regions(library._catalogue, photos, Task(seen.append, lambda: seen[-1].done == 3))
    assert lacks_regions(library._catalogue, photos)
    compute_regions(library._catalogue, photos, Task(seen.append))
    assert (seen[-1].done, seen[-1].total) == (5, 5)
    assert not lacks_regions(library._catalogue, photos)
    assert len(library._catalogue.cache.keys(KEY)) == 8


def test_training_can_be_interrupted(shelved):
    seen = []
    task = Task(seen.append, lambda: bool(seen) and seen[-1].stage == "Mining regions")
    with pytest.raises(Cancelled):
        tagger_of(shelved, taught(shelved), task)
