"""Runs a step's Python on stand-ins, and ends its records where it needs a value."""
