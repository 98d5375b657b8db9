"""Models of library functions that need the interpreter. `interp.externals` imports each on first use."""
