"""Draws a sheet for raters, stores the labels that come back, and sets a grader against them."""

from kit.judging.checking import every_check, judge_check
from kit.judging.drawing import Drawn, judge_draw
from kit.judging.labelling import StoredLabels, judge_label

__all__ = ["Drawn", "StoredLabels", "every_check", "judge_check", "judge_draw", "judge_label"]
