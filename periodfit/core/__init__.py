"""Arrays, observations, settings and the model protocol. Imports nothing else of ours."""
