"""Easyconfigs as the maintainers of EasyBuild's public collection write them."""
