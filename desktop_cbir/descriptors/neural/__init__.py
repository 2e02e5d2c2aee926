"""Neural descriptors: fetched once, built into ONNX graphs here, and run in worker processes."""

import os

# ONNX Runtime reads this once, as it loads, and every import of it lies within this package.
# Without it, it stores an id for the computer and queues events for Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
