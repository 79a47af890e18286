"""The lower level on-line: from the plan and the senses to the arm's command."""
