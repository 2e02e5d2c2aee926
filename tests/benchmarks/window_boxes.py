"""How many of the boxes that the window draws are on a small thing, on `objects`."""

from collections import Counter

from desktop_cbir.evaluation.small_things import read_kinds
from desktop_cbir.library.helpful_boxes import helpful_boxes
from tests.benchmarks.measuring import Figure
from tests.benchmarks.teaching import opened

SHOWN, LARGE = 40, 0.25
SCENES = ["sunset", "beach", "kitchen", "street", "night", "snow", "indoors", "sport", "wedding"]
SCENES += ["mountains"]


def is_helpful(box, things):
    x, y = (box.left + box.right) / 2, (box.top + box.bottom) / 2
    is_on_one = any(t.left <= x <= t.right and t.top <= y <= t.bottom for t in things)
    return is_on_one and all((t.right - t.left) * (t.bottom - t.top) <= LARGE for t in things)


def run():
    with opened("objects") as library:
        kinds = [kind for kind in read_kinds(library, fewest=0)[0] if len(kind.boxes) >= 5]
        sought = {kind.label: kind.boxes for kind in kinds} | {scene: {} for scene in SCENES}
        counts = {"every box": Counter(), "drawn": Counter()}
        for text in sorted(sought)[1::2]:
            round = library.search(text=f'"{text}"')._current()
            photos = round.results()[0][:SHOWN]
            paths = library.names.paths(photos)
            every = dict(zip(photos.tolist(), round.matched_boxes(photos), strict=True))
            for name, boxes in ("every box", every), ("drawn", helpful_boxes(round, photos)):
                counts[name].update(
                    is_helpful(box, sought[text].get(paths[photo], ()))
                    for photo, box in boxes.items()
                    if box
                )
    for name, count in counts.items():
        share = count[True] / count.total()
        yield Figure(f"On a small thing: {name}", share, detail=f"{count.total()} boxes")
