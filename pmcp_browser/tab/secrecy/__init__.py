"""A session's secrets, and keeping them out of what its pages show."""
