"""The middleware: confinement to this host, and qualities of service."""
