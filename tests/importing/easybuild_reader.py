"""Real EasyBuild's reading of easyconfigs: `python easybuild_reader.py LIST OUT`.

LIST has one path a line. OUT becomes a pickle of the seconds that loading took and, by path, the
file name and the parameters that differ from their defaults, or the error. It runs in a process of
its own, as a plain user, because EasyBuild keeps global state and refuses root.
"""

import pickle
import sys
import time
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


def main(listing, out):
    set_up_configuration(args=["--local-var-naming-check=log"], silent=True)
    # Dependencies are compared as written: skip the slow search for each one's subtoolchain.
    easyconfig.robot_find_subtoolchain_for_dep = lambda *args, **keywords: None
    readings, seconds = {}, 0.0
    for path in Path(listing).read_text().splitlines():
        started = time.process_time()
        try:
            config = EasyConfig(path, validate=False)
            seconds += time.process_time() - started
            readings[path] = describe(config)
        except Exception as error:
            readings[path] = {"error": str(error)}
    Path(out).write_bytes(pickle.dumps((seconds, readings)))


if __name__ == "__main__":
    main(*sys.argv[1:])
