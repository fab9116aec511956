"""A site's `deploy:` and `slurm:` sections."""

from stackgen.model.fields import Model


class Deploy(Model):
    """How modules are published."""


class Slurm(Model):
    """How builds are handed to Slurm."""
