"""The fields of an Inspect log that are read. The decoder passes over all others."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

LOG_VERSION = 2


class Versioned(Struct):
    version: int = LOG_VERSION


class Dataset(Struct):
    samples: int | None = None
    sample_ids: list[str | int] | None = None
    shuffled: bool | None = None


class EvalConfig(Struct):
    epochs: int | None = None
    limit: Any = None


class Scorer(Struct):
    name: str
    options: dict[str, Any] | None = None


class Spec(Struct):
    task: str
    model: str
    created: str | None = None
    dataset: Dataset = field(default_factory=Dataset)
    config: EvalConfig = field(default_factory=EvalConfig)
    model_generate_config: Any = None
    model_roles: dict[str, Any] | None = None
    packages: dict[str, str] = {}
    scorers: list[Scorer] | None = None


class Step(Struct):
    solver: str = ""
    params: dict[str, Any] = {}


class Plan(Struct):
    steps: list[Step] = []
    config: Any = None


class Metric(Struct):
    value: Any = None


class Total(Struct):
    name: str
    scorer: str | None = None
    reducer: str | None = None
    metrics: dict[str, Metric] = {}


class Results(Struct):
    total_samples: int = 0
    scores: list[Total] = []
    headline: dict[str, Any] | None = None
    # Version 1 had one scorer, and its metrics stood here.
    scorer: Scorer | None = None
    metrics: dict[str, Metric] = {}


class Header(Struct):
    eval: Spec
    status: str = "started"
    plan: Plan | None = None
    results: Results | None = None


class ToolCall(Struct):
    function: str = ""
    arguments: Any = None


class ChatMessage(Struct):
    role: str = "assistant"
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[ToolCall] | None = None
    model: str | None = None


class Choice(Struct):
    message: ChatMessage
    stop_reason: str | None = None


class Tokens(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0
    input_tokens_cache_read: int | None = None
    input_tokens_cache_write: int | None = None
    reasoning_tokens: int | None = None


class Output(Struct):
    choices: list[Choice] = []
    completion: str | None = None
    usage: Tokens | None = None
    time: float | None = None
    error: str | None = None


class Score(Struct):
    value: Any = None
    explanation: str | None = None
    reason: str | None = None


class Failure(Struct):
    message: str = ""


class Limit(Struct):
    type: str = ""


class Sample(Struct):
    id: str | int
    input: str | list[ChatMessage]
    epoch: Annotated[int, Meta(ge=1)] = 1
    choices: list[str] | None = None
    target: str | list[str] | None = None
    messages: list[ChatMessage] = []
    output: Output = field(default_factory=Output)
    scores: dict[str, Score] | None = None
    score: Score | None = None  # Version 1.
    metadata: dict[str, Any] | None = None
    model_usage: dict[str, Tokens] = {}
    total_time: float | None = None
    working_time: float | None = None
    error: Failure | None = None
    limit: Limit | None = None
    attachments: dict[str, str] = {}


class Event(Struct):
    event: Any = None
    type: Any = None
    action: Any = None
    name: Any = None
    model: Any = None


class TracedSample(Sample):
    """Events are most of a log, so only the first samples are read with them."""

    events: list[Event] = []
