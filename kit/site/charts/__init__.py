"""Chart geometry. Positions are percents of the plot, so that a chart fits any screen without scaling its text."""
