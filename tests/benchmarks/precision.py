"""What int8 costs `siglip2`: the same searches with a model that is built in float32."""

import os
import shutil
from unittest.mock import patch

import numpy as np

from desktop_cbir import Library
from desktop_cbir.base.arrays import unit
from desktop_cbir.descriptors.descriptor import on_disk
from desktop_cbir.descriptors.neural import build, builds
from desktop_cbir.descriptors.neural.download import download
from desktop_cbir.descriptors.profile import profile_of
from desktop_cbir.evaluation.measures import average_precision, paired_interval
from desktop_cbir.evaluation.small_things import measure, read_kinds
from tests.benchmarks import retrieval, small_things
from tests.benchmarks.measuring import DATA, SCRATCH, Figure, use_home


def a_tenth_of_corel():
    folder = SCRATCH / "corel-tenth"
    for source in sorted((DATA / "corel10k").glob("*/*.jpg"))[::10]:
        (target := folder / source.parent.name / source.name).parent.mkdir(
            exist_ok=True, parents=True
        )
        if not target.exists():
            shutil.copyfile(source, target)
    return folder


def by_example(library, paths):
    """Return the AP of each photo as the example among the others, by their whole vectors."""
    snapshot, kinds = library.snapshots.current(), np.array([path[:3] for path in paths])
    vectors = snapshot.channels[0].vectors.raw(snapshot.rows(library.names.require(paths)))
    vectors -= vectors.mean(0)
    orders = np.argsort(-vectors @ unit(vectors).T)
    return np.array([average_precision(kinds[row[1:]] == kinds[row[0]]) for row in orders])


def on_objects(library):
    each, starts = measure(library, read_kinds(library)[0]), ("words", "crop", "marks")
    return {f"small things, {s}": np.array([getattr(kind, s) for kind in each]) for s in starts}


def use_float32():
    os.environ["DESKTOP_CBIR_MODELS"] = str(SCRATCH / "float32-models")
    if not on_disk("siglip2"):
        (folder := builds.folder_of(model := profile_of("siglip2"))).mkdir(
            parents=True, exist_ok=True
        )
        with patch.object(build, "MIN_MEAN_COSINE", 2):
            download((model.download, published := SCRATCH / "published-siglip2"))
            chosen = model.download.build(published, folder)
        builds.write_manifest(builds.Build(folder, *chosen))
    use_home("float32")


def run():
    tenth = a_tenth_of_corel()
    paths = sorted(path.relative_to(tenth).as_posix() for path in tenth.glob("*/*.jpg"))
    with retrieval.opened("corel10k", "siglip2") as library:
        ours = {"Corel, by example": by_example(library, paths)}
    with small_things.opened() as library:
        ours |= on_objects(library)
    use_float32()
    with (
        Library.open(tenth, "siglip2") as corel,
        Library.open(DATA / "objects", "siglip2") as scenes,
    ):
        corel.index()
        scenes.index()
        exact = {"Corel, by example": by_example(corel, paths)} | on_objects(scenes)
    for name, value in ours.items():
        lost, low, high = paired_interval(exact[name], value)
        detail = (
            f"{value.mean():.4f} against {exact[name].mean():.4f}; 95%: {low:+.3f} to {high:+.3f}"
        )
        yield Figure(f"mAP lost to int8: {name}", lost, None, 0.01, detail)
