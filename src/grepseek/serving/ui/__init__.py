"""The page in the browser: ask your documents, watch the searches, open the evidence."""
