"""All that is particular to EasyBuild."""
