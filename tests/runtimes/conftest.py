from tests.install.conftest import cache, lab

__all__ = ["cache", "lab"]
