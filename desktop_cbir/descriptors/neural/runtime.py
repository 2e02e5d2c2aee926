"""Running a built model. This belongs in worker processes, which keep their sessions open."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from desktop_cbir.base.arrays import Floats, Ints, unit
from desktop_cbir.base.processes import cores
from desktop_cbir.descriptors.profile import CPU, Runtime
from desktop_cbir.errors import ModelError, reason

onnxruntime.disable_telemetry_events()

# It reaches any maker's card, through Direct3D 12, Vulkan or Metal.
WEB_GPU = "WebGpuExecutionProvider"
# The plain ONNX Runtime has Core ML on macOS. The others come with its other packages.
_BUILT_IN = (
    *("CUDAExecutionProvider", "MIGraphXExecutionProvider"),
    *("DmlExecutionProvider", "CoreMLExecutionProvider"),
)


def cards() -> list[str]:
    """Return the providers that may reach a graphics card on this computer."""
    built_in = [name for name in _BUILT_IN if name in onnxruntime.get_available_providers()]
    return built_in + [WEB_GPU] * bool(_web_gpu_devices())


@cache
def _web_gpu_devices() -> list[Any]:
    with suppress(Exception):  # Not every system has the plugin, or what it needs to load.
        import onnxruntime_ep_webgpu

        onnxruntime.register_execution_provider_library(
            WEB_GPU, onnxruntime_ep_webgpu.get_library_path()
        )
        return [each for each in onnxruntime.get_ep_devices() if each.ep_name == WEB_GPU]
    return []


def open_session(model: bytes | Path, provider: str = CPU, threads: int = 0) -> Any:
    """Return an ONNX Runtime session. No thread count means all cores.

    If the `provider` cannot start, as when its card has gone, the processor stands in.
    """
    if provider != CPU:
        with suppress(Exception):  # Each provider fails in ways of its own.
            return _open_on_card(model, provider, _options(threads))
    return onnxruntime.InferenceSession(model, _options(threads), providers=[CPU])


def _open_on_card(model: bytes | Path, provider: str, options: Any) -> Any:
    if provider == WEB_GPU:
        options.add_provider_for_devices([_web_gpu_devices()[0]], {})
        return onnxruntime.InferenceSession(model, options)
    if provider == "CUDAExecutionProvider":
        onnxruntime.preload_dlls()  # Finds the CUDA libraries that pip installed.
    return onnxruntime.InferenceSession(model, options, providers=[provider, CPU])


def _options(threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # A thread that spins while it waits would take a core from indexing.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    return options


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
