"""A teaching session: a person guides the arm through several takes."""
