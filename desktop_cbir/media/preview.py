"""A worker's job: a photo's pixels for the screen."""

from desktop_cbir.media.formats import Original


def preview_pixels(job: tuple[Original, int]) -> tuple[int, int, bytes]:
    """Return the width, height and RGB bytes of a file, reduced to a shorter side."""
    from desktop_cbir.media.decode import decode  # Only workers load the decoders.

    image = decode(*job).image
    return image.width, image.height, image.tobytes()
