"""Searches with and, or and not, on `objects` with `siglip2` and `dinov2`; and blurry photos."""

import shutil
from itertools import combinations

import cv2
import numpy as np
from PIL import Image, ImageFilter

from desktop_cbir import Library
from desktop_cbir.evaluation import teaching
from desktop_cbir.evaluation.measures import average_precision, f1
from desktop_cbir.evaluation.retrieval import Target
from tests.benchmarks.measuring import DATA, SCRATCH, Figure, seconds, use_home
from tests.benchmarks.perturbed import perturbed
from tests.benchmarks.retrieval import gain
from tests.benchmarks.rounds import one_round
from tests.benchmarks.teaching import opened, paths_by_label

# Each form's truth, and its targets for the mAP and the F1.
FORMS = {
    "and": (frozenset.intersection, 0.65, 0.48),
    "without": (frozenset.difference, 0.63, 0.52),
    "or": (frozenset.union, 0.85, 0.62),
}
SCORED_PAIRS = 20


def pairs_of(kinds):
    """Return the pairs with four photos of both and of each alone, the most overlapping first."""
    pairs = [
        (a, b)
        for a, b in combinations(sorted(kinds, key=lambda kind: (len(kinds[kind]), kind)), 2)
        if min(map(len, (kinds[a] & kinds[b], kinds[a] - kinds[b], kinds[b] - kinds[a]))) >= 4
    ]
    return sorted(pairs, key=lambda p: -len(kinds[p[0]] & kinds[p[1]]) / len(kinds[p[0]]))


def scores(search, wanted):
    matches = {match.path for match in search.matches()}
    hits = np.array([match.path in wanted for match in search.results(None)])
    return average_precision(hits), f1(len(matches & wanted), len(matches), len(wanted))


def forms(scored=slice(SCORED_PAIRS), taught=True):
    """The settings were chosen on the pairs after the scored ones."""
    with opened("objects") as library:
        kinds = {kind: frozenset(paths) for kind, paths in paths_by_label(library).items()}
        paths = sorted(photo.path for photo in library.photos())
        plan = teaching.Plan(frozenset(paths[::2]), frozenset(paths[1::2]), [])
        for form, (truth, *targets) in FORMS.items():
            cases = {
                f"{a} {form} {b}": truth(kinds[a], kinds[b]) for a, b in pairs_of(kinds)[scored]
            }
            found = [scores(library.search(text=text), wanted) for text, wanted in cases.items()]
            for name, value, target in zip(("mAP", "F1"), np.mean(found, 0), targets, strict=True):
                yield Figure(f"A {form} B: {name}", value, target, detail=f"{len(cases)} pairs")
            if taught:
                rounds = np.array(
                    [
                        teaching.teach(library.search(text=text), plan, Target(text, None, wanted))
                        for text, wanted in cases.items()
                        if wanted & plan.scored
                    ]
                )
                yield gain(f"A {form} B: 20 marks, over none", rounds[:, 2], rounds[:, 0], 0.03)


def two_word_names():
    """Each word of such a name in turn is a tag: on the photos of that kind, or else on any ten."""
    with opened("objects") as library:
        kinds, plain, tagged = paths_by_label(library), [], []
        for kind in (kind for kind in kinds if " " in kind):
            for word in kind.split():
                plain.append(scores(library.search(text=kind), {*kinds[kind]})[0])
                library.add_tags(
                    dict.fromkeys(kinds.get(word, kinds["person"][:10]), (word.title(),))
                )
                tagged.append(scores(library.search(text=kind), {*kinds[kind]})[0])
                library.delete_tag(word.title())
    loss = np.mean(plain) - np.mean(tagged)
    yield Figure(
        "Two-word names: mAP lost to a tag", loss, at_most=0.01, detail=f"{len(plain)} searches"
    )


def blurred(image, by_shake, random):
    """The sizes are for a photo of 640 pixels."""
    if not by_shake:
        return image.filter(ImageFilter.GaussianBlur(random.uniform(1.5, 4)))
    length = int(random.uniform(7, 21)) | 1
    line = np.zeros((length, length), np.float32)
    line[length // 2] = 1
    turn = cv2.getRotationMatrix2D((length // 2, length // 2), random.uniform(0, 180), 1)
    kernel = cv2.warpAffine(line, turn, line.shape)
    return Image.fromarray(cv2.filter2D(np.asarray(image), -1, kernel / kernel.sum()))


def blurry():
    for folder in use_home("blurry"), SCRATCH / "blurry-photos":
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    random, wanted = np.random.default_rng(0), set()
    for number, path in enumerate(sorted((DATA / "objects").rglob("*.jpg"))):
        image = Image.open(path).convert("RGB")
        if number % 5 == 0:
            image = blurred(image, number % 2, random)
            wanted.add(path.name)
        image.save(folder / path.name, quality=85)
    with Library.open(folder, "classic") as library:
        library.index()
        precision, found = scores(library.search(text="blurry"), wanted)
    yield Figure("blurry: AP", precision, 0.9, detail=f"F1 of the matches {found:.3f}")


def speed():
    texts = "dog", "boat", "cup", "dog and boat without cup", "dog or boat or cup"
    with perturbed(100_000) as library:
        first, later = {}, {}
        for text in texts:
            search = library.search(text=text)
            first[text] = seconds(lambda text=text: library.search(text=text).results(200), 5)
            asked = search.questions(10)
            later[text] = seconds(lambda s=search, a=asked: one_round(s, a, a[0].path[:3]), 5)
    for name, times, limit in ("A search", first, 2), ("A round with marks", later, None):
        one = np.median([times[text] for text in texts[:3]])
        for text in texts[3:]:
            detail = f"{times[text]:.3f} s, {one:.3f} s"
            yield Figure(
                f"{name} of “{text}” / of one term", times[text] / one, None, limit, detail
            )


def run():
    yield from forms()
    yield from two_word_names()
    yield from blurry()
    yield from speed()
