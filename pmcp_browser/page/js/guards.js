// Keeping the mouse and the keys from landing anywhere but on their target.
