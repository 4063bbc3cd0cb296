"""The Python API. Its public names are those that `stream` exports."""
