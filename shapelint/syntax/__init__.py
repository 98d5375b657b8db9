"""Source text to IR. The only user of libcst."""
