"""Tasks on a whole simulated arm, which sees through its camera."""
