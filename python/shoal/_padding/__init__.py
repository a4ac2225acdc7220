"""One padded program for many lengths. docs/rationale/lengths.md says how, and why."""
