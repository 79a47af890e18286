"""Moving the arm along given joint positions, as replay and park do."""
