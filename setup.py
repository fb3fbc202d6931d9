"""Finds the packages; pyproject.toml cannot, because two of them live outside the tipeline folder."""

from setuptools import find_namespace_packages, find_packages, setup

resources = [f"tipeline.resources.{name}" for name in find_namespace_packages("resources", exclude=["*__pycache__"])]
setup(packages=[*find_packages(include=["tipeline*"]), "tipeline.migrations", "tipeline.resources", *resources])
