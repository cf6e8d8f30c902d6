"""The plain question-and-answer task, which imported logs also use."""
