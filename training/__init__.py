"""Rebuilds the local reader's weights from the committed wordings: `python -m training.fit`."""
