"""Searching. `session` holds what the user has said, and `pipeline` turns that into a round."""
