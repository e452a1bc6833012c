"""Measurements of accuracy and speed. Not part of the installed package."""
