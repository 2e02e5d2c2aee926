"""Made-up videos."""

import av
from PIL import ImageOps

CODECS = {".avi": "mpeg4"}
FORMATS = {".mts": "mpegts"}


def save(path, shots, size=(128, 96), rate=10, rotation=0, tags=None, colour=None, **options):
    """Write (picture, seconds) shots as a video in the format that its name says."""
    path.parent.mkdir(parents=True, exist_ok=True)
    suffix = path.suffix.lower()
    with av.open(str(path), "w", FORMATS.get(suffix), options=options) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(CODECS.get(suffix, "libx264"), rate)
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        stream.options = {"preset": "veryfast"} if suffix not in CODECS else {}
        for name, value in (colour or {}).items():
            setattr(stream.codec_context, name, value)
        if rotation:
            stream.set_display_rotation(rotation)
        for picture, seconds in shots:
            fitted = ImageOps.pad(picture.convert("RGB"), size)
            for _ in range(round(seconds * rate)):
                container.mux(stream.encode(av.VideoFrame.from_image(fitted)))
        container.mux(stream.encode())
    return path
