"""Reading the model's name and the token counts from a provider's whole response."""

from foldmem.core.fields import Fields

# Each count is the sum of those of these fields that are present. Anthropic reports the cache apart from the rest of
# the input, and Gemini reports thinking apart from the rest of the output.
_INPUT = ("inputtokens", "cachecreationinputtokens", "cachereadinputtokens", "prompttokencount")
_WHOLE_INPUT = ("prompttokens",)  # OpenAI's Chat shape. A gateway may add Anthropic's fields, which are part of it.
_CACHED = ("cachereadinputtokens", "cachedtokens", "cachedcontenttokencount")
_OUTPUT = ("outputtokens", "completiontokens", "candidatestokencount", "thoughtstokencount")
_MAX_COUNT = 1 << 32


def usage_meta(response: Fields) -> Fields:
    """Return what a reply's meta records of its response: `model` and `usage`, each only if the response gives it.

    The usage's `input` is the whole request, and `cached` a part of it. A count that is malformed is taken as 0.
    """
    fields = _by_plain_name(response)
    meta: Fields = {}
    model = fields.get("model") or fields.get("modelversion")
    if model and isinstance(model, str):
        meta["model"] = model

    usage = _by_plain_name(fields.get("usage") or fields.get("usagemetadata"))
    sent = _total(usage, _WHOLE_INPUT) or _total(usage, _INPUT)
    details = _by_plain_name(usage.get("prompttokensdetails") or usage.get("inputtokensdetails"))
    cached = _total(details, _CACHED) or _total(usage, _CACHED)
    output = _total(usage, _OUTPUT)
    if sent or output:
        meta["usage"] = {"input": sent, "cached": cached, "output": output}
    return meta


def _by_plain_name(value: object) -> Fields:
    """Return an object's fields by names in lower case with no underscores, since Gemini spells each in two ways."""
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    if not isinstance(value, dict):
        return {}
    return {str(name).lower().replace("_", ""): item for name, item in value.items()}


def _total(fields: Fields, names: tuple[str, ...]) -> int:
    total = 0
    for name in names:
        count = fields.get(name)
        if type(count) is int and 0 < count < _MAX_COUNT:
            total += count
    return total
