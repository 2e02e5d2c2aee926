"""The neural index against `transformers` and this processor's int8 limit; first suggestions."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from desktop_cbir import Library
from desktop_cbir.base.processes import cores
from desktop_cbir.descriptors.install import install
from desktop_cbir.descriptors.neural import runtime
from tests.benchmarks.libraries import crops, seconds_to_index
from tests.benchmarks.measuring import Figure, peak_memory, seconds

# Two operations for each weight and each of the 196 patches: 12 layers, and the head for parts.
OPERATIONS_PER_PHOTO = 2 * 196 * (12 * 12 + 9) * 768**2


def int8_operations_per_second(rows=1024, width=768, columns=3072):
    """Time the bare integer product on one core, with nothing before or after it."""
    weights = numpy_helper.from_array(np.ones((width, columns), np.int8), "weights")
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["input", "weights"], ["output"])],
        "limit",
        [helper.make_tensor_value_info("input", TensorProto.UINT8, None)],
        [helper.make_tensor_value_info("output", TensorProto.INT32, None)],
        [weights],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    session = runtime.open_session(model.SerializeToString(), threads=1)
    sample = {"input": np.ones((rows, width), np.uint8)}
    return 2 * rows * width * columns / seconds(lambda: session.run(None, sample), 51)


def reference_seconds_per_photo(batch=16):
    from tests.benchmarks.models import published, reference_vectors

    _, network, processor = published("siglip2")
    paths = sorted(crops(300).glob("*/*.jpg"))[:batch]
    images = lambda: [Image.open(path).convert("RGB") for path in paths]  # noqa: E731
    return seconds(lambda: reference_vectors(network, processor, images()), 3) / batch


def has_vnni():
    described = Path("/proc/cpuinfo")
    return described.exists() and "vnni" in described.read_text()


def first_suggestions(name, count, seconds_per_photo):
    """Time the first suggestions for every photo of the folder that was just indexed."""
    with Library.open(crops(count), name) as library:
        took = seconds(library.suggest, 1)
        assert any(library.suggest().values())
    label = f"First suggestions with {name}, in photos indexed"
    return Figure(label, took / seconds_per_photo, at_most=100, detail=f"{took:.1f} s")


def run(count=300):
    install("siglip2")
    with peak_memory() as megabytes:
        ours = seconds_to_index(crops(count), descriptor="siglip2") / count
    limit = OPERATIONS_PER_PHOTO / int8_operations_per_second() / cores()
    command = [sys.executable, "-m", __name__]
    theirs = float(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])
    detail = f"{1 / ours:.1f} against {1 / theirs:.1f} photos/s; VNNI: {has_vnni()}"
    target = 3 if has_vnni() else 1.4
    yield Figure("Indexing with siglip2, times transformers", theirs / ours, target, detail=detail)
    yield Figure("Its memory, all processes, MB", megabytes[0], at_most=2500)
    yield Figure("Its share of the int8 limit", limit / ours, detail=f"{1 / limit:.1f} photos/s")
    yield first_suggestions("siglip2", count, ours)
    install("siglip")
    ours = seconds_to_index(crops(count), descriptor="siglip") / count
    yield first_suggestions("siglip", count, ours)


if __name__ == "__main__":
    print(reference_seconds_per_photo())
