"""PDF: its text, its tables and pictures of its pages."""
