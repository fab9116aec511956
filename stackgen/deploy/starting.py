"""A released import path of `stackgen.deploy.init`."""

from stackgen.deploy.init import Machine, site_text, survey_machine

__all__ = ["Machine", "site_text", "survey_machine"]
