"""What ffmodel's nodes and commands share: start-up, the network, topics, and a client."""
