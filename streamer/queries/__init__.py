"""The one query layer, under the command line, the Python API and the web."""
