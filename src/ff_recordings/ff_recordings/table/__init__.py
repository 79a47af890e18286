"""The one path from the columns of any table or array to recordings."""
