"""What every recording goes through after its reader, whatever its format."""
