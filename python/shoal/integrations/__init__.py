"""Shoal within other libraries' trainers. Each module needs its library, and imports it."""
