"""OpenAI's SDK, for the Batch API and for the headers of the user's account. It takes a second to import."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import httpx2
import openai

from .faults import StatusError
from .http import BoundedClient, NoAnswerError, TooLargeError

Result = TypeVar("Result")


def account_headers(key: str) -> dict[str, str]:
    """With the organization, the project and any custom headers that the environment names."""
    with openai.OpenAI(api_key=key) as client:
        headers = httpx2.Headers(client.auth_headers)
        headers.update({name: one for name, one in client.default_headers.items() if isinstance(one, str)})
    return dict(headers)


def sdk_client(url: str, http: BoundedClient, headers: Mapping[str, str]) -> openai.OpenAI:
    """It sends `headers` in the place of its own, which would give any server the user's account."""

    class Transport(httpx2.BaseTransport):
        def handle_request(self, request: httpx2.Request) -> httpx2.Response:
            own = {**headers, "content-type": request.headers.get("content-type", "application/json")}
            response = http.request(request.method, str(request.url), own, request.read() or None)
            kind = {"content-type": response.headers.get("content-type", "application/json")}
            if response.status >= 300:
                raise StatusError(response)
            return httpx2.Response(response.status, headers=kind, content=response.body)

    client = httpx2.Client(transport=Transport(), trust_env=False)
    return openai.OpenAI(api_key="unused", base_url=url, max_retries=0, http_client=client)


def with_our_errors(call: Callable[[], Result]) -> Result:
    """The SDK wraps any error of its transport as one of connection."""
    try:
        return call()
    except openai.APIConnectionError as error:
        ours = error.__cause__
        raise (
            ours if isinstance(ours, StatusError | NoAnswerError | TooLargeError) else NoAnswerError(error, True)
        ) from None
