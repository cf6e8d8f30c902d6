"""What a task, a grader or a format supplies, and how the kit finds it."""
