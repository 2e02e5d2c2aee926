"""What the window needs from the layers below, which it may not import: values, and no store."""

from desktop_cbir.catalogue.folders import Revisions
from desktop_cbir.catalogue.photos import PhotoRow
from desktop_cbir.catalogue.query import Query
from desktop_cbir.catalogue.searches import StoredSearch, dump_filter, load_filter
from desktop_cbir.descriptors.descriptor import on_disk
from desktop_cbir.descriptors.encoder import Cutout
from desktop_cbir.descriptors.neural.models import MODELS
from desktop_cbir.indexing.order import Attention
from desktop_cbir.library.browser import Atlas
from desktop_cbir.media.dates import Dated
from desktop_cbir.media.samples import make_sample_folder
from desktop_cbir.search.curves import Tally
from desktop_cbir.search.periods import period
from desktop_cbir.search.rounds import Guess, Moment, Round
from desktop_cbir.search.wording import Wording

__all__ = [
    "MODELS",
    "Atlas",
    "Attention",
    "Cutout",
    "Dated",
    "Guess",
    "Moment",
    "PhotoRow",
    "Query",
    "Revisions",
    "Round",
    "StoredSearch",
    "Tally",
    "Wording",
    "dump_filter",
    "load_filter",
    "make_sample_folder",
    "on_disk",
    "period",
]
