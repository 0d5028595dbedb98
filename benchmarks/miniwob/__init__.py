"""Scripts that play MiniWoB++ through the browser's tools. Importing this registers them all."""

from benchmarks.miniwob import forms, pictures, widgets  # noqa: F401
