"""Recognises the text of scans and photos, on this machine."""
