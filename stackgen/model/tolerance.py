"""A recipe's `tolerate:` section: the versions that are known to build well despite a flaw."""

from stackgen.model.fields import Many, Model, VersionField


class Tolerance(Model):
    """Versions that are exempt from a check. There are no ranges, so new versions are checked."""

    fuzz: Many[VersionField] = ()
    """The versions whose patches may apply where their context differs."""
    unknown_options: Many[VersionField] = ()
    """The versions that may be given an option which their build system reports as unknown."""
