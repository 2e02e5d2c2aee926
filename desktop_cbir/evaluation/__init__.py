"""Measuring retrieval and annotation against a known truth."""
