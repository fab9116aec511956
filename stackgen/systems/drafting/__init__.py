"""What `stackgen new` learns from the files of a build system."""
