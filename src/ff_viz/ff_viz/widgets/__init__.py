"""Qt widgets that several windows share."""
