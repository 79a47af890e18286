"""The subcommands of `ffmodel`. They import what they need when they run, so help is quick."""
