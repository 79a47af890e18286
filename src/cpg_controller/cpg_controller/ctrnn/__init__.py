"""The kernels of the continuous-time RNN."""
