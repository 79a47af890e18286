"""The simulated arm's tasks, their scripted teachers, and their trials."""
