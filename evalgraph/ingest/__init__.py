"""What a command changes in the store, and the audit of what it holds."""
