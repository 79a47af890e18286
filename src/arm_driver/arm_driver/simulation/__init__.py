"""The services that only a simulated arm has. The simulator itself is in ff_sim."""
