"""Channels: how vectors are packed, centred on a library, and searched approximately."""
