"""The formats of both databases. A released step never changes: add a new one."""

from desktop_cbir.catalogue.formats import format_1, format_2, format_3
from desktop_cbir.catalogue.migrations import Migration

CATALOGUE: list[Migration] = [
    format_1.CATALOGUE,
    format_2.upgrade_catalogue,
    format_3.upgrade_catalogue,
]
CACHE: list[Migration] = [format_1.CACHE, format_2.CACHE, format_3.CACHE]
