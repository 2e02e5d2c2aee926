"""Made-up videos."""

import av
import numpy as np
from PIL import ImageOps

CODECS = {".avi": "mpeg4"}
FORMATS = {".mts": "mpegts"}


def save(
    path, shots, size=(128, 96), rate=10, matrix=None, tags=None, colour=None, tone=0, **options
):
    """Write (picture, seconds) shots as a video in the format that its name says.

    With a `tone` in hertz, it has a second of sound. `matrix` is the display matrix's a, b, c, d.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    suffix = path.suffix.lower()
    with av.open(str(path), "w", FORMATS.get(suffix), options=options) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(CODECS.get(suffix, "libx264"), rate)
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        stream.options = {"preset": "veryfast"} if suffix not in CODECS else {}
        for name, value in (colour or {}).items():
            setattr(stream.codec_context, name, value)
        if matrix:
            a, b, c, d = (value << 16 for value in matrix)
            stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 1 << 30])
        if tone:
            sound = container.add_stream("aac", 8000, layout="mono")
            wave = np.sin(np.arange(8000, dtype=np.float32) * (2 * np.pi * tone / 8000))[None]
            frame = av.AudioFrame.from_ndarray(wave, "fltp", "mono")
            frame.sample_rate = 8000
            container.mux([*sound.encode(frame), *sound.encode()])
        for picture, seconds in shots:
            fitted = ImageOps.pad(picture.convert("RGB"), size)
            for _ in range(round(seconds * rate)):
                container.mux(stream.encode(av.VideoFrame.from_image(fitted)))
        container.mux(stream.encode())
    return path
