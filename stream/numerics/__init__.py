"""The arithmetic: arrays in, arrays out, compiled by numba. It knows nothing of names, files or servers."""
