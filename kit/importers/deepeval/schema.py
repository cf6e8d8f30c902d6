"""The fields of a DeepEval test run that are read."""

from typing import Any

from msgspec import Struct, field


class Named(Struct, rename="camel"):
    """DeepEval writes its names in camel case."""


class MetricResult(Named):
    name: str = ""
    metric: str = ""  # The name, before version 1.
    threshold: float | None = None
    success: bool | None = None
    score: float | None = None
    reason: str | None = None
    error: str | None = None
    flaky: bool = False  # It does not decide its test case.
    evaluation_model: str | None = None
    evaluation_cost: float | None = None
    input_token_count: int | None = None
    output_token_count: int | None = None


class Turn(Named):
    role: str | None = None
    content: str | None = None
    input: str | None = None  # Before version 3, a turn was a test case with both sides.
    actual_output: str | None = None
    retrieval_context: list[Any] | None = None
    tools_called: list[Any] | None = None


class Case(Named):
    """A test case of one turn, or a conversation."""

    name: str = ""
    input: str | None = None
    scenario: str | None = None
    actual_output: str | None = None
    expected_output: str | None = None
    context: list[Any] | None = None
    retrieval_context: list[Any] | None = None
    tools_called: list[Any] | None = None
    turns: list[Turn] = []
    success: bool | None = None
    metrics_data: list[MetricResult] | None = None
    metrics_metadata: list[MetricResult] | None = None  # Before version 1.
    token_cost: float | None = None
    input_token_count: int | None = None
    output_token_count: int | None = None
    completion_time: float | None = None
    metadata: dict[str, Any] | None = None
    additional_metadata: dict[str, Any] | None = None

    @property
    def metrics(self) -> list[MetricResult]:
        return self.metrics_data or self.metrics_metadata or []


class MetricScores(Named):
    metric: str
    scores: list[float | None] = []


class Summary(Named):
    """All of a test run but its cases."""

    identifier: str | None = None
    test_file: str | None = None
    dataset_alias: str | None = None
    hyperparameters: dict[str, Any] | None = None
    metrics_scores: list[MetricScores] = field(default_factory=list)
    test_passed: int | None = None
    test_failed: int | None = None
