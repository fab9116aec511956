"""A user's first day with a module."""


def check_tally(cluster, module, tool, slash="\\"):
    """Both installers' modules must pass this, in both module tools."""
    smoke = cluster.project.root / "recipes/tally/smoke/sum"
    script = f"""
        module load {module}
        cd "$(mktemp -d -p "$HOME")"
        cc "{smoke}/smoke.c" -ltally -o by-hand && ./by-hand
        cmake -S "{smoke}" -B . >/dev/null && cmake --build . >/dev/null && ./smoke
        echo "$TALLY_MOTTO"
    """
    by_hand, by_cmake, motto = cluster.shell(script, tool).splitlines()
    assert by_hand == by_cmake == "sum is 42"
    assert motto.startswith(f'[exit 1] "$HOME" {slash} %(name)s in {cluster.prefix}/store/'), motto
    assert '99% of which is switches. In %(name)s, "' in " ".join(
        cluster.shell(f"module help {module}", tool).split()
    )
    whatis = "A library for stackgen's tests" if cluster.tool == "spack" else "Sums and maxima"
    assert whatis in cluster.shell(f"module whatis {module}", tool)


def compile_in_image(node, image, modules, module, project, options, then="true"):
    """Build a CMake project as a plain user, in an image that sees the tree at its own path."""
    tree = modules.parent.parent
    sandbox = ["bwrap", "--ro-bind", image, "/", "--dev", "/dev", "--proc", "/proc"]
    sandbox += ["--ro-bind", "/sys", "/sys", "--tmpfs", "/tmp", "--setenv", "HOME", "/tmp"]
    sandbox += ["--ro-bind", tree, tree, "--ro-bind", project, "/tmp/source"]
    script = f"""
        . /usr/share/lmod/lmod/init/bash
        set -e
        module use {modules}
        module load {module}
        echo $LOADEDMODULES
        cmake -S /tmp/source -B /tmp/build {" ".join(options)}
        cd /tmp/build
        cmake --build .
        {then}
    """
    return node.run("carol", *sandbox, "bash", "-c", script).stdout
