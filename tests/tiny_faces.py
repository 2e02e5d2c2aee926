"""A made-up model of faces, which needs no download. A face is a square of a strong colour.

Two squares are the more like one person, the nearer their colours are.
"""

import numpy as np
from PIL import Image, ImageColor, ImageDraw
from scipy import ndimage

from desktop_cbir import Box
from desktop_cbir.base.arrays import unit
from desktop_cbir.base.boxes import as_boxes, same_thing
from desktop_cbir.base.parts import Bag
from desktop_cbir.descriptors.profile import ChannelProfile, Profile

ANA, TOM, EVE, STRANGER = "#f01010", "#1010f0", "#10f010", "#f0f010"
SISTER = "#f04810"  # She passes for Ana until the user says otherwise.
SIZE = 320, 240
_WAVES = np.random.default_rng(0).normal(0, 0.018, (3, 256))


def _describe(_, image):
    pixels = np.asarray(image, float)
    regions = ndimage.find_objects(ndimage.label(np.ptp(pixels, axis=2) > 120)[0])
    regions = [each for each in regions if min(pixels[each].shape[:2]) > 5]
    regions.sort(key=lambda each: -pixels[each].size)
    phases = np.reshape([np.median(pixels[each], (0, 1)) for each in regions], (-1, 3)) @ _WAVES
    edges = np.reshape([(x.start, y.start, x.stop, y.stop) for y, x in regions], (-1, 4))
    vectors = unit(np.hstack([np.sin(phases), np.cos(phases)])).astype(np.float32)
    return [Bag(vectors, boxes=edges / np.tile(image.size, 2))]


def _describe_box(runtime, image, box):
    [(vectors, _, edges)] = _describe(runtime, image)
    at = same_thing(box, as_boxes(edges))
    return [Bag(vectors[[] if at is None else [at]])]


def _same_person_above(_):
    return 0.38


PROFILE = Profile(
    name="faces",
    title="Faces: squares of a strong colour",
    channels=(ChannelProfile("faces", None, has_faces=True),),
    describe=_describe,
    describe_box=_describe_box,
    same_person_above=_same_person_above,
    shorter_side=400,
)


def box_of(place):
    """Return where `scene` puts the face at a place, counted from the left."""
    return Box(0.05 + 0.3 * place, 0.2, 0.25 + 0.3 * place, 0.5)


def scene(*colours, seed=0):
    """Return a dull picture with up to three faces, from left to right. None leaves a gap."""
    random = np.random.default_rng(seed)
    ground = random.integers(90, 160, (6, 8, 1)) + random.integers(-15, 15, (6, 8, 3))
    image = Image.fromarray(ground.astype(np.uint8)).resize(SIZE, Image.Resampling.BICUBIC)
    for place, colour in enumerate(colours):
        if colour:
            shade = tuple(
                (np.array(ImageColor.getrgb(colour)) + random.integers(-8, 9, 3)).tolist()
            )
            box = box_of(place)
            corners = box.left * 320, box.top * 240, box.right * 320 - 1, box.bottom * 240 - 1
            ImageDraw.Draw(image).rectangle(corners, shade)
    return image


def fill(folder):
    """Ana is in 6 photos, Tom in 5 and Eve in 2. One shows a stranger, and four show nobody."""
    casts = {
        "ana": [[ANA], [None, ANA], [None, None, ANA]],
        "both": [[ANA, TOM], [TOM, ANA], [TOM, STRANGER, ANA]],
        "tom": [[TOM], [None, TOM]],
        "eve": [[EVE], [None, EVE]],
        "nobody": [[]] * 4,
    }
    every = [(f"{name} {n}.jpg", cast) for name in casts for n, cast in enumerate(casts[name])]
    for seed, (name, cast) in enumerate(every):
        scene(*cast, seed=seed).save(folder / name, quality=95, subsampling=0)
    return folder
