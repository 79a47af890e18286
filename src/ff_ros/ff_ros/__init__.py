"""What every ffmodel node shares: start-up, QoS, heartbeats and message conversions."""
