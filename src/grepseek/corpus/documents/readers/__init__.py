"""One reader for each format. Each turns a file into a stream of blocks, and `choice` picks among them."""
