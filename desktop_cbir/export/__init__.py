"""Tags out to tables, sidecars, copies and originals, and in from tables, by photo id."""
