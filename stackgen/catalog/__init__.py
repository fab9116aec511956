"""A static web catalogue of a site's software, with the results of real runs."""

from stackgen.catalog.writing import WrittenCatalog, write_catalog

__all__ = ["WrittenCatalog", "write_catalog"]
