"""From the user's tags and the photos' vectors to suggested tags."""

from desktop_cbir.tagging.suggester import SHOWN_CONFIDENCE, Suggester, TagSummary
from desktop_cbir.tagging.training import RegionOptions
from desktop_cbir.tagging.vocabulary import load_keyword_list

__all__ = ["SHOWN_CONFIDENCE", "RegionOptions", "Suggester", "TagSummary", "load_keyword_list"]
