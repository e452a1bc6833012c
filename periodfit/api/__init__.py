"""The Python API. Its keywords are the command line's options, and the commands are thin over it."""
