"""A user's first day with a module."""


def check_tally(cluster, module, tool):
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
    assert motto.startswith(f'[exit 1] "$HOME" \\ %(name)s in {cluster.prefix}/store/')
    assert '99% of which is switches. In %(name)s, "' in " ".join(
        cluster.shell(f"module help {module}", tool).split()
    )
    assert "Sums and maxima" in cluster.shell(f"module whatis {module}", tool)
