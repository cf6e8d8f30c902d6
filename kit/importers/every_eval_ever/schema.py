"""The fields of Every Eval Ever's two schemas that are read, up to version 0.3."""

from typing import Any

from msgspec import Struct, field

SCHEMA_VERSION = (0, 3)


class ModelInfo(Struct):
    id: str = ""
    name: str = ""


class Judge(Struct):
    model_info: ModelInfo = field(default_factory=ModelInfo)


class Judging(Struct):
    judges: list[Judge] = []


class MetricConfig(Struct):
    metric_name: str | None = None
    lower_is_better: bool = False
    max_score: Any = None
    llm_scoring: Judging | None = None


class SourceData(Struct):
    dataset_name: str = ""


class ScoreDetails(Struct):
    score: Any = None


class Generation(Struct):
    generation_args: Any = None


class Result(Struct):
    evaluation_name: str = ""
    evaluation_result_id: str | None = None
    source_data: SourceData | list[Any] | None = None
    metric_config: MetricConfig = field(default_factory=MetricConfig)
    score_details: ScoreDetails = field(default_factory=ScoreDetails)
    generation_config: Generation | None = None


class Details(Struct):
    file_path: str = ""
    total_rows: int | None = None


class Aggregate(Struct):
    """The record of a whole evaluation."""

    evaluation_id: str = ""
    evaluation_timestamp: Any = None
    evaluation_results: list[Result] = []
    detailed_evaluation_results: Details | None = None


class Input(Struct):
    raw: str
    formatted: str | None = None
    reference: list[str] | str | None = None  # One text, before version 0.2.1.
    choices: list[str] | None = None


class Output(Struct):
    raw: list[str] | str | None = None
    reasoning_trace: list[str] | str | None = None


class Evaluation(Struct):
    score: Any = None


class Tokens(Struct):
    input_tokens: Any = None
    output_tokens: Any = None
    total_tokens: Any = None
    input_tokens_cache_read: Any = None
    input_tokens_cache_write: Any = None
    reasoning_tokens: Any = None


class Performance(Struct):
    latency_ms: Any = None
    generation_time_ms: Any = None


class Instance(Struct):
    """A line of the samples file: one sample under one metric."""

    sample_id: str | int
    model_id: str
    input: Input
    evaluation: Evaluation
    schema_version: str = ""
    evaluation_id: str = ""
    evaluation_name: str = ""
    evaluation_result_id: str | None = None
    output: Output | None = None
    messages: list[dict[str, Any]] | None = None
    interactions: list[dict[str, Any]] | None = None  # The messages, in early versions.
    token_usage: Tokens | None = None
    performance: Performance | None = None
    error: str | None = None
    metadata: dict[str, Any] | None = None
