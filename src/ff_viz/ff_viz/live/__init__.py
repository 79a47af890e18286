"""What the live views show: the recent past and the plan, as arrays."""
