"""A grader against people's labels: how often they agree, and the score that the raters would give."""
