"""The state machine that the worker, replay, the demo and the Python API all run. It does no I/O."""
