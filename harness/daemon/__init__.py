"""The daemon: one gateway to the servers of every workspace, and the console that watches them."""
