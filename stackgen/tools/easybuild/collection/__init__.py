"""EasyBuild's own easyconfigs as builds of a site, and the trees that it has installed."""
