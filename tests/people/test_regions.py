"""Named faces in and out of files, with ExifTool as the other program."""

import pytest
from PIL import Image, ImageOps

from tests import judge
from tests.people.helpers import WITH_ANA, face, likely, names, photo
from tests.tiny_faces import ANA, EVE, TOM, scene

# How to store an upright picture so that each Exif orientation shows it upright again.
T = Image.Transpose
STORED = {2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM, 5: T.TRANSPOSE}
STORED |= {6: T.ROTATE_90, 7: T.TRANSVERSE, 8: T.ROTATE_270}


def area(name, x, y=0.35, kind="Face", size=(0.2, 0.3)):
    return (
        f"{{Name={name},Type={kind},Area={{X={x},Y={y},W={size[0]},H={size[1]},Unit=normalized}}}}"
    )


def write_regions(path, *areas, size=(320, 240)):
    applied = f"AppliedToDimensions={{W={size[0]},H={size[1]},Unit=pixel}}"
    judge.write(path, f"-XMP-mwg-rs:RegionInfo={{{applied},RegionList=[{','.join(areas)}]}}")


def regions(path):
    """Return the middle of each region by name."""
    [found] = judge.fields(path)
    columns = (found.get(f"XMP-mwg-rs:Region{key}", []) for key in ("Name", "AreaX", "AreaY"))
    rows = zip(*(each if isinstance(each, list) else [each] for each in columns), strict=True)
    return {name: pytest.approx((x, y), abs=0.015) for name, x, y in rows}


def middle_of_red(image):
    left, top, right, bottom = image.split()[0].point(lambda v: 255 * (v > 200)).getbbox()
    return (left + right) / 2 / image.width, (top + bottom) / 2 / image.height


@pytest.mark.parametrize("file", ["both 0.jpg", "both 0.jpg.xmp"])
def test_a_region_names_its_face_and_teaches(family, own, file):
    write_regions(own / file, area("Ana", 0.15), area("Far", 7), area("Rex", 0.45, kind="Pet"))
    family.index()
    assert names(family, "both 0.jpg") == ["Ana", None] and photo(family, "both 0.jpg").tags == []
    assert likely(family, "People|Ana") == WITH_ANA - {"both 0.jpg"}
    assert {match.path for match in family.search(text="Ana").matches()} == WITH_ANA
    assert family.stale_sidecars() == []


def test_microsofts_regions_name_faces_too(family, own):
    region = "{Regions=[{PersonDisplayName=Tom,Rectangle=0.35|, 0.2|, 0.2|, 0.3}]}"
    judge.write(own / "both 0.jpg", f"-XMP-MP:RegionInfoMP={region}")
    family.index()
    assert names(family, "both 0.jpg") == [None, "Tom"]


def test_regions_lie_on_the_stored_picture_whichever_way_it_is_turned(family, own):
    for orientation, turn in STORED.items():
        stored, exif = scene(ANA, TOM, seed=orientation).transpose(turn), Image.Exif()
        exif[0x112] = orientation
        stored.save(own / f"turned {orientation}.jpg", exif=exif, quality=95, subsampling=0)
    family.index()
    paths = [f"turned {orientation}.jpg" for orientation in STORED]
    family.name_faces([face(family, path, 0) for path in paths], "Ana")
    family.write_sidecars()
    for path in paths:
        assert regions(own / f"{path}.xmp") == {"Ana": middle_of_red(Image.open(own / path))}
    family.name_faces([face(family, path, 0) for path in paths], None)
    for path in paths:  # The same sidecar, under a name that only it gives.
        (file := own / f"{path}.xmp").write_text(file.read_text().replace("Ana", "Anna"))
    family.index()
    assert [names(family, path) for path in paths] == [["Anna", None]] * len(paths)


def test_a_turn_that_only_the_sidecar_gives_is_followed(family, own):
    (stored := scene(ANA, TOM, seed=40).transpose(T.ROTATE_90)).save(own / "side.jpg", quality=95)
    judge.write(own / "side.jpg.xmp", "-XMP-tiff:Orientation#=6")
    family.index()
    family.name_faces(face(family, "side.jpg", 0), "Ana")
    family.write_sidecars()
    assert regions(own / "side.jpg.xmp") == {"Ana": middle_of_red(stored)}


def test_a_name_goes_out_beside_the_regions_that_are_there(family, own):
    write_regions(file := own / "both 0.jpg.xmp", area("Tom", 0.45), area("Rex", 0.8, kind="Pet"))
    family.index()
    family.name_faces(face(family, "both 0.jpg", 0), "Ana <&> Ü")
    assert family.stale_sidecars() == ["both 0.jpg"]
    assert family.write_sidecars().written == [file.name]
    assert regions(file) == {"Tom": (0.45, 0.35), "Rex": (0.8, 0.35), "Ana <&> Ü": (0.15, 0.35)}
    for _ in "before", "after a scan":
        assert family.stale_sidecars() == family.write_sidecars().written == []
        family.index()
    family.undo()
    family.write_sidecars()
    family.index()
    assert regions(file).keys() == {"Tom", "Rex"} and names(family, "both 0.jpg") == [None, "Tom"]


def test_a_new_sidecar_hides_nobody_whom_the_file_names(family, own):
    write_regions(own / "both 2.jpg", area("Tom", 0.15))
    judge.write(own / "both 2.jpg", "-XMP-iptcExt:PersonInImage=Gran")
    family.index()
    family.name_faces(face(family, "both 2.jpg", 2), "Ana")
    family.write_sidecars()
    family.index()
    assert sorted(photo(family, "both 2.jpg").people) == ["Ana", "Gran", "Tom"]
    assert names(family, "both 2.jpg") == ["Tom", None, "Ana"]


def test_a_suggested_face_does_not_go_out(family, own):
    family.add_tags(dict.fromkeys(WITH_ANA, "People|Ana"))
    family.settle_review("People|Ana", right=["both 1.jpg"])
    family.write_sidecars()
    assert regions(own / "both 0.jpg.xmp") == {}
    assert regions(own / "both 1.jpg.xmp") == {"Ana": (0.45, 0.35)}


def test_a_wrong_region_is_corrected_here_and_then_in_its_file(family, own):
    write_regions(file := own / "both 0.jpg.xmp", area("Eve", 0.15), area("Thomas", 0.45))
    family.index()
    family.name_faces(face(family, "both 0.jpg", 0), None)
    family.rename_tag("People|Thomas", "People|Tom")
    for _ in "before", "after the export":
        assert family.people() == {"Tom": 1} and names(family, "both 0.jpg") == [None, "Tom"]
        family.write_sidecars()
        family.index()
    assert regions(file) == {"Tom": (0.45, 0.35)}


def test_removing_a_keyword_leaves_another_programs_region_alone(family, own):
    write_regions(file := own / "both 0.jpg.xmp", area("Ana", 0.15))
    judge.write(file, "-HierarchicalSubject=People|Ana")
    family.index()
    family.delete_tag("People")
    family.write_sidecars()
    assert regions(file) == {"Ana": (0.15, 0.35)} and family.people() == {"Ana": 1}


@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.parametrize("edit", ["crop", "mirror"])
def test_an_old_region_never_names_the_face_that_an_edit_moves_under_it(family, own, edit, renamed):
    scene(EVE, TOM, EVE, seed=41).save(path := own / "edited.jpg", quality=95)
    write_regions(own / "edited.jpg.xmp", area("Eve", 0.15))
    family.index()
    image = scene(EVE, TOM, ANA, seed=41)
    image = (
        image.crop((96, 0, 320, 240))
        if edit == "crop"
        else ImageOps.mirror(image.crop((0, 0, 288, 240))).resize((320, 240))
    )
    image.save(path, quality=95)
    if renamed:
        for end in "", ".xmp":
            (own / f"edited.jpg{end}").rename(own / f"final.jpg{end}")
    family.index()
    assert set(names(family, "final.jpg" if renamed else "edited.jpg")) == {None}


def test_copies_and_embedding_carry_the_names_and_share_does_not(family, own, tmp_path):
    write_regions(own / "both 0.jpg", area("Eve", 0.15), area("Tom", 0.45))
    family.index()
    family.name_faces(face(family, "both 0.jpg", 0), "Ana")
    expected = {"Tom": (0.45, 0.35), "Ana": (0.15, 0.35)}
    family.export(tmp_path / "copies", "copies", ["both 0.jpg"])
    assert regions(tmp_path / "copies" / "both 0.jpg") == expected
    assert family.embed_keywords().written == ["both 0.jpg"] and family.stale_sidecars() == []
    assert regions(own / "both 0.jpg") == expected and family.embed_keywords().written == []
    family.index()
    assert names(family, "both 0.jpg") == ["Ana", "Tom"]
    family.export(tmp_path / "shared", "share", ["both 0.jpg"])
    [shared] = (tmp_path / "shared").iterdir()
    assert b"Tom" not in shared.read_bytes()


def test_an_export_does_not_revive_a_region_that_an_edit_has_outdated(family, own):
    write_regions(own / "both 2.jpg.xmp", area("Tom", 0.15))
    family.index()
    scene(ANA, EVE, TOM, seed=5).save(own / "both 2.jpg", quality=95)
    family.accept_sidecars(["both 2.jpg"])
    family.index()
    family.name_faces(face(family, "both 2.jpg", 1), "Eve")
    family.write_sidecars()
    family.index()
    assert names(family, "both 2.jpg") == [None, "Eve", None]


def test_an_edited_copy_with_the_old_regions_names_no_face(family, own):
    family.name_faces(face(family, "both 0.jpg", 0), "Ana")
    family.embed_keywords()
    xmp = Image.open(own / "both 0.jpg").info["xmp"]
    scene(TOM, ANA, seed=3).save(own / "swapped.jpg", xmp=xmp)
    scene(ANA, TOM, seed=3).crop((90, 20, 320, 192)).save(own / "crop.jpg", xmp=xmp)
    family.index()
    assert {*names(family, "swapped.jpg"), *names(family, "crop.jpg")} == {None}


@pytest.mark.parametrize("file", ["both 0.jpg", "both 0.jpg.xmp"])
@pytest.mark.parametrize("change", ["Oops", None, "rename"])
def test_an_undo_after_an_export_brings_another_programs_name_back(family, own, file, change):
    write_regions(own / file, area("Ana", 0.15))
    family.index()
    if change == "rename":
        family.rename_tag("People|Ana", "People|Anna")
    else:
        family.name_faces(face(family, "both 0.jpg", 0), change)
    for step in family.undo, family.index:
        family.write_sidecars()
        family.index()
        assert family.stale_sidecars() == []
        step()
    assert names(family, "both 0.jpg") == ["Ana", None] and family.people() == {"Ana": 1}
    assert regions(own / file) == {"Ana": (0.15, 0.35)}


def test_naming_a_face_touches_no_other_region(family, own):
    write_regions(file := own / "both 2.jpg.xmp", area("John", 0.15), area("John", 0.45))
    judge.write(file, "-HierarchicalSubject=People|John")
    family.index()
    family.name_faces(face(family, "tom 0.jpg", 0), "John")
    family.remove_tags({"both 2.jpg": ["People|John"]})
    family.name_faces(face(family, "both 2.jpg", 2), "Ana")
    family.write_sidecars()
    assert judge.fields(file)[0]["XMP-mwg-rs:RegionName"] == ["John", "John", "Ana"]


def test_a_name_that_reaches_the_file_later_is_seen_beside_our_sidecar(family, own):
    family.name_faces(face(family, "both 0.jpg", 0), "Ana")
    family.write_sidecars()
    write_regions(own / "both 0.jpg", area("Ana", 0.15), area("Tom", 0.45))
    family.index()
    assert names(family, "both 0.jpg") == ["Ana", "Tom"] and len(family.people()) == 2


def test_a_correction_in_another_program_stands(family, own):
    family.name_faces(face(family, "both 0.jpg", 1), "Ana")
    family.write_sidecars()
    write_regions(own / "both 0.jpg.xmp", area("Ana", 0.15), area("Tom", 0.45))
    family.index()
    assert names(family, "both 0.jpg") == ["Ana", "Tom"] and family.stale_sidecars() == []


def test_a_region_that_was_taken_back_leaves_the_sidecar_though_its_keyword_stays(family, own):
    write_regions(file := own / "both 0.jpg.xmp", area("Old", 0.8), size=(4000, 2000))
    family.index()
    family.add_tags({"both 0.jpg": ["People|Ana"]})
    family.name_faces(face(family, "both 0.jpg", 1), "Ana")
    family.write_sidecars()
    family.index()
    assert family.stale_sidecars() == [] and family.backup() and family.undo()
    assert names(family, "both 0.jpg") == [None, None]
    family.write_sidecars()
    assert regions(file).keys() == {"Old"} and photo(family, "both 0.jpg").tags == ["People|Ana"]
