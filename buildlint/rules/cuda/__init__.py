"""What nvcc and the toolkit's headers refuse."""
