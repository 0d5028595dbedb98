"""`harness replay`: running flows on servers of their own."""
