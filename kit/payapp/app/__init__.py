"""The local pre-check app, and its screenshots."""
