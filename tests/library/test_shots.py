"""Which files are one shot."""

from tests import clips, pictures

NOON = "2016:02:10 12:00:00"


def test_files_of_one_name_stack_unless_their_dates_disagree(own, indexed):
    shots = [
        ["a.JPG", "a.DNG"],
        ["b.dng.jpg", "b.dng"],
        ["IMG_E0001.JPG", "IMG_0001.JPG"],
        ["JPG/c.jpg", "RAW/c.dng"],
        ["PXL_1.RAW-01.MP.COVER.jpg", "PXL_1.RAW-02.ORIGINAL.dng"],
    ]
    for seed, name in enumerate(name for shot in shots for name in shot):
        save = pictures.save_raw if name.lower().endswith("dng") else pictures.save_with
        save(own / name, seed=seed, taken=NOON)
    for seed, later in (20, "2022:08:30 18:00:00"), (21, "2016:02:10 13:00:00"):
        pictures.save_with(own / f"{seed}.jpg", seed, NOON)
        pictures.save_raw(own / f"{seed}.dng", seed=seed, taken=later)
    pictures.save(own / "undated.jpg", seed=30), pictures.save(own / "undated.png", seed=31)
    library = indexed(stacked=True)
    assert library.stacks() == sorted(shots)
    assert library.add_tags({"20.jpg": ["x"]}) == 1 and library.add_tags({"a.JPG": ["x"]}) == 2


def test_a_live_photos_clip_stacks_with_its_still_but_a_film_of_that_name_does_not(own, indexed):
    for seed, (seconds, utc) in enumerate(
        [(2, "2016-02-10T07:00:01Z"), (9, "2016-02-10T12:00:00Z"), (2, "2019-02-10T12:00:00Z")]
    ):
        pictures.save_with(own / f"{seed}.jpg", seed, NOON)
        shots = [(pictures.picture(seed=seed), seconds)]
        clips.save(own / f"{seed}.MOV", shots, tags={"creation_time": utc})
    library = indexed(videos=True, stacked=True)
    assert library.stacks() == [["0.jpg", "0.MOV"]] and library.duplicates() == []
    assert "0.MOV" not in [photo.path for photo in library.photos()]
