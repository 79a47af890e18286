"""The options and the output that subcommands share."""
