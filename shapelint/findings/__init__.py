"""What an analysis produces, as plain data."""
