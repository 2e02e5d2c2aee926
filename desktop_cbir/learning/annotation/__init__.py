"""Learning tags from vectors. Arrays only: nothing here knows of photos, files or names."""
