"""The higher level on-line: it keeps the plan, and changes it on the evidence."""
