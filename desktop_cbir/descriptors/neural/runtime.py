"""Running a built model. This belongs in worker processes, which keep their sessions open."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from PIL import Image

from desktop_cbir.base.arrays import Floats, Ints, unit
from desktop_cbir.base.processes import cores
from desktop_cbir.descriptors.neural import inputs
from desktop_cbir.descriptors.neural.models import CPU, Installed
from desktop_cbir.errors import ModelError, reason

onnxruntime.disable_telemetry_events()


def open_session(model: bytes | Path, provider: str = CPU, threads: int = 0) -> Any:
    """Return an ONNX Runtime session. No thread count means all cores."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # A thread that spins while it waits would take a core from indexing.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    if provider == "CUDAExecutionProvider":
        onnxruntime.preload_dlls()  # Finds the CUDA libraries that pip installed.
    providers = list(dict.fromkeys([provider, CPU]))
    return onnxruntime.InferenceSession(model, options, providers=providers)


def outputs(session: Any, sample: Floats | Ints) -> Floats:
    """Return the unit vectors for a prepared picture or phrase: its own, then any patches'."""
    return unit(session.run(None, {"input": sample})[0][0])


def run(session: Any, samples: Sequence[Floats | Ints]) -> Floats:
    """Return a unit vector for each prepared picture or phrase, with a sample on each core."""
    with ThreadPoolExecutor(cores()) as threads:
        return np.stack(list(threads.map(lambda sample: outputs(session, sample)[0], samples)))


@lru_cache(maxsize=2)
def _session(path: Path, provider: str, threads: int) -> Any:
    try:
        return open_session(path, provider, threads)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(
            f"The model in {path.parent} cannot be loaded; delete that folder to fetch it again. "
            f"({reason(error)})"
        ) from error


def describe_image(model: Installed, image: Image.Image, threads: int) -> tuple[Floats, Floats]:
    """Return a picture's vector and any patches' as (1 + n, d), and their (n, n) attention."""
    session = _session(model.folder / "image.onnx", model.provider, threads)
    vectors, *attention = session.run(None, {"input": inputs.patches(model.name, image)})
    return unit(vectors[0]), np.mean(attention, 0) if attention else np.empty((0, 0))


def describe_phrases(model: Installed, phrases: Sequence[str]) -> Floats:
    """Return the phrases' vectors, which compare with pictures' vectors by the dot product."""
    session = _session(model.folder / "text.onnx", CPU, 1)
    return run(session, list(map(_phrase_reader(model), phrases)))


@lru_cache(maxsize=1)
def _phrase_reader(model: Installed) -> Callable[[str], Floats | Ints]:
    return inputs.PHRASE_READERS[model.name](model.folder)
