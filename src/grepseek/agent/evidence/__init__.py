"""What an answer rests on: numbered passages, citations and sources."""
