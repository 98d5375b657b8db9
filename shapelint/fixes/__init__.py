"""Typed edits, fault localization and the fix safety policy."""
