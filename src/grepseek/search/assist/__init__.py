"""Assisted search: the same commands, with other spellings found, lines ranked and filters relaxed."""
