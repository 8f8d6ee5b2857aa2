"""The data sets of the lessons: two that ship with the package, and field data to download."""

from softcomp.data.cache import MissingDataError, cache_folder, download, is_available, load
from softcomp.data.registry import DATA_SETS

__all__ = ["DATA_SETS", "MissingDataError", "cache_folder", "download", "is_available", "load"]
