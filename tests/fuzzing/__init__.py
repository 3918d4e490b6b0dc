"""Compare generated criteria, compiled and as plain Python. See `python -m tests.fuzzing -h`."""
