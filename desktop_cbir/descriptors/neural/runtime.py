"""Running a built model. This belongs in worker processes, which keep their sessions open."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from desktop_cbir.base.arrays import Floats, Ints, unit
from desktop_cbir.base.processes import cores
from desktop_cbir.descriptors.profile import CPU, Runtime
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


def run_image_tower(runtime: Runtime, picture: Floats) -> list[Floats]:
    """Return a prepared picture's (k, d) unit vectors, and then its tower's extra outputs."""
    session = _session(runtime.folder / "image.onnx", runtime.provider, runtime.threads)
    vectors, *extras = session.run(None, {"input": picture})
    return [unit(vectors[0]), *extras]


def run_text_tower(folder: Path, phrases: Sequence[Floats | Ints]) -> Floats:
    """Return a unit vector for each prepared phrase."""
    return run(_session(folder / "text.onnx", CPU, 1), phrases)
