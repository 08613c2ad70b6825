"""OpenTelemetry spans for model requests, if an endpoint is set. They hold no text of the conversation."""

import os
from functools import cache

from pydantic_ai.models.instrumented import InstrumentationSettings


def instrumentation() -> InstrumentationSettings | None:
    endpoint = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT")
    return _exporting_to(endpoint) if endpoint else None


@cache
def _exporting_to(_: str) -> InstrumentationSettings:
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(
        resource=Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "foldmem")})
    )
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return InstrumentationSettings(tracer_provider=provider, include_content=False, include_binary_content=False)
