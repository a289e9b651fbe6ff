"""What a credential or a piece of personal data looks like, and the one detector of both."""
