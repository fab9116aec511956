"""Reads easyconfigs, and turns those of one package into a recipe and its builds."""
