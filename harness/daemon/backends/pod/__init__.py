"""The program in a workspace's pod, and what a gateway says to it."""
