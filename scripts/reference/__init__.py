"""The pages of docs/ that are made from the code. scripts/tool_docs.py writes them."""
