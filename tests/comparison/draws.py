"""The draws have no definition to fall back on: they must be R's."""

DEFINITIONS = {}
AGREEMENTS = {}
