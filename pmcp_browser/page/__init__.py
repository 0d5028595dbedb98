"""Tabs and what is in them: reading a page, acting on it, and telling what that caused."""
