"""Searching a folder's own files with the kernel."""
