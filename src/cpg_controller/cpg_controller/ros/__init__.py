"""The node cpg_controller."""
