import base64
import io
import struct
import zlib

import pytest
from PIL import ExifTags, Image

from tests.support.folders import make_tree
from tipeline.sdk import DataError, Handle

RED, GREEN, BLUE, WHITE, BLACK = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255), (0, 0, 0)


def picture_of(rows, mode="RGB"):
    picture = Image.new(mode, (len(rows[0]), len(rows)))
    picture.putdata([pixel for row in rows for pixel in row])
    return picture


def loaded(act, picture, name="in.png", **options):
    picture.save(act.folder / name, **options)
    return act("image.load", path=name)


def rows_of(act, image):
    with Image.open(io.BytesIO(base64.b64decode(act("image.toBuffer", image=image, format="png")))) as picture:
        return [[picture.getpixel((x, y)) for x in range(picture.width)] for y in range(picture.height)]


@pytest.fixture
def square(act):
    return loaded(act, picture_of([[RED, GREEN], [BLUE, WHITE]]))


@pytest.mark.parametrize(
    ("identifier", "params", "expected"),
    [
        ("image.rotate", {"angle": 90}, [[BLUE, RED], [WHITE, GREEN]]),
        ("image.flip", {}, [[BLUE, WHITE], [RED, GREEN]]),
        ("image.flop", {}, [[GREEN, RED], [WHITE, BLUE]]),
        ("image.crop", {"left": 1, "top": 0, "width": 1, "height": 2}, [[GREEN], [WHITE]]),
        ("image.extend", {"left": 1, "background": "black"}, [[BLACK, RED, GREEN], [BLACK, BLUE, WHITE]]),
        ("image.grayscale", {}, [[76, 150], [29, 255]]),
        ("image.negate", {}, [[(0, 255, 255), (255, 0, 255)], [(255, 255, 0), BLACK]]),
        ("image.modulate", {"hue": 120}, [[GREEN, BLUE], [RED, WHITE]]),
        ("image.modulate", {"saturation": 0, "brightness": 0.5}, [[(38,) * 3, (75,) * 3], [(14,) * 3, (127,) * 3]]),
    ],
)
def test_an_edit_gives_these_pixels_and_leaves_its_input_alone(act, square, identifier, params, expected):
    assert rows_of(act, act(identifier, image=square, **params)) == expected
    assert rows_of(act, square) == [[RED, GREEN], [BLUE, WHITE]]


def test_a_tint_keeps_black_and_white(act):
    tinted = act("image.tint", image=loaded(act, picture_of([[0, 76, 255]], "L")), r=255, g=0, b=0)
    [[dark, middle, light]] = rows_of(act, tinted)
    assert (dark, middle, light) == (BLACK, RED, WHITE)


def test_blurring_softens_an_edge_and_sharpening_steepens_it(act):
    edge = loaded(act, picture_of([[100] * 4 + [200] * 4] * 3, "L"))
    blurred, sharp = (
        rows_of(act, act("image.blur", image=edge, sigma=1))[1],
        rows_of(act, act("image.sharpen", image=edge))[1],
    )
    assert sharp[3] < 100 < blurred[3] < blurred[4] < 200 < sharp[4]


@pytest.mark.parametrize(
    ("params", "size"),
    [({"width": 20}, (20, 10)), ({"height": 40}, (80, 40)), ({"width": 10, "height": 10}, (10, 10)),
     ({"width": 10, "height": 10, "fit": "inside"}, (10, 5)), ({}, (40, 20))],
)  # fmt: skip
def test_resizing(act, params, size):
    details = act("image.metadata", image=act("image.resize", image=loaded(act, Image.new("RGB", (40, 20))), **params))
    assert (details["width"], details["height"]) == size


def test_an_overlay_lets_the_image_show_through(act, square):
    picture_of([[(0, 0, 0, 255), (0, 0, 0, 0)]], "RGBA").save(act.folder / "logo.png")
    assert rows_of(act, act("image.composite", image=square, overlay="logo.png", top=1)) == [
        [RED, GREEN],
        [BLACK, WHITE],
    ]
    assert act.warnings == []


def test_transparency_survives_edits_and_becomes_white_in_a_jpeg(act):
    image = act("image.negate", image=loaded(act, Image.new("RGBA", (1, 1), (255, 255, 255, 0))))
    assert rows_of(act, image) == [[(0, 0, 0, 0)]]
    assert act("image.toFile", image=image, output="out.JPG") is True
    with Image.open(act.folder / "out.JPG") as saved:
        assert (saved.format, saved.getpixel((0, 0))) == ("JPEG", WHITE)


def test_a_photo_is_turned_upright_and_saved_without_its_camera_notes(act):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Make] = 6, "Camera"
    photo = loaded(act, Image.new("RGB", (40, 20)), "in.jpg", exif=exif, dpi=(300, 300))
    details = act("image.metadata", image=photo)
    assert details.pop("size") == (act.folder / "in.jpg").stat().st_size
    assert details.pop("exif") == {"Orientation": 6, "Make": "Camera"}
    assert details.pop("pages") == 1
    assert details == {"format": "jpeg", "width": 20, "height": 40, "channels": 3, "hasAlpha": False, "density": 300}
    act("image.toFile", image=photo, output="out.jpg")
    with Image.open(act.folder / "out.jpg") as saved:
        assert (saved.size, dict(saved.getexif())) == ((20, 40), {})


@pytest.mark.parametrize(
    ("mode", "colour", "name", "expected"),
    [
        ("I;16", 32896, "a.png", 128),
        ("1", 1, "a.tif", 255),
        ("CMYK", (0, 255, 255, 0), "a.tif", RED),
        ("P", RED, "a.gif", RED),
    ],
)
def test_every_kind_of_pixel_keeps_its_colour(act, mode, colour, name, expected):
    assert rows_of(act, loaded(act, Image.new(mode, (1, 1), colour), name)) == [[expected]]


@pytest.mark.parametrize("mode", ["RGB", "LA"])
@pytest.mark.parametrize("format", ["jpeg", "png", "webp", "tiff", "avif", "gif", "heif", "bmp"])
def test_every_format_is_written_and_read(act, format, mode):
    image = act("image.toFormat", image=loaded(act, Image.new(mode, (64, 32), "gray")), format=format)
    act("image.toFile", image=image, output="out")
    details = act("image.metadata", image=act("image.load", path="out"))
    assert (details["format"], details["width"], details["height"]) == (format, 64, 32)


def test_further_pages_are_not_dropped_unasked(act):
    Image.new("L", (1, 1)).save(act.folder / "a.tif", save_all=True, append_images=[Image.new("L", (2, 1))])
    (choice,) = act.question("image.load", path="a.tif").choices
    details = act("image.metadata", image=act("image.load", path="a.tif", **choice.params))
    assert (details["width"], details["pages"]) == (1, 2)
    second = act("image.load", path="a.tif", page=2)
    assert type(second).from_state(second.state()).pixels.size == (2, 1)
    with pytest.raises(DataError, match="no page 3"):
        act("image.load", path="a.tif", page=3)


def test_an_overlay_is_not_cut_off_unasked(act):
    Image.new("RGB", (4, 2), "black").save(act.folder / "logo.png")
    params = {"image": loaded(act, Image.new("RGB", (2, 2), "white")), "overlay": "logo.png"}
    shrink, cut = act.question("image.composite", **params).choices
    assert rows_of(act, act("image.composite", **params, **shrink.params)) == [[BLACK, BLACK], [WHITE, WHITE]]
    assert rows_of(act, act("image.composite", **params, **cut.params)) == [[BLACK, BLACK], [BLACK, BLACK]]
    with pytest.raises(DataError, match="would lie outside the image"):
        act("image.composite", **params, left=2)


def test_an_image_is_rebuilt_from_its_state(act, square):
    for image in (square, act("image.flip", image=square)):
        rebuilt = Handle.kinds["image"].from_state(image.state())
        assert (rows_of(act, rebuilt), rebuilt.state()) == (rows_of(act, image), image.state())
    assert act("image.flip", image=square).state() == image.state() != square.state()


@pytest.mark.parametrize("side", [9_000, 10_000, 100_000])
def test_a_small_file_that_claims_a_huge_size_is_refused(act, side):
    Image.new("1", (1, 1)).save(png := io.BytesIO(), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png.getvalue()[24:29]
    make_tree(
        act.folder,
        {"a.png": png.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png.getvalue()[33:]},
    )
    with pytest.raises(DataError, match="limit of 80 megapixels"):
        act("image.load", path="a.png")


@pytest.mark.parametrize(
    ("identifier", "params", "message"),
    [
        ("image.resize", {"width": 100_000}, "limit of 80 megapixels"),
        ("image.extend", {"top": 10_000, "left": 10_000}, "limit of 80 megapixels"),
        ("image.extend", {"background": "blurple"}, "no colour “blurple”"),
        ("image.crop", {"left": 1, "top": 0, "width": 2, "height": 1}, "reaches outside"),
        ("image.toFile", {"output": "a.docx"}, "cannot be saved as a.docx"),
    ],
)
def test_bad_input_is_named(act, square, identifier, params, message):
    with pytest.raises(DataError, match=message):
        act(identifier, image=square, **params)


def test_a_cut_off_file_is_refused(act):
    Image.effect_noise((64, 64), 50).save(whole := io.BytesIO(), "JPEG")
    make_tree(act.folder, {"cut.jpg": whole.getvalue()[:-500], "text.png": "Hello"})
    for name in ("cut.jpg", "text.png"):
        with pytest.raises(DataError, match=f"{name} is damaged, or is not a picture"):
            act("image.load", path=name)
