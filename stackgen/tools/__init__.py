"""EasyBuild and Spack behind one interface, so that no other code asks which tool it has."""

from stackgen.model import TOOLS, Tool
from stackgen.tools.easybuild import EasyBuildBackend
from stackgen.tools.interface import Backend
from stackgen.tools.spack import SpackBackend

DEFAULT_TOOL: Tool = TOOLS[0]
BACKENDS: tuple[Backend, ...] = (EasyBuildBackend(), SpackBackend())


def backend(tool: Tool) -> Backend:
    return BACKENDS[TOOLS.index(tool)]
