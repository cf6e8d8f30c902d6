"""What a provider's error means: that one input was filtered, or that no call of this run can succeed."""

import json
import re
from collections.abc import Mapping
from typing import Any

from kit.running.chat.attempt import Arrival

_BY_STATUS = {
    401: "check API_KEY",
    402: "check the account's balance",
    403: "check API_KEY, and that it may use this MODEL",
    404: "check MODEL, and BASE_URL, which often ends in /v1",
    405: "check BASE_URL, which often ends in /v1",
}
_REDIRECTED = "a redirect is never followed, so set BASE_URL to the final address"

# A status cannot tell these apart: OpenRouter's filter answers 403, Azure's 400, and a spent quota is a 429.
_FILTERED = re.compile(
    r"\b(?:content_filter|content_policy_violation|ResponsibleAIPolicyViolation|flagged_input|data_inspection_failed"
    r"|(?:input|prompt|content) (?:was|has been) flagged|requires moderation|Content Exists Risk)\b",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"insufficient_quota|billing_hard_limit_reached|billing_not_active|exceeded_current_quota_error"
    r"|credit balance is too low"
)
_BY_WORDS = (
    (re.compile(r"API_KEY_INVALID|API key not valid|(?:incorrect|invalid) API key", re.I), _BY_STATUS[401]),
    (re.compile(r"model_not_found|invalid[ _]model|not a valid model|model not exist", re.I), "check MODEL"),
)
_TOO_LONG = re.compile(r"context[ _](?:length|window|size|limit)|too long|input.{0,3}tokens", re.IGNORECASE)
_A_BAD_FIELD = re.compile(
    r"unsupported[ _](?:parameter|value)|unrecognized request argument|unknown[ _](?:parameter|name|field)"
    r"|extra_forbidden|extra inputs are not permitted",
    re.IGNORECASE,
)
_FIXED_FIELDS = ("model", "stream")


def was_filtered(arrival: Arrival) -> bool:
    return arrival.status in (200, 400, 403, 422, 451) and _FILTERED.search(arrival.error_body) is not None


def remedy(arrival: Arrival, fields: Mapping[str, Any]) -> str | None:
    """What the user has to change, where no other item would fare better. `fields` are those of every request."""
    status, body = arrival.status or 0, arrival.error_body
    if was_filtered(arrival):
        return None
    if 300 <= status < 400:
        return _REDIRECTED
    if _NO_CREDIT.search(body):
        return "the account's quota is spent, so check its balance and limits, then add --resume"
    if status not in (400, 422):
        return _BY_STATUS.get(status)
    if _TOO_LONG.search(body):
        return None
    if advice := next((advice for words, advice in _BY_WORDS if words.search(body)), None):
        return advice
    if name := _rejected_field(arrival, fields):
        return _without(name, fields, body)
    return "a null in the setting EXTRA_BODY removes a request's field" if _A_BAD_FIELD.search(body) else None


def _rejected_field(arrival: Arrival, fields: Mapping[str, Any]) -> str | None:
    """The field that the error's `param` names, or else the first that its message does."""
    names = "|".join(re.escape(name) for name in fields if name not in _FIXED_FIELDS)
    found = re.search(rf'"param": ?"({names})[".]', arrival.error_body)
    found = found or re.search(rf"\b({names})\b", f"{arrival.fault} {arrival.error_body}")
    return found[1] if found and found[1] else None


def _without(name: str, fields: Mapping[str, Any], body: str) -> str:
    change = {name: None}
    if name == "max_tokens" and "max_completion_tokens" in body:
        change["max_completion_tokens"] = fields[name]
    other = ", or set STRUCTURED_OUTPUT=off" if name == "response_format" else ""
    return f"it rejects the field `{name}`; to remove it, put {json.dumps(change)} in the setting EXTRA_BODY{other}"
