"""One search: what the user asks for, the rounds that answer it, and its undo."""

from desktop_cbir.search.pictures import picture_from_file
from desktop_cbir.search.query import Query
from desktop_cbir.search.rounds import PseudoLabel, Round, run_round, tag_matches
from desktop_cbir.search.session import Search, open_search, start_search

__all__ = [
    "PseudoLabel",
    "Query",
    "Round",
    "Search",
    "open_search",
    "picture_from_file",
    "run_round",
    "start_search",
    "tag_matches",
]
