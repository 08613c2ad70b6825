"""Export an OpenTelemetry span for each request to a model. Spans hold no text of the conversation."""

import os
from functools import cache

from pydantic_ai.models.instrumented import InstrumentationSettings


def instrumentation() -> InstrumentationSettings | None:
    """Return the settings with which pydantic-ai exports spans, or None if the environment names no endpoint."""
    endpoint = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") or os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT")
    if not endpoint:
        return None
    return _start_exporter(endpoint)


@cache
def _start_exporter(endpoint: str) -> InstrumentationSettings:
    """Start one exporter for each endpoint. The argument is only the cache's key: OpenTelemetry reads the variables."""
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", "foldmem")})
    provider = TracerProvider(resource=resource)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return InstrumentationSettings(tracer_provider=provider, include_content=False, include_binary_content=False)
