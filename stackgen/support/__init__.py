"""Plumbing that knows nothing of packages: files, locks, digests, processes and output formats."""
