"""SigLIP's speed against `transformers`, and against this processor's int8 limit."""

import subprocess
import sys

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from desktop_cbir.base.processes import cores
from desktop_cbir.descriptors.neural import runtime
from desktop_cbir.descriptors.neural.install import install
from tests.benchmarks.libraries import crops, seconds_to_index
from tests.benchmarks.measuring import Figure, peak_memory, seconds

# Two operations for each weight of the 12 layers, for each of the 196 patches.
OPERATIONS_PER_PHOTO = 2 * 196 * 12 * 12 * 768**2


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

    _, network, processor = published("siglip")
    paths = sorted(crops(300).glob("*/*.jpg"))[:batch]
    images = lambda: [Image.open(path).convert("RGB") for path in paths]  # noqa: E731
    return seconds(lambda: reference_vectors(network, processor, images()), 3) / batch


def run(count=300):
    install("siglip")
    with peak_memory() as megabytes:
        ours = seconds_to_index(crops(count), descriptor="siglip") / count
    limit = OPERATIONS_PER_PHOTO / int8_operations_per_second() / cores()
    command = [sys.executable, "-m", __name__]
    theirs = float(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])
    detail = f"{1 / ours:.1f} against {1 / theirs:.1f} photos/s"
    yield Figure("Indexing with siglip, times transformers", theirs / ours, 3, detail=detail)
    yield Figure("Its memory, all processes, MB", megabytes[0], at_most=2500)
    yield Figure("Its share of the int8 limit", limit / ours, detail=f"{1 / limit:.1f} photos/s")


if __name__ == "__main__":
    print(reference_seconds_per_photo())
