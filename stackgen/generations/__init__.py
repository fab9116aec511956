"""The published states of a tree's modules, as they are stored. This needs no project or tool."""
