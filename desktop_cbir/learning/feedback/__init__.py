"""Relevance feedback on arrays: Yap and Wu's method, its baselines, and the default method."""
