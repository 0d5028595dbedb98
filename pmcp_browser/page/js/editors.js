// Rich-text and code editors, which keep a text and a selection of their own.
