"""Lets a command skip work whose inputs have not changed. It knows nothing of packages.

`inputs` records what a piece of work reads, and `entries` keeps that beside the work's result.
"""
