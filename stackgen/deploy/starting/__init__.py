"""A first site file, from what this machine has."""

from stackgen.deploy.starting.machine import Machine, survey_machine
from stackgen.deploy.starting.site_text import site_text

__all__ = ["Machine", "site_text", "survey_machine"]
