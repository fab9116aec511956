"""Renders builds as easyconfigs for EasyBuild 5."""
