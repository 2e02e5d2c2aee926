"""Models that work beside the descriptor, each with channels of its own."""

import json
import shutil

import numpy as np
import pytest

from desktop_cbir import Box, Cancelled, Crop, FolderError, InputError, Library
from desktop_cbir.base import locations
from desktop_cbir.cli import run
from tests import clips, tiny_model

pytestmark = pytest.mark.usefixtures("no_workers")


def first(search, count):
    return {match.path.split()[0] for match in search.results(count)}


def vector_bytes(home):
    return sum(path.stat().st_size for path in home.glob("cache/tiny-*.vectors"))


@pytest.fixture
def joined(tiny_files, own, indexed):
    """The dotted pictures, with `classic` for a descriptor and the tiny model beside it."""
    tiny_model.fill(own)
    library = indexed()
    library.add_model("tiny", model_from=tiny_files)
    library.index()
    return library


def test_an_added_model_is_remembered_and_adding_it_twice_does_nothing(joined, own):
    joined.add_model("tiny")
    assert joined.index().read == 0
    with Library.open(own) as again:
        assert (again.descriptor, again.models()) == ("classic", ["tiny"])
    moved = own.rename(own.with_name("renamed"))
    with Library.open(moved) as renamed:
        assert (renamed.index().read, renamed.models()) == (0, ["tiny"])


def test_a_model_joins_the_search_once_it_has_seen_the_folder(tiny_files, own, indexed):
    tiny_model.fill(own)
    search = (library := indexed()).search(like="red 0.png")
    alone = search.results(None)
    library.add_model("tiny", model_from=tiny_files)
    assert search.results(None) == alone
    library.index()
    assert search.results(None) != alone
    library.remove_model("tiny")
    assert search.results(None) == alone


def test_the_model_that_reads_words_runs_first_and_another_needs_no_file(
    tiny_files, dinov2, own, indexed
):
    library, stages = indexed(), []
    library.add_model("dinov2")
    library.add_model("tiny", model_from=tiny_files)
    tiny_model.fill(own, 3)

    def unplug(progress):
        stages.append(progress.stage)
        if progress.stage == "Indexing with dinov2" and own.exists():
            own.rename(own.with_name("away"))

    assert library.index(unplug).read == 3
    assert [stage for stage in dict.fromkeys(stages) if stage.startswith("Indexing")] == [
        "Indexing with tiny",
        "Indexing with dinov2",
    ]
    assert library.descriptors.coverage(dinov2).described == 3


def test_a_model_keeps_its_build_and_its_vectors_until_it_is_rebuilt(joined, tiny_files, home, own):
    joined.add_tags({"red 0.png": ["kept"]})
    manifest = next(locations.models_folder().glob("tiny-*/manifest.json"))
    manifest.write_text(manifest.read_text().replace("float32", "older"))
    assert joined.index().read == 48
    joined.add_model("tiny", model_from=tiny_files)
    assert joined.index().read == 0
    assert run(["models", str(own), "--rebuild", "tiny", "--model-from", str(tiny_files)]) == 0
    assert vector_bytes(home) == 0
    assert (joined.index().read, joined.tags()) == (48, {"kept": 1})
    with pytest.raises(InputError, match="no build"):
        joined.rebuild_model("classic")


def test_photos_that_other_workers_decode_for_a_model_get_the_same_vectors(joined, monkeypatch):
    def vectors():
        channels = joined.snapshots.current().channels
        return [each.vectors.raw(np.arange(len(each.vectors.slots))).tolist() for each in channels]

    before = vectors()
    monkeypatch.setattr("desktop_cbir.indexing.runner.cores", lambda: 1000)
    joined.clear_cache()
    assert joined.index().read == 48 and vectors() == before


def test_a_plain_join_gives_the_whole_pictures_of_each_model_an_equal_share(joined):
    shares = joined.search(like="red 0.png")._current().learned.features.shares
    assert shares[0] == shares[1] > shares[2] and sum(shares) == pytest.approx(1)


def test_an_added_model_brings_its_words_and_learns_from_boxes(joined):
    assert first(joined.search(text="red"), 8) == {"red"}
    assert first(joined.search(like=Crop("blue 1.png", Box(0.25, 0, 0.5, 0.25))), 4) == {"blue"}


def test_a_photo_that_an_added_model_has_not_seen_is_still_found(joined, own, home):
    [photo] = joined.browser.rows(joined.names.require("red 6.png")).values()
    others = set(joined.snapshots.current().pictures) - {photo.picture}
    joined._catalogue.cache.drop_model(joined.descriptors.in_use()[1].name, np.array([*others]))
    shutil.copyfile(own / "red 6.png", outside := home / "outside.png")
    search = joined.search(like=outside)
    search.mark("red 0.png", "plain 2.png")
    assert "red 6.png" in [match.path for match in search.results(12)]
    search.mark("red 6.png")
    assert (len(search.results(None)), search.coverage()) == (48, 47 / 48)


def test_words_search_only_what_their_added_model_has_seen_and_say_so(tiny_files, own, indexed):
    tiny_model.fill(own)
    (library := indexed()).add_model("tiny", model_from=tiny_files)
    search = library.search(text="red")
    assert (search.coverage(), search.matches()) == (0, [])
    done = []
    library.index(lambda at: done.append(at.done * ("tiny" in at.stage)), lambda: 12 in done)
    assert search.coverage() == 12 / 48
    by_example = library.search(like="red 0.png")
    assert len(by_example.results(None)) == 48
    assert by_example.notes() == ["The tiny model has seen 12 of 48 photos."]


def test_a_search_mends_an_added_models_lost_vectors_even_after_a_cancel(joined, home):
    before = joined.search(like="red 0.png").results(None)
    joined._let_go_of_vectors()
    for path in home.glob("cache/tiny-*.vectors"):
        path.unlink()
    with pytest.raises(Cancelled):
        joined.suggest(cancel=lambda: True)
    assert joined.search(like="red 0.png").results(None) == before


def test_the_tagger_and_its_review_see_through_an_added_model(dots, indexed):
    library = indexed("classic")
    library.add_tags({path: ["zq"] for path in ("red 0.png", "red 6.png", "red 12.png")})
    alone = [(c.path, c.confidence) for c in library.review("zq")]
    library.add_model("tiny")
    library.index()
    assert [(c.path, c.confidence) for c in library.review("zq")] != alone
    library.remove_model("tiny")
    assert [(c.path, c.confidence) for c in library.review("zq")] == alone


def test_removing_a_model_deletes_its_vectors_and_no_tag_or_mark(joined, home):
    search = joined.search(like="red 0.png")
    search.mark([Crop("red 6.png", Box(0.5, 0.25, 0.75, 0.5))], "blue 1.png")
    search.save("reds")
    joined.add_tags({"red 0.png": ["Red"]})
    assert vector_bytes(home)
    joined.remove_model("tiny")
    assert (joined.models(), vector_bytes(home), joined.tags()) == ([], 0, {"Red": 1})
    assert joined.open_search("reds").marks() == search.marks() != []
    assert joined.index().read == 0


def test_a_saved_search_by_words_opens_with_its_marks_once_their_model_is_gone(joined):
    search = joined.search(text="red")
    search.mark("red 0.png", "blue 1.png")
    search.save("reds")
    marks = search.marks()
    joined.remove_model("tiny")
    again = joined.open_search("reds")
    assert again.marks() == marks and again.results(1)[0].path == "red 0.png"


def test_removing_a_model_keeps_what_another_folder_needs(joined, own):
    (own / "inner").mkdir()
    tiny_model.dotted(own / "inner/red.png", "red", 3, 99)
    joined.index()
    with Library.open(own / "inner", "tiny") as inner:
        joined.remove_model("tiny")
        assert inner.index().read == 0 and first(inner.search(text="red"), 1) == {"red.png"}


def test_bad_requests_get_one_line_and_change_nothing(library, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    for attempt, error, cause in [
        (lambda: library.add_model("clip"), InputError, "Unknown model"),
        (lambda: library.remove_model("clip"), InputError, "Unknown model"),
        (lambda: library.remove_model("dinov2"), InputError, "was not added"),
        (lambda: library.add_model("dinov2", model_from=empty), FolderError, "model.safetensors"),
    ]:
        with pytest.raises(error, match=cause) as refusal:
            attempt()
        assert "\n" not in str(refusal.value)
    assert library.models() == []


def test_the_command_adds_lists_and_removes(library, tiny_files, capsys):
    def models(*arguments):
        status = run(["models", str(library.names.folder), *map(str, arguments)])
        return status, *capsys.readouterr()

    assert models()[:2] == (0, "")
    assert models("--add", "tiny", "--model-from", tiny_files) == (0, "tiny\n", "")
    assert json.loads(models("--json")[1]) == {"name": "tiny"}
    assert models("--remove", "tiny") == (0, "", "")
    for wrong in ["--remove", "tiny"], ["--add", "clip"], ["--model-from", tiny_files]:
        status, out, err = models(*wrong)
        assert status and not out and err.count("\n") == 1


def test_dinov2_works_beside_siglip2(dinov2, scenes):
    before = scenes.search(text="cat")
    before.mark("cat 0.jpg", "cup 0.jpg")
    alone = before.results(None)
    scenes.add_model("dinov2")
    scenes.index()
    assert before.results(None) != alone
    assert first(before, 4) == {"cat"} and all(match.box for match in before.results(4))


def test_a_video_is_a_bag_of_its_frames_in_every_channel(tiny_files, own, indexed):
    tiny_model.fill(own)
    shots = [(tiny_model.dotted(None, c, 5, n), 4) for n, c in enumerate([None, "yellow", None])]
    clips.save(own / "film.mp4", shots, (96, 96))
    library = indexed(videos=True)
    library.use_descriptor("tiny", model_from=tiny_files)
    library.index()
    [found] = (search := library.search(text="yellow")).results(1)
    assert found.path == "film.mp4" and 4 <= found.seconds < 8
    assert found.box.left < 0.375 < found.box.right and found.box.top < 0.375 < found.box.bottom
    search.mark("film.mp4", "plain 2.png")
    search.refine(text="grey")
    assert search.results(1)[0].seconds == found.seconds
