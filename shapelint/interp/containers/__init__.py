"""Lists, dicts, subscripts and iteration."""
