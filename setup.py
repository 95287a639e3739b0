"""Build script. The configuration is in setup.cfg."""

from setuptools import setup

setup()
