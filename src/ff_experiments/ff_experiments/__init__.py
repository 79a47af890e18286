"""The paper's task, its scripted teacher and the demo."""
