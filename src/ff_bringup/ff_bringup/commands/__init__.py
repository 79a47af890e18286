"""The subcommands. A module lists its own in COMMANDS, and imports what is slow inside them."""
