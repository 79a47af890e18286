"""From the generated motion to what the joints, the hand and the grippers are told."""
