"""Proves that a step's Python need not run, or undoes what it has done."""
