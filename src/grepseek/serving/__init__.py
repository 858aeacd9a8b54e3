"""A corpus for other processes: the search server, Ray shards and MCP."""
