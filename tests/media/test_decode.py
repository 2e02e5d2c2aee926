"""Every ordinary photo looks right."""

import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

from desktop_cbir import InputError
from desktop_cbir.media.decode import decode
from tests import pictures

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL")  # About the damaged files.


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other.resize(one.size), float)).mean()


def centre(path):
    image = decode(str(path)).image
    return image.getpixel((image.width // 2, image.height // 2))


def corner_marked(size=(96, 64)):
    image = Image.new("RGB", size, "black")
    image.paste("white", (0, 0, size[0] // 2, size[1] // 2))
    return image


def exif_turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def as_displayed(image, orientation):
    image.info["exif"] = exif_turned(orientation).tobytes()
    return ImageOps.exif_transpose(image)


@pytest.mark.parametrize(
    "kind", ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF", "JXL"]
)
@pytest.mark.parametrize("name", ["a.jpg", "a.HEIC", "a.nef"])
def test_the_decoder_is_chosen_by_content(tmp_path, kind, name):
    picture = decode(str(pictures.save(tmp_path / name, format=kind)))
    assert (picture.width, picture.height, picture.problem) == (96, 72, None)
    assert difference(picture.image, pictures.picture()) < 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_turned_upright_once(tmp_path, kind, orientation):
    corner_marked().save(tmp_path / "a", kind, exif=exif_turned(orientation).tobytes())
    picture, upright = decode(str(tmp_path / "a")), as_displayed(corner_marked(), orientation)
    assert (picture.width, picture.height) == picture.image.size == upright.size
    assert difference(picture.image, upright) < 5


@pytest.mark.parametrize("orientation", range(1, 9))
def test_raw_without_a_preview_is_developed_upright(tmp_path, orientation):
    picture = decode(str(pictures.save_raw(tmp_path / "a.dng", orientation)))
    upright = as_displayed(corner_marked((640, 480)), orientation)
    assert (picture.width, picture.height) == upright.size
    bright = picture.image.convert("L").point(lambda value: 255 * (value > 160))
    assert difference(bright, upright.convert("L")) < 8


@pytest.mark.parametrize("shape", [(480, 640), (480, 640, 3)])
def test_a_16_bit_tiff_from_a_camera_is_not_taken_for_raw(tmp_path, shape):
    camera = [(271, "s", 0, "Canon"), (272, "s", 0, "Canon EOS 5D")]
    tifffile.imwrite(tmp_path / "a.tif", np.full(shape, 0x4000, np.uint16), extratags=camera)
    assert centre(tmp_path / "a.tif") == pytest.approx((64, 64, 64), abs=1)


def test_a_colour_profile_is_applied(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    Image.new("RGB", (32, 32), (255, 0, 0)).save(tmp_path / "a.png", icc_profile=swapped)
    assert centre(tmp_path / "a.png") == pytest.approx((0, 0, 255), abs=3)


def test_a_broken_profile_or_exif_costs_nothing(tmp_path):
    options = {"icc_profile": b"nonsense" * 40, "exif": b"Exif\0\0MM\0*\xff\xff\xff\xffjunk"}
    Image.new("RGB", (32, 32), (255, 0, 0)).save(tmp_path / "a.jpg", **options)
    assert centre(tmp_path / "a.jpg") == pytest.approx((255, 0, 0), abs=3)


@pytest.mark.parametrize(
    ("name", "mode", "stored", "shown"),
    [
        ("a.jpg", "CMYK", (0, 255, 255, 0), (255, 0, 0)),
        ("a.png", "I;16", 0x8000, (128, 128, 128)),
        ("a.tif", "I;16", 0x4000, (64, 64, 64)),
        ("a.tif", "F", 0.5, (127, 127, 127)),
        ("a.png", "RGBA", (0, 0, 0, 0), (255, 255, 255)),
        ("a.png", "LA", (0, 128), (127, 127, 127)),
        ("a.webp", "RGBA", (0, 0, 0, 0), (255, 255, 255)),
        ("a.bmp", "1", 1, (255, 255, 255)),
    ],
)
def test_every_pixel_format_becomes_srgb(tmp_path, name, mode, stored, shown):
    Image.new(mode, (32, 32), stored).save(tmp_path / name)
    assert centre(tmp_path / name) == pytest.approx(shown, abs=3)


@pytest.mark.parametrize("name", ["a.gif", "a.tif", "a.webp", "a.png", "a.mpo"])
def test_a_file_of_many_frames_shows_its_first(tmp_path, name):
    pictures.save(tmp_path / name, save_all=True, append_images=[pictures.picture("blue")])
    assert difference(decode(str(tmp_path / name)).image, pictures.picture()) < 5


def test_a_panorama_is_ordinary(tmp_path):
    Image.new("RGB", (30_000, 600), "green").save(tmp_path / "a.jpg")
    picture = decode(str(tmp_path / "a.jpg"))
    assert (picture.width, picture.height, picture.problem) == (30_000, 600, None)
    assert picture.image.width <= 2048


def test_a_png_with_megabytes_of_editing_history_is_ordinary(tmp_path):
    history = PngImagePlugin.PngInfo()
    history.add_text("Comment", "x" * 3_000_000, zip=True)
    assert decode(str(pictures.save(tmp_path / "a.png", pnginfo=history))).width == 96


def test_a_jpeg_without_its_end_shows_what_decodes_and_says_so(tmp_path):
    whole = pictures.save(tmp_path / "a.jpg", size=(256, 256)).read_bytes()
    (tmp_path / "a.jpg").write_bytes(whole[: len(whole) * 2 // 3])
    picture, top = decode(str(tmp_path / "a.jpg")), (0, 0, 256, 48)
    assert "cut short" in picture.problem
    assert difference(picture.image.crop(top), Image.open(io.BytesIO(whole)).crop(top)) < 1


def test_past_the_pixel_limit_the_header_alone_decides(tmp_path):
    png = pictures.save(tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 40_000, 40_000) + png[24:29]
    (tmp_path / "a.png").write_bytes(png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:])
    with pytest.raises(InputError, match=r"40,000 × 40,000.*600 megapixels"):
        decode(str(tmp_path / "a.png"))


@pytest.mark.parametrize(
    "kind", ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "BMP", "AVIF", "HEIF", "JXL"]
)
@pytest.mark.parametrize("length", [0, 3, 20, 60])
def test_a_stump_of_any_format_gets_one_line(tmp_path, kind, length):
    path = pictures.save(tmp_path / "a.jpg", format=kind)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match=r"\A[A-Z][^\n]+\.\Z"):
        decode(str(path))
