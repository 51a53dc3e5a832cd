"""Regenerate the prices of images, sound and reranking, mostly from the genai-prices package.

Usage: python -m tools.media_prices
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal

from genai_prices import types
from genai_prices.data import providers

from tools.prices import literals, write

SOURCES = ["openai", "google", "groq", "mistral", "cohere"]
MILLION = 1_000_000
# List prices that the package lacks, in the table's terms. Those by the character or the second of
# a model that bills tokens are estimates, for a response that has no usage.
OTHERS = {
    ("audio_input", "37.5"): ["gpt-4o-audio-preview"],
    ("audio_output", "70"): ["gpt-4o-audio-preview"],
    ("audio_input", "9.85"): ["gpt-4o-mini-audio", "gpt-4o-mini-audio-preview"],
    ("audio_output", "19.4"): ["gpt-4o-mini-audio", "gpt-4o-mini-audio-preview"],
    ("image_input", "5"): ["gpt-image-1"],
    ("image_input", "0.5"): ["gpt-image-1-mini"],
    ("image_input", "3"): ["gpt-image-2", "gpt-image-2.5-flare", "gpt-image-2.5-sunburst"],
    ("images", "20000"): ["dall-e-2", "grok-imagine-image", "imagen-4.0-fast-generate"],
    ("images", "40000"): ["dall-e-3", "imagen-3.0-generate", "imagen-4.0-generate"],
    ("images", "60000"): ["imagen-4.0-ultra-generate"],
    ("seconds", "100"): ["gpt-4o-transcribe", "gpt-4o-transcribe-diarize"],
    ("seconds", "50"): ["gpt-4o-mini-transcribe"],
    ("characters", "20"): ["gpt-4o-mini-tts"],
    ("searches", "2000"): [
        "rerank-english-v3.0",
        "rerank-multilingual-v3.0",
        "rerank-v3.5",
        "rerank-v4.0-fast",
    ],
    ("searches", "2500"): ["rerank-v4.0-pro"],
    ("ranked_tokens", "0.05"): [
        "jina-reranker-m0",
        "jina-reranker-v2-base-multilingual",
        "jina-reranker-v3",
        "rerank-2",
        "rerank-2.5",
        "rerank-3",
    ],
    ("ranked_tokens", "0.02"): ["rerank-2-lite", "rerank-2.5-lite", "rerank-3-lite"],
}


def units(model: types.ModelInfo) -> Iterator[tuple[str, Decimal]]:
    """Yield the units that a model charges for, each with the dollars for a million."""
    price = model.get_prices(datetime.now(UTC))

    def rate(key: str) -> Decimal:
        return types.calc_unit_price(getattr(price, key, None), 1, 0, 1)

    for medium in ("audio", "image"):
        for side in ("input", "output"):
            yield f"{medium}_{side}", rate(f"{side}_{medium}_mtok") - rate(f"{side}_mtok")
    yield "seconds", round(rate("audio_hours") * MILLION / 3600, 3)
    yield "characters", rate("input_mchars")
    if "rerank" in model.id:
        yield "ranked_tokens", rate("input_mtok")


def rows() -> Iterator[tuple[str, str, Decimal]]:
    """Yield each name with a unit and its rate. Of two for the same, the later counts."""
    for (unit, dollars), names in OTHERS.items():
        yield from ((name, unit, Decimal(dollars)) for name in names)
    for provider in (provider for provider in providers if provider.id in SOURCES):
        for model in provider.models:
            for name in {model.id, *literals(model.match)}:
                if re.fullmatch(r"[\w./-]*\w", name) and provider.find_model(name) is model:
                    yield from ((name, unit, rate) for unit, rate in units(model) if rate > 0)


def main() -> None:
    """Write the table. Keys fold as in `prices/name.rs`."""
    table = {
        (re.sub("[._]", "-", name.rpartition("/")[2].lower()), unit): rate
        for name, unit, rate in rows()
    }
    write(
        "src/prices/media.txt",
        "By tools/media_prices.py: model, unit, dollars a million (for tokens, above text's rate)",
        [f"{key} {unit} {rate.normalize():f}" for (key, unit), rate in sorted(table.items())],
    )


if __name__ == "__main__":
    main()
