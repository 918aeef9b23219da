"""Tests that call a model, as a project's own would. testdata/menu.yaml has the replies."""

from anthropic import Anthropic
from openai import OpenAI


def test_openai_names_a_tea() -> None:
    reply = OpenAI().responses.create(model="gpt-4o-mini", input="Name a tea.")
    assert reply.output_text == "Assam"


def test_anthropic_names_a_cake() -> None:
    with Anthropic().messages.stream(
        model="claude-haiku-4-5",
        max_tokens=100,
        messages=[{"role": "user", "content": "Name a cake."}],
    ) as stream:
        assert stream.get_final_text() == "Battenberg"
