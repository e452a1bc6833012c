"""The options of the spectrum. Nothing numeric is imported here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SpectrumOptions:
    PANEL = "Writing"
