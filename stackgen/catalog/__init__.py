"""A static web catalogue of a site's software, with the results of real runs."""

from stackgen.catalog.writing import Written, write_catalog

__all__ = ["Written", "write_catalog"]
