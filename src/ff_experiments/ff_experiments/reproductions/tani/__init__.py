"""The experiments of Tani's paper."""
