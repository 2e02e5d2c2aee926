"""A worker's job: a photo's pixels for the screen."""


def preview_pixels(job: tuple[str, int]) -> tuple[int, int, bytes]:
    """Return the width, height and RGB bytes of a file, reduced to a shorter side."""
    from desktop_cbir.media.decode import decode  # Only workers load the decoders.

    image = decode(*job).image
    return image.width, image.height, image.tobytes()
