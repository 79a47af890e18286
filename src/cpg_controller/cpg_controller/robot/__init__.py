"""Motor programs for the arm on the table: babbling, the map, training and playing."""
