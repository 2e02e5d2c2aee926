import shutil

import numpy as np
import pytest
from PIL import Image

from desktop_cbir import Library
from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue.labels import Evidence
from desktop_cbir.descriptors.regions import KEY
from desktop_cbir.errors import Cancelled
from desktop_cbir.tagging.regions import RegionTagger, compute_regions, lacks_regions
from desktop_cbir.workspace import Workspace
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
        whole, blue = Workspace(folder, "classic"), Workspace(folder / "blue", "classic")
    yield whole, blue
    whole.close()
    blue.close()


@pytest.fixture
def workspace(shelf):
    return shelf[0]


@pytest.fixture
def fresh(library, folder):
    workspace = Workspace(folder, "classic")
    yield workspace
    workspace.close()


def ids(workspace, colour, numbers=range(4, 12)):
    return workspace.require([f"{colour}/{number}.jpg" for number in numbers])


def having(photos):
    return Evidence(np.array(photos, np.int64), np.zeros(0, np.int64))


def taught(workspace, count=4, colours=COLOURS):
    return {colour: having(ids(workspace, colour, range(count))) for colour in colours}


def test_the_best_tag_is_the_photos_own(workspace):
    tagger = RegionTagger(workspace, taught(workspace))
    assert tagger.tags == COLOURS
    for column, colour in enumerate(COLOURS):
        order, confidences = tagger.scores(ids(workspace, colour))
        assert (order.argmax(1) == column).all()
        assert (confidences.argmax(1) == column).all()
        assert ((confidences >= 0) & (confidences <= 1)).all()


def test_one_example_of_each_tag_does_twice_as_well_as_chance(workspace):
    tagger = RegionTagger(workspace, taught(workspace, 1))
    first = [tagger.scores(ids(workspace, colour))[0].argmax(1) for colour in COLOURS]
    assert (np.transpose(first) == [0, 1, 2]).mean() > 2 / 3


def test_the_other_rule_starts_with_the_word_of_the_largest_region(workspace):
    tagger = RegionTagger(workspace, taught(workspace, 1), largest_regions=True)
    photos = ids(workspace, "blue")
    first = [tagger.tags[word] for word in tagger.scores(photos)[0].argmax(1)]
    assert first == [tagger.explain(photo).words[0] for photo in photos]


def test_a_lone_tag_still_ranks_photos(workspace):
    tagger = RegionTagger(workspace, taught(workspace, colours=["red"]))
    red, blue = (tagger.scores(ids(workspace, colour))[1] for colour in ("red", "blue"))
    assert blue.max() < min(red.min(), 0.5)


def test_a_tag_on_every_photo_is_likely_everywhere(workspace):
    everyone = workspace.catalogue.photos.ids(workspace.root)
    tagger = RegionTagger(workspace, {"Mine": having(everyone)})
    assert tagger.scores(ids(workspace, "red"))[1].min() > 0.8


def test_tags_are_learned_from_other_folders(shelf):
    whole, blue = shelf
    order, _ = RegionTagger(blue, taught(whole)).scores(ids(whole, "blue"))
    assert not order.argmax(1).any()


def test_a_tagged_copy_adds_nothing(workspace):
    evidence, photos = taught(workspace), ids(workspace, "red")
    once = RegionTagger(workspace, evidence).scores(photos)[1]
    evidence["red"] = having([*evidence["red"].having, *workspace.require("copy.jpg")])
    np.testing.assert_allclose(RegionTagger(workspace, evidence).scores(photos)[1], once)


def test_no_usable_tags_give_no_scores_but_still_regions(workspace):
    evidence = {"Gone": having([]), "Broken": having(workspace.require("broken.jpg"))}
    tagger, photos = RegionTagger(workspace, evidence), ids(workspace, "red")
    assert tagger.tags == RegionTagger(workspace, {}).tags == []
    assert tagger.scores(photos)[0].shape == (8, 0)
    assert set(tagger.explain(photos[0]).words) == {""}


def test_blank_tiny_and_broken_pictures_can_be_tagged_and_scored(workspace):
    odd = workspace.require(["blank.png", "tiny.png", "broken.jpg"])
    tagger = RegionTagger(workspace, taught(workspace) | {"odd": having(odd)})
    order, confidences = tagger.scores(odd)
    assert np.isfinite(order).all()
    assert tagger.tags[order[0].argmax()] == "odd"
    assert not confidences[2].any()
    assert tagger.explain(odd[2]).words == []
    assert not lacks_regions(workspace, odd)


def test_a_library_of_one_blank_picture_works(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "black.png")
    with Library.open(tmp_path, descriptor="classic") as library:
        library.index()
    workspace = Workspace(tmp_path, "classic")
    photo = workspace.require("black.png")
    scores = RegionTagger(workspace, {"Night": having(photo)}).scores(photo)
    workspace.close()
    assert np.isfinite(scores).all()


def test_each_region_is_explained_by_a_tag(workspace):
    found = RegionTagger(workspace, taught(workspace)).explain(ids(workspace, "green")[0])
    assert found.labels.ndim == 2
    assert found.words == ["green"] * (found.labels.max() + 1)


def test_cancelled_work_is_kept_and_only_the_rest_is_done(fresh):
    photos, seen = ids(fresh, "red"), []
    with pytest.raises(Cancelled):
        compute_regions(fresh, photos, Task(seen.append, lambda: seen[-1].done == 3))
    assert lacks_regions(fresh, photos)
    compute_regions(fresh, photos, Task(seen.append))
    assert (seen[-1].done, seen[-1].total) == (5, 5)
    assert not lacks_regions(fresh, photos)
    assert len(fresh.catalogue.cache.keys(KEY)) == 8


def test_training_can_be_interrupted(workspace):
    seen = []
    task = Task(seen.append, lambda: bool(seen) and seen[-1].stage == "Mining regions")
    with pytest.raises(Cancelled):
        RegionTagger(workspace, taught(workspace), task)
