"""The steps that every route shares, before and after the gateway does its work."""

from starlette.requests import Request
from starlette.responses import JSONResponse

from dragoman.fields import strategy_name
from dragoman.options import Tags
from dragoman_serve.backend import Outcome
from dragoman_serve.gateway import Gateway, Plan
from dragoman_serve.http.body import while_connected
from dragoman_serve.schemas import ScoreRequest, TranslateRequest


async def planned(
    request: Request,
    gateway: Gateway,
    body: TranslateRequest | ScoreRequest,
    tags: Tags | None = None,
) -> Plan:
    """Also notes what the request's metrics and log line need."""
    state = request.state
    if isinstance(body, ScoreRequest):
        plan = await gateway.plan_scoring(body, state.request_id, state.key)
    else:
        plan = await gateway.plan(body, state.request_id, state.key, tags or Tags())
        state.strategy = strategy_name(plan.options.strategy)
    pairs = {"-".join(item.route[1:]) for item in plan.items}
    state.pair = "several" if len(pairs) > 1 else "".join(pairs)
    state.characters = plan.characters
    return plan


async def translated(
    request: Request,
    gateway: Gateway,
    body: TranslateRequest | ScoreRequest,
    tags: Tags | None = None,
) -> Outcome:
    plan = await planned(request, gateway, body, tags)
    return await while_connected(request, gateway.translate(plan))


def timed(reply: object, outcome: Outcome, headers: dict[str, str] | None = None) -> JSONResponse:
    timing = (
        f"queue;dur={outcome.queue_seconds * 1000:.1f},"
        f" inference;dur={outcome.inference_seconds * 1000:.1f}"
    )
    return JSONResponse(reply, headers={"Server-Timing": timing, **(headers or {})})
