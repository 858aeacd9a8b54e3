"""One reader for each format. Each turns a file into blocks, and `file_types` picks among them."""
