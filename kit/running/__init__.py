"""Recording a run: plan it, ask the arm, keep each answer as it arrives."""

from kit.running.asking import Progress
from kit.running.recording import Recorded, record
from kit.running.request import Request

__all__ = ["Progress", "Recorded", "Request", "record"]
