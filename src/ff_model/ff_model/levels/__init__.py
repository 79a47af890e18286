"""The two levels of Tani's network, what they learn from, and the schedule between them."""
