"""A scripted server stands in for a large model, so that a test can say what it asks for."""

import json
from contextlib import ExitStack

import pytest

from tests.answers.conftest import MAILER
from tests.support import write
from tests.test_endpoint import event, scripted

QUESTION = "How often is a delivery tried?"


def says(text):
    return [*map(event, [text] if isinstance(text, str) else text), event(reason="stop")]


def fragment(**call):
    return f"data: {json.dumps({'choices': [{'delta': {'tool_calls': [call]}}]})}\n\n"


def calls(*wanted):
    """As OpenAI streams them: the name first, and then the arguments in pieces."""
    events = []
    for index, (name, arguments) in enumerate(wanted):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        events.append(fragment(index=index, id=f"id{index}", function={"name": name, "arguments": ""}))
        events += (fragment(index=index, function={"arguments": each}) for each in (text[:5], text[5:]))
    return [*events, event(reason="tool_calls")]


def text_of(request):
    return "\n".join(message["content"] for message in request["messages"])


def results_in(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


@pytest.fixture
def mailer(root):
    return write(root, MAILER)


@pytest.fixture
def reader(mailer, engine_for):
    """An engine whose model gives the `replies` in turn, and then the last again. Its requests are in `.seen`."""
    with ExitStack() as servers:

        def start(*replies, pages=None, **settings):
            def respond(request):
                reply = replies[min(len(server.seen), len(replies)) - 1]
                return reply(request) if callable(reply) else reply

            server = servers.enter_context(scripted(respond, pages))
            engine = engine_for(mailer, **{"endpoint": server.url, "model": "m"} | settings)
            engine.seen, engine.url = server.seen, server.url
            return engine

        yield start
