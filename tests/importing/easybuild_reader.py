"""Real EasyBuild's reading of easyconfigs: `python easybuild_reader.py read|time LIST OUT`.

LIST has one path a line. OUT becomes a pickle: of the seconds that loading takes, or, by path, of
the file name and the parameters that differ from their defaults, or the error. It runs in a process
of its own, as a plain user, because EasyBuild keeps global state and refuses root.
"""

import pickle
import sys
import time
from contextlib import suppress
from pathlib import Path

from easybuild.framework.easyconfig import easyconfig
from easybuild.framework.easyconfig.default import DEFAULT_CONFIG
from easybuild.framework.easyconfig.easyconfig import EasyConfig, resolve_template
from easybuild.framework.easyconfig.templates import ALTERNATIVE_EASYCONFIG_TEMPLATES
from easybuild.tools.options import set_up_configuration


class Templates(dict):
    """Leaves in place the templates that have a value only while a build runs."""

    def __missing__(self, key):
        usual = ALTERNATIVE_EASYCONFIG_TEMPLATES.get(key, key)
        return self.get(usual, f"%({usual})s")


def describe(config):
    templates = Templates(config.template_values)
    defaults = {**DEFAULT_CONFIG, **config.extra_options}
    parameters = {
        key: resolve_template(value, templates)
        for key, (value, *_) in config._config.items()
        if value != defaults.get(key, [None])[0]
    }
    return {
        "filename": resolve_template(config.filename(), templates),
        "module": config.full_mod_name,
        "parameters": parameters,
        "default_source_urls": resolve_template(defaults["source_urls"][0], templates),
    }


def seconds_to_load(paths):
    """Validation is left out: it looks for packages of the operating system."""
    started = time.process_time()
    for path in paths:
        with suppress(Exception):
            EasyConfig(path, validate=False)
    return time.process_time() - started


def read(paths):
    # Dependencies are compared as written: skip the slow search for each one's subtoolchain.
    easyconfig.robot_find_subtoolchain_for_dep = lambda *args, **keywords: None
    readings = {}
    for path in paths:
        try:
            readings[path] = describe(EasyConfig(path, validate=False))
        except Exception as error:
            readings[path] = {"error": str(error)}
    return readings


def main(task, listing, out):
    set_up_configuration(args=["--local-var-naming-check=log"], silent=True)
    answer = (read if task == "read" else seconds_to_load)(Path(listing).read_text().splitlines())
    Path(out).write_bytes(pickle.dumps(answer))


if __name__ == "__main__":
    main(*sys.argv[1:])
