"""A trajectory in a browser: what the report and the page for asking share."""
