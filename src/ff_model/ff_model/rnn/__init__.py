"""The Jordan network: its SIMD kernels, its trainer and error regression."""
