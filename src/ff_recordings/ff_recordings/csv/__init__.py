"""CSV files and other delimited text."""
