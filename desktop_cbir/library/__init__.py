"""The one entry point. `Library` takes paths and returns records; its parts work by photo id."""

from desktop_cbir.library.library import Library

__all__ = ["Library"]
