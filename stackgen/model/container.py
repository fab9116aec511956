"""The container section of a site: the system that builds run in."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from stackgen.model.fields import Identifier, Many, Model, Prose, Scalar, Table, matching

ORIGINS = ("debian", "base", "image", "root")
"""The keys that say where an image comes from."""

_Place = Annotated[str, matching(r"[^\x00-\x1f-][^\x00-\x1f]*", "a path or an image's name")]


class Container(Model):
    """The container that builds run in. Give one of `debian`, `base`, `image` and `root`."""

    runtime: Literal["auto", "bubblewrap", "podman", "apptainer", "docker"] = "auto"
    """The runtime, unless `--runtime` names one. `auto` takes the first that works here."""
    debian: Annotated[str, matching(r"[a-z]+", "a Debian suite, such as trixie")] = "trixie"
    """The Debian suite to make the image from: with mmdebstrap, or else on its public image."""
    base: Annotated[str, matching(r"[\w/][\w./:@+-]*", "an image's name")] | None = None
    """A Debian or Ubuntu image to build on, such as a GPU vendor's."""
    image: _Place | None = None
    """A ready image: its name in a registry, or a `.sif` file."""
    root: _Place | None = None
    """A ready system in a folder."""
    packages: Many[Annotated[str, matching(r"[a-z0-9][a-z0-9+.=:~-]*", "a Debian package")]] = ()
    """Debian packages to add to the compilers, build tools and Lmod that every image gets."""
    setup: Many[Prose] = ()
    """Shell commands that finish the image. They run as root, with the network."""
    apt_sources: Many[Annotated[str, matching(r"(deb |\w+://)[^\n]+", "a URL or a deb line")]] = ()
    """Where mmdebstrap gets packages, in place of Debian's own archive."""
    mounts: Many[_Place] = ()
    """Folders of this machine that builds see, read-only and at the same path."""
    env: Table[Identifier, Scalar] = {}
    """Variables that are set in the container, such as `MODULEPATH`."""

    @property
    def bootstraps(self) -> bool:
        """Whether the image is plain Debian, which can be made with no registry."""
        return not (self.base or self.image or self.root)

    def under(self, upper: "Container") -> "Container":
        """This container with the keys that `upper` states. An image has only one origin."""
        keys = set(self.model_fields_set)
        if not upper.model_fields_set.isdisjoint(ORIGINS):
            keys -= {*ORIGINS, "apt_sources"}
        if upper.image or upper.root:
            keys -= {"packages", "setup"}
        stated = {key: getattr(self, key) for key in keys}
        stated |= {key: getattr(upper, key) for key in upper.model_fields_set}
        return Container(**stated | {"env": self.env | upper.env})

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        origins = [key for key in ("base", "image", "root") if getattr(self, key)]
        if self.debian != Container.model_fields["debian"].default:
            origins.insert(0, "debian")
        if len(origins) > 1:
            raise ValueError(f"give only one of {' and '.join(origins)}")
        if (self.image or self.root) and (self.packages or self.setup):
            raise ValueError(
                "a ready image is used as it is; to add to an image, name it as `base`"
            )
        if self.apt_sources and not self.bootstraps:
            raise ValueError("apt_sources goes with `debian` only")
        return self
