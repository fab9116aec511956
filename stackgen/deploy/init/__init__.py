"""A first site file, from what this machine has."""

from stackgen.deploy.init.machine import Machine, survey_machine
from stackgen.deploy.init.site_text import site_text

__all__ = ["Machine", "site_text", "survey_machine"]
