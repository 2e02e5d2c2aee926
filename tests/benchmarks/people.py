"""People and pets: searching by a face, groups, suggestions, keywords, and what faces cost."""

import csv
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from functools import cache

import numpy as np
from PIL import Image

from desktop_cbir import Box, Crop, Library
from desktop_cbir.base.arrays import unit
from desktop_cbir.base.boxes import is_same_thing
from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.descriptors.descriptor import on_disk
from desktop_cbir.descriptors.install import install
from desktop_cbir.evaluation import teaching
from desktop_cbir.evaluation.measures import average_precision
from desktop_cbir.evaluation.truth import read_truth
from desktop_cbir.learning.faces.grouping import group_faces
from tests.benchmarks.libraries import seconds_to_index
from tests.benchmarks.measuring import DATA, SCRATCH, Figure, peak_memory, use_home

MODEL = DATA.parent / "models" / "faces"
DESCRIPTORS = "siglip2", "classic"
SIZES = 80, 150, 300, 700, 1500


@cache
def use_own_models():
    """Keep the recogniser that is measured out of the user's folder of models."""
    built = [install(name).build.folder for name in ("siglip2", "dinov2")]
    (folder := SCRATCH / "models-with-faces").mkdir(parents=True, exist_ok=True)
    for each in built:
        shutil.copytree(each, folder / each.name, dirs_exist_ok=True)
    os.environ["DESKTOP_CBIR_MODELS"] = str(folder)
    install("faces", None if on_disk("faces") else MODEL)


@contextmanager
def opened(folder, descriptor="siglip2", added=("faces",)):
    """Open a folder. What the benchmark tags there is undone afterwards."""
    use_own_models()
    use_home("people")
    with Library.open(folder, descriptor) as library:
        for name in added:
            library.add_model(name, MODEL if name == "faces" else None)
        library.index()
        try:
            yield library
        finally:
            while library.undo():
                pass


def truth(name):
    with (DATA / name / "truth.csv").open(encoding="utf-8") as file:
        return {row["path"]: row for row in csv.DictReader(file)}


def photos_by_label(name):
    found = {}
    for path, row in sorted(truth(name).items()):
        found.setdefault(row["labels"], []).append(path)
    return {label: paths for label, paths in found.items() if label}


def own_faces(library):
    """Return each photo's own face, which is the one nearest its middle."""

    def distance(face):
        return np.hypot(face.box.left + face.box.right - 1, face.box.top + face.box.bottom - 1)

    return {face.path: face for face in sorted(library.faces(), key=distance, reverse=True)}


def precision(ranked, wanted, left_out=()):
    return average_precision(np.array([m.path in wanted for m in ranked if m.path not in left_out]))


def from_a_box(name, target, descriptor):
    rows, values, qualities = truth(name), [], []
    with opened(DATA / name, descriptor) as library:
        faces = own_faces(library)
        for paths in photos_by_label(name).values():
            for path in [p for p in paths if p in faces and rows[p]["split"] != "profile"][:3]:
                search = library.search(like=Crop(path, faces[path].box))
                values.append(precision(search.results(None), paths, [path]))
                found, wanted = {m.path for m in search.matches()} - {path}, {*paths} - {path}
                qualities.append(2 * len(found & wanted) / (len(found) + len(wanted)))
    detail = f"{len(values)} searches; F1 of the matches {np.mean(qualities):.3f}"
    yield Figure(
        f"{name}, {descriptor}: mAP from a box on a frontal face",
        np.mean(values),
        target,
        None,
        detail,
    )


def taught(descriptor):
    with opened(DATA / "poses", descriptor) as library:
        maps = np.mean(teaching.measure(library, teaching.plan(library, read_truth(library))), 0)
    detail = " ".join(f"{value:.3f}" for value in maps)
    yield Figure(f"poses, {descriptor}: mAP after 10 marks", maps[1], 0.94, detail=detail)


def groups(name, least_recall):
    with opened(DATA / name) as library:
        own, found = set(own_faces(library).values()), library.face_groups()
    who = {path: row["labels"] or path for path, row in truth(name).items()}
    members = [[who[face.path] for face in group if face in own] for group in found]

    def pairs(sizes):
        return sum(size * (size - 1) for size in sizes)

    right = sum(pairs(Counter(group).values()) for group in members)
    yield Figure(f"{name}: precision of the groups", right / pairs(map(len, members)), 0.99)
    yield Figure(
        f"{name}: their recall", right / pairs(Counter(who.values()).values()), least_recall
    )


def suggestions():
    with opened(DATA / "people") as library:
        faces, labels, named = own_faces(library), photos_by_label("people"), set()
        for label, paths in labels.items():
            library.name_faces([faces[path] for path in paths[:3]], label)
            named.update(paths[:3])
        offered = library.suggest([path for path in truth("people") if path not in named])
    sure = [
        path in labels.get(each.tag.removeprefix("People|"), ())
        for path, some in offered.items()
        for each in some
        if each.confidence >= 0.9 and each.tag.removeprefix("People|") in labels
    ]
    others = sum(len(paths) - 3 for paths in labels.values())
    yield Figure("three faces named: suggestions of 0.9 that are right", np.mean(sure), 0.98)
    yield Figure("three faces named: other faces that they reach", sum(sure) / others, 0.85)


def scenes(count, size):
    files = sorted((DATA / "objects").rglob("*.jpg"))
    return (Image.open(files[n % len(files)]).convert("RGB").resize(size) for n in range(count))


def paste(scene, photo, cell, cells, random):
    """Paste a photo somewhere into one of the columns of a scene, and return its box."""
    width = scene.width // cells
    left = cell * width + int(random.integers(max(1, width - photo.width)))
    top = int(random.integers(max(1, scene.height - photo.height)))
    scene.paste(photo, (left, top))
    edges = np.array([left, top, left + photo.width, top + photo.height])
    return Box(*(edges / np.tile(scene.size, 2)).tolist())


def save(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        image.save(path, quality=92)


def group_photos():
    """Each scene shows three photos of `people`. Four of a person's scenes get their keyword."""
    random, rows, folder = np.random.default_rng(0), truth("people"), SCRATCH / "group-photos"
    shown, values = {}, []
    for number, scene in enumerate(scenes(len(rows) // 3, (1600, 1200))):
        if number == 0:
            order = random.permutation(sorted(rows)).reshape(-1, 3)
        for cell, path in enumerate(order[number]):
            photo = Image.open(DATA / "people" / path).resize([int(random.integers(140, 321))] * 2)
            paste(scene, photo, cell, 3, random)
            shown.setdefault(rows[path]["labels"], {})[f"{number:03}.jpg"] = None
        save(scene, folder / f"{number:03}.jpg")
    with opened(folder) as library:
        for label, paths in ((label, [*paths]) for label, paths in shown.items() if label):
            library.add_tags(dict.fromkeys(paths[:4], f"People|{label}"))
            by_search = library.search(tag=f"People|{label}").results(None)
            ranked = library.review(f"People|{label}"), by_search
            values.append([precision(each, paths, paths[:4]) for each in ranked])
            library.undo()
    for how, value in zip(("review", "search"), np.mean(values, 0), strict=True):
        yield Figure(f"group photos, from a keyword on four: mAP of the {how}", value, 0.97)


def pet_scenes():
    """Return a folder in which each photo of `pets` is a small part of a scene, and the boxes."""
    random, folder, boxes = np.random.default_rng(0), SCRATCH / "pet-scenes", {}
    for path, scene in zip(
        paths := sorted(truth("pets")), scenes(len(paths), (1600, 1200)), strict=True
    ):
        pet = Image.open(DATA / "pets" / path).convert("RGB")
        scale = random.integers(280, 421) / max(pet.size)
        pet = pet.resize([round(side * scale) for side in pet.size])
        boxes[path] = paste(scene, pet, 0, 1, random)
        save(scene, folder / path)
    return folder, boxes


def pets():
    (folder, boxes), values = pet_scenes(), []
    with opened(folder, added=["dinov2"]) as library:
        for number, (first, *others) in enumerate(photos_by_label("pets").values()):
            search = library.search(like=(crop := Crop(first, boxes[first])))
            ranked = [library.search(like=first).results(None), search.results(None)]
            library.tag_box(crop, tag := f"Pets|zq{number}")
            ranked.append(library.review(tag))
            library.undo()
            values += [[precision(each, others, [first]) for each in ranked]] if others else []
    whole, boxed, tagged = np.mean(values, 0)
    yield Figure("pets in scenes: mAP from the whole photo", whole)
    yield Figure("pets in scenes: mAP from one box", boxed, 2 * whole)
    yield Figure("pets in scenes: mAP of the review, from one tag at a box", tagged, 2 * whole)


def sizes(each=40):
    """Paste a face into each camera-sized scene, scaled to a width of one of `SIZES`."""
    files = sorted((DATA / "people").glob("*.jpg"))
    random, folder, pasted = np.random.default_rng(0), SCRATCH / "face-sizes", {}
    for number, scene in enumerate(scenes(each * len(SIZES), (4000, 3000))):
        size = SIZES[number % len(SIZES)]
        photo = Image.open(files[number]).crop((45, 35, 205, 215))
        scale = size / 95  # These photos are aligned, so each face is about that wide.
        outer = paste(scene, photo.resize([round(scale * s) for s in photo.size]), 0, 1, random)
        x, y = outer.left + scale * 80 / 4000, outer.top + scale * 90 / 3000
        pasted[f"{number:03}.jpg"] = (
            size,
            Box(x - size / 8000, y - size / 6000, x + size / 8000, y + size / 6000),
        )
        save(scene, folder / f"{number:03}.jpg")
    with opened(folder, "classic") as library:
        found = {f.path for f in library.faces() if is_same_thing(f.box, pasted[f.path][1])}
    for size in SIZES:
        share = np.mean([path in found for path in pasted if pasted[path][0] == size])
        yield Figure(f"faces of {size} pixels: share found", share, 0.95)


def group_many(count=100_000):
    """Print the seconds to group made-up faces: half are strangers, and the rest 500 people's."""
    random = np.random.default_rng(0)
    shares = 1 / np.arange(1, 501)
    who = np.r_[
        random.choice(500, count // 2, p=shares / shares.sum()), 500 + np.arange(count // 2)
    ]
    means = unit(random.standard_normal((who.max() + 1, 128), np.float32))
    faces = unit(means[who] + 0.8 * unit(random.standard_normal((count, 128), np.float32)))
    start = time.perf_counter()
    found = group_faces(faces, np.arange(count), 0.38, UNWATCHED)
    seconds = time.perf_counter() - start
    both, ours, theirs = (
        np.unique(x, return_counts=True)[1] for x in (found * count + who, found, who)
    )
    print(seconds, *((both @ (both - 1)) / (sizes @ (sizes - 1)) for sizes in (ours, theirs)))


def camera_sized():
    """Return a folder of the first 200 scenes of `objects`, enlarged to a camera's size."""
    if not ((folder := SCRATCH / "camera-sized-200") / "199.jpg").exists():
        for number, scene in enumerate(scenes(200, (4000, 3000))):
            save(scene, folder / f"{number:03}.jpg")
    return folder


def speed():
    use_own_models()
    alone = seconds_to_index(camera_sized(), descriptor="siglip2")
    code = f"from {__name__} import group_many; group_many()"
    child = subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE)
    with peak_memory(child.pid) as peak:
        seconds, right, recall = map(float, child.communicate()[0].split())
    detail = f"{seconds:.1f} s; precision {right:.3f}, recall {recall:.3f}"
    yield Figure(
        "grouping 100,000 faces, times indexing 500", seconds / (2.5 * alone), None, 1, detail
    )
    yield Figure("its memory, MB", peak[0], None, 1000)


def run():
    for name, from_box, recall in ("people", 0.98, 0.94), ("poses", 0.89, 0.65):
        for descriptor in DESCRIPTORS:
            yield from from_a_box(name, from_box, descriptor)
        yield from groups(name, recall)
    for descriptor in DESCRIPTORS:
        yield from taught(descriptor)
    for benchmark in suggestions, group_photos, pets, sizes, speed:
        yield from benchmark()
