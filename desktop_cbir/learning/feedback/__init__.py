"""Relevance feedback on arrays alone: rows in, scores out."""
