"""The Jinja environment. Templates hold layout only: what they are given is already quoted."""

from functools import cache
from typing import TYPE_CHECKING

from stackgen.paths import shipped

if TYPE_CHECKING:
    import jinja2


@cache
def _template(name: str) -> "jinja2.Template":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped() / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.clear()  # They would be copied for every file, and no template uses them.
    return environment.get_template(name)


def fill_template(template: str, /, **values: object) -> bytes:
    return _template(template).render(values).encode()
