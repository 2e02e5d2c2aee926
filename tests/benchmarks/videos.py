"""Finding a clip by a photo that it shows for three seconds, and a library with a drive away."""

import random
import shutil

from PIL import Image

from desktop_cbir import Library
from tests import clips
from tests.benchmarks.measuring import DATA, Figure, seconds
from tests.benchmarks.writing import fresh

_ENDINGS = ".mp4", ".mov", ".avi", ".mkv", ".mts"


def clips_by_photo():
    """Each clip is a minute of eight shots. They lie among 500 photos, and the target does not."""
    folder, draws = fresh("clips"), random.Random(0)
    sources = draws.sample(sorted((DATA / "corel10k").glob("*/*.jpg")), 900)
    targets = {}
    for number in range(50):
        target, *others = (sources.pop() for _ in range(8))
        lengths = [draws.uniform(1, 3) for _ in others]
        shots = [(p, round(57 * n / sum(lengths), 1)) for p, n in zip(others, lengths, strict=True)]
        shots.insert(place := draws.randrange(8), (target, 3))
        name = f"{number}{_ENDINGS[number % len(_ENDINGS)]}"
        clips.save(folder / name, [(Image.open(p), n) for p, n in shots], (320, 240))
        targets[name] = target, sum(length for _, length in shots[:place])
    for number, source in enumerate(sources):
        shutil.copyfile(source, folder / f"{number}.jpg")
    for descriptor in "classic", "siglip2":
        with Library.open(folder, descriptor, videos=True) as library:
            took, right = seconds(library.index, 1), 0
            for name, (target, start) in targets.items():
                [first] = library.search(like=target).results(1)
                right += first.path == name and -0.05 <= first.seconds - start <= 3
        name = f"Clips found first, at the right moment, by {descriptor}"
        yield Figure(name, right / 50, 0.9, detail=f"indexed in {took:.0f} s")


def with_a_drive_away():
    folder, sources = fresh("drives"), sorted((DATA / "objects").rglob("*.jpg"))[:150]
    with Library.open_all("siglip2") as library:
        for drive in range(3):
            (folder / str(drive)).mkdir()
            for source in sources[drive::3]:
                shutil.copyfile(source, folder / str(drive) / source.name)
            library.add_folder(folder / str(drive))
        library.index()
        marked = [photo.path for photo in library.photos()][::15]

    def rankings():
        with Library.open_all() as library:
            library.index()
            searches = [library.search(text="dog"), library.search(like=marked[5])]
            found = [search.results(None) for search in searches]
            for search in searches:
                search.mark(marked[::2], marked[1::2])
            return found + [search.results(None) for search in searches]

    before = rankings()
    (folder / "1").rename(folder / "unplugged")
    changed = sum(old != new for old, new in zip(before, rankings(), strict=True))
    return Figure("Of 4 rankings, changed when one of three folders is away", changed, at_most=0)


def run():
    yield from clips_by_photo()
    yield with_a_drive_away()
