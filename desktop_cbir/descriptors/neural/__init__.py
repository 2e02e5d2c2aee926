"""Neural descriptors: fetched once, built into ONNX graphs here, and run in worker processes."""
