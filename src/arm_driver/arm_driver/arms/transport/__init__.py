"""What the arms talk to their hardware with: a serial bus, controllers and joint states."""
