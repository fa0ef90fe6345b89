import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from sgg_core.vision.photo import KEPT_SIDE, BadPhoto, read_photo
from tests.vision.support import SAMPLES

PLAIN = Image.open(SAMPLES / "coffee.jpg").resize((150, 100))
GREY = PLAIN.convert("L")
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
FORMATS = ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "BMP", "TIFF"]


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def assert_shows(photo, picture):
    assert (photo.size, photo.picture.size, photo.picture.mode) == (picture.size, picture.size, "RGB")
    assert np.abs(np.asarray(photo.picture, float) - np.asarray(picture.convert("RGB"))).mean() < 6


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_gives_the_plain_picture(kind, tmp_path):
    path = tmp_path / "café au lait.JPG"  # the content decides, not the name
    path.write_bytes(saved(PLAIN, kind))
    assert_shows(read_photo(path), PLAIN)


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "PNG"), ("RGBA", "PNG"), ("YCbCr", "JPEG"), ("LAB", "TIFF")],
)
def test_each_colour_mode_gives_the_plain_picture(mode, kind):
    assert_shows(read_photo(saved(PLAIN.quantize() if mode == "P" else PLAIN.convert(mode), kind)), PLAIN)


@pytest.mark.parametrize(
    ("dtype", "white", "kind"),
    [
        ("u1", 255, "PNG"),
        ("<u2", 65535, "PNG"),
        (">u2", 65535, "TIFF"),
        ("<u2", 4095, "TIFF"),
        ("f4", 1, "TIFF"),
    ],
)
def test_grey_of_any_depth_is_scaled_not_clipped(dtype, white, kind):
    levels = (np.asarray(GREY) / 255 * white).astype(dtype)
    assert_shows(read_photo(saved(Image.fromarray(levels), kind)), GREY)


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "GIF", "TIFF"])
def test_what_is_transparent_is_white(kind):
    cut, expected = PLAIN.convert("RGBA"), PLAIN.copy()
    cut.paste((0, 0, 0, 0), (0, 0, 75, 100))
    expected.paste("white", (0, 0, 75, 100))
    assert_shows(read_photo(saved(cut, kind)), expected)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF"])
@pytest.mark.parametrize("orientation", [2, 3, 5, 6, 8])
def test_a_turned_photo_is_set_upright(kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    upright = PLAIN.copy()
    upright.getexif()[0x0112] = orientation
    assert_shows(read_photo(saved(PLAIN, kind, exif=exif.tobytes())), ImageOps.exif_transpose(upright))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("exif", [b"no TIFF header", b"MM", b"II*\0\x08"])
def test_damaged_exif_is_ignored(kind, exif):
    assert_shows(read_photo(saved(PLAIN, kind, exif=b"Exif\0\0" + exif, dpi=(72, 72))), PLAIN)


def test_a_datasets_photo_stays_as_stored():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert_shows(read_photo(saved(PLAIN, "JPEG", exif=exif), annotated=PLAIN.size), PLAIN)


def test_a_colour_profile_is_applied_and_a_damaged_one_ignored():
    swapped = SRGB.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    stored = Image.merge("RGB", PLAIN.split()[::-1])
    assert_shows(read_photo(saved(stored, "PNG", icc_profile=swapped)), PLAIN)
    assert_shows(read_photo(saved(PLAIN, "JPEG", icc_profile=b"no profile")), PLAIN)
    assert_shows(read_photo(saved(GREY, "JPEG", icc_profile=SRGB)), GREY)


def test_fifty_megapixels_keep_their_size_and_lose_their_metadata():
    exif = Image.Exif()
    exif[0x013B] = "a name"
    photo = read_photo(saved(GREY.resize((8700, 5800), Image.Resampling.NEAREST), "JPEG", exif=exif))
    assert (photo.size, photo.picture.width) == ((8700, 5800), KEPT_SIDE)
    assert b"a name" not in saved(photo.picture, "JPEG") + saved(photo.picture, "PNG")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [12_500, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    png = saved(GREY, "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(BadPhoto, match=r"huge\.png has more than 150 megapixels"):
        read_photo(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:], "huge.png")


@pytest.mark.parametrize("kind", FORMATS)
def test_half_a_file_is_refused(kind):
    content = saved(PLAIN, kind)
    with pytest.raises(BadPhoto, match=r"half is (cut off|not a whole)"):
        read_photo(content[: len(content) // 2], "half")


@pytest.mark.parametrize("content", [b"", b"words", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n"])
def test_what_is_no_photo_is_refused(content):
    with pytest.raises(BadPhoto, match=r"notes\.jpg is not a whole JPEG"):
        read_photo(content, "notes.jpg")


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF", "BMP"]), st.integers(0, 400), st.integers(0, 255))
def test_a_damaged_file_is_read_or_refused(kind, place, value):
    content = bytearray(saved(PLAIN, kind))
    content[place] = value
    try:
        assert read_photo(bytes(content), "damaged").picture.mode == "RGB"
    except BadPhoto as refusal:
        assert str(refusal).startswith("damaged")
