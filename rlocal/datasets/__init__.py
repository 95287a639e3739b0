"""Small published data sets. `files/SOURCES.md` credits them."""
