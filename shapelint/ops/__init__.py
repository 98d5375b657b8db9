"""Pure shape functions, in one subpackage per library."""
