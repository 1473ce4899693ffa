"""Readers: each recognises one format by content and yields records."""
