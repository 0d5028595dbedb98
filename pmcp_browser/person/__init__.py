"""What a person sees and does in the console, on this side."""
