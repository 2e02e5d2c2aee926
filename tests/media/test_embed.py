"""Embedding changes the keywords, and nothing else."""

import hashlib
import io

import pytest
from PIL import Image, PngImagePlugin

from desktop_cbir import InputError
from desktop_cbir.media import jpeg
from desktop_cbir.media.embed import with_keywords
from desktop_cbir.media.metadata import read_metadata
from tests import judge, pictures

VIDEO = b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 20


def embed(path, tags=("Birds|Héron",), removed=()):
    result = path.with_stem("result")
    result.write_bytes(with_keywords(str(path), tags, removed))
    return result


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.dng"])
def test_keywords_arrive_and_the_rest_stays(tmp_path, name):
    path = (pictures.save_raw if name == "a.dng" else pictures.save)(tmp_path / name)
    judge.write(path, "-Artist=Me", "-Orientation#=6", "-XMP:Rating=4", "-XMP:Subject=sky")
    result = embed(path)
    assert judge.keywords(result) == ({"sky", "Birds", "Héron"}, {"Birds|Héron"})
    before, after = map(judge.all_but_keywords, judge.fields(path, result))
    changed = {key.partition(":")[2] for key in before if before[key] != after.get(key)}
    assert changed <= {"XMPToolkit", "StripOffsets", "ExifByteOrder"}
    assert with_keywords(str(result), ["Birds|Héron"], []) is None
    if name != "a.dng":
        assert Image.open(result).tobytes() == Image.open(path).tobytes()
    if name == "a.png":  # Browsers find the orientation only in this chunk.
        assert b"eXIf" in result.read_bytes()


def test_a_removed_keyword_leaves_every_field_and_the_other_iptc_keeps_its_bytes(tmp_path):
    path = pictures.save(tmp_path / "a.jpg")
    written = ["-IPTC:Keywords=gone", "-IPTC:Keywords=kept", "-XPKeywords=gone;kept"]
    judge.write(path, *written, "-IPTC:TimeCreated=10:11:12+03:00", "-IPTCDigest=new")
    result = embed(path, ["kept"], ["gone"])
    [found] = judge.fields(result)
    for field in "IPTC:Keywords", "IFD0:XPKeywords", "XMP-dc:Subject":
        assert judge.values(found, field) == {"kept"}
    assert found["Photoshop:IPTCDigest"] == found["File:CurrentIPTCDigest"]
    assert b"101112+0300" in result.read_bytes()


def test_a_time_without_a_zone_is_not_given_one(tmp_path):
    iptc = b"\x1c\x02\x19\x00\x04gone\x1c\x02\x3c\x00\x06101112"
    body = b"Photoshop 3.0\0" + b"8BIM\x04\x04\0\0" + len(iptc).to_bytes(4) + iptc
    path = pictures.save(tmp_path / "a.jpg", extra=b"\xff\xed" + (len(body) + 2).to_bytes(2) + body)
    [found] = judge.fields(embed(path, ["new"], ["gone"]))
    assert found["IPTC:TimeCreated"] == "10:11:12"
    assert "IPTC:Keywords" not in found


def test_a_motion_photo_keeps_its_video(tmp_path):
    path = pictures.save(tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes() + VIDEO)
    assert embed(path).read_bytes().endswith(VIDEO)


def test_a_second_picture_such_as_a_gain_map_is_still_found(tmp_path):
    options = {"format": "MPO", "save_all": True, "append_images": [pictures.picture("blue")]}
    digests = set()
    for path in (original := pictures.save(tmp_path / "a.jpg", **options)), embed(original):
        with Image.open(path) as image:
            image.seek(1)
            digests.add(hashlib.sha256(image.tobytes()).digest())
    assert len(digests) == 1


def test_a_file_whose_maker_notes_point_to_its_end_is_refused(tmp_path):
    def with_pointer(position):
        exif, buffer = Image.Exif(), io.BytesIO()
        exif.endian = "<"
        exif.get_ifd(0x8769)[0x927C] = b"MAKER\0" + position.to_bytes(4, "little")
        pictures.picture().save(buffer, "JPEG", exif=exif)
        return buffer.getvalue()

    draft = with_pointer(0)
    main = with_pointer(len(draft) - draft.index(b"II*\0"))
    (tmp_path / "a.jpg").write_bytes(main + pictures.save(tmp_path / "preview.jpg").read_bytes())
    with pytest.raises(InputError, match="maker notes"):
        embed(tmp_path / "a.jpg")


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_a_file_that_would_lose_an_attachment_is_refused(tmp_path, name):
    path = pictures.save(tmp_path / name)
    path.write_bytes(path.read_bytes() + VIDEO)
    with pytest.raises(InputError, match="attached"):
        embed(path)


def test_a_proprietary_raw_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="never embedded"):
        embed(pictures.save_raw(tmp_path / "a.nef"))


def test_more_keywords_than_a_jpeg_holds_are_refused(tmp_path):
    with pytest.raises(InputError, match="do not fit"):
        embed(pictures.save(tmp_path / "a.jpg"), [f"{number:0900}" for number in range(80)])


def test_a_tiff_that_is_rewritten_in_place_comes_back_whole(tmp_path):
    path = pictures.save(tmp_path / "a.tif", size=(1200, 900))
    judge.write(path, "-XMP:Subject=" + "long" * 200)
    assert read_metadata(str(embed(path, ["a"], ["long" * 200]))).keywords.tags() == {"a"}


@pytest.mark.parametrize("xmp_comes_last", [False, True])
def test_the_index_of_further_pictures_stays_right(tmp_path, xmp_comes_last):
    options = {"format": "MPO", "save_all": True, "append_images": [pictures.picture("blue")]}
    path = pictures.save(tmp_path / "a.jpg", **options)
    if xmp_comes_last:
        old = embed(path, ["old"]).read_bytes()
        parts = list(jpeg.segments(old))
        xmp, mpf = (next(p for p in parts if p.startswith(k, 4)) for k in (jpeg.XMP, jpeg.MPF))
        path.write_bytes(jpeg.with_mpf_updated(old.replace(xmp + mpf, mpf + xmp), old))
    content = (result := embed(path)).read_bytes()
    with Image.open(result) as image:
        first, second = image.mpinfo[0xB002]
        image.seek(1)
        assert image.getpixel((0, 0))[2] > 150
    assert content[first["Size"] - 2 : first["Size"] + 2] == b"\xff\xd9\xff\xd8"
    assert first["Size"] + second["Size"] == len(content)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif", "online.jpg", "beside.jpg"])
def test_a_photo_with_content_credentials_is_refused(tmp_path, name):
    path, manifest = tmp_path / name, b"\0\0\0\x26jumb\0\0\0\x1ejumdc2pa" + bytes(18)
    if name == "a.jpg":
        body = b"JP\0\1\0\0\0\1" + manifest
        pictures.save(path, extra=b"\xff\xeb" + (len(body) + 2).to_bytes(2) + body)
    elif name == "a.png":
        (chunks := PngImagePlugin.PngInfo()).add(b"caBX", manifest)
        pictures.save(path, pnginfo=chunks)
    elif name == "a.webp":
        body = pictures.save(path).read_bytes()[8:] + b"C2PA" + len(manifest).to_bytes(4, "little")
        path.write_bytes(b"RIFF" + len(body + manifest).to_bytes(4, "little") + body + manifest)
    elif name == "a.tif":
        pictures.save(path, tiffinfo={0xCD41: manifest})
    elif name == "online.jpg":
        link = (
            '<dcterms:provenance xmlns:dcterms="http://purl.org/dc/terms/">a</dcterms:provenance>'
        )
        pictures.save(path, xmp=judge.sidecar(tmp_path / "packet", extra=link).read_bytes())
    else:
        pictures.save(path).with_suffix(".c2pa").write_bytes(manifest)
    with pytest.raises(InputError, match="Content Credentials"):
        embed(path)


def test_a_pngs_own_texts_are_kept_or_the_file_is_refused(tmp_path):
    (chunks := PngImagePlugin.PngInfo()).add_text("Author", "Me")
    assert (
        Image.open(embed(pictures.save(tmp_path / "a.png", pnginfo=chunks))).text["Author"] == "Me"
    )
    chunks.add_text("Description", "The quay")
    with pytest.raises(InputError, match="Embedding would"):
        embed(pictures.save(tmp_path / "b.png", pnginfo=chunks))


@pytest.mark.parametrize("order", ["<", ">"])
def test_new_exif_fields_move_nothing_that_maker_notes_may_point_to(tmp_path, order):
    exif = Image.Exif()
    exif.endian, exif[0x0110] = order, "Camera"
    exif.get_ifd(0x8769)[0x927C] = notes = b"MAKER\0 with offsets of its own"
    before = pictures.save(tmp_path / "a.jpg", exif=exif).read_bytes()
    fields = {"Exif.Image.Orientation": "6", "Exif.Photo.DateTimeOriginal": "1976:07:04 10:00:00"}
    fields |= {"Exif.GPSInfo.GPSLatitude": "38/1 45/1 0/1", "Exif.GPSInfo.GPSLatitudeRef": "N"}
    (tmp_path / "b.jpg").write_bytes(after := jpeg.with_exif_fields(before, fields))
    [found] = judge.fields(tmp_path / "b.jpg")
    assert after.index(notes) == before.index(notes)
    assert (found["IFD0:Model"], found["IFD0:Orientation"]) == ("Camera", 6)
    assert (found["ExifIFD:DateTimeOriginal"][:4], found["GPS:GPSLatitude"]) == ("1976", 38.75)
