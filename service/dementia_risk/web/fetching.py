"""The service's only outbound calls: under allow-listed addresses, within limits of pages and size."""

import asyncio
import contextlib
import logging
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import TypeVar

import httpx

from dementia_risk.web import bodies, limits
from dementia_risk.web.capacity import reserve_more_memory
from dementia_risk.web.problems import Problem

T = TypeVar("T")
_RETRIES = 2

# Below WARNING these log each address and header, which may name a patient.
logging.getLogger("httpx").setLevel(logging.WARNING)
logging.getLogger("httpcore").setLevel(logging.WARNING)


class FetchFailed(Exception):
    """The message completes "could not be fetched: ". It holds no URL, which may name a patient."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class NotListed(FetchFailed):
    """The server itself is outside the allow-list, so it was never asked."""


class _Busy(FetchFailed):
    """The server asks to be called again after a wait."""

    def __init__(self, status: int, wait_seconds: float) -> None:
        super().__init__(
            f"the server answered {status}, and asked for a wait of {wait_seconds:.0f} s", status
        )
        self.wait_seconds = wait_seconds


class Fetcher:
    """One request's budget. Calls and the token stay under the allowed address that `home` lies under."""

    def __init__(self, allowed: Iterable[str], home: str, token: str | None, seconds: float) -> None:
        self._allowed = list(allowed)
        self.home = home
        self._token = token
        self._seconds = seconds
        self._deadline: float | None = None
        self._pages_left = limits.FETCH_PAGES
        self._bytes_left = limits.FETCH_BYTES

    def run(self, work: Callable[[], Awaitable[T]]) -> T:
        """Blocks, so call it in a thread. A loop of its own lets searches overlap and share one deadline."""

        async def within_client() -> T:
            self._deadline = self._deadline or asyncio.get_running_loop().time() + self._seconds
            async with httpx.AsyncClient(verify=_trust(), timeout=None, trust_env=False) as self._client:
                return await work()

        return asyncio.run(within_client())

    async def get(self, address: str, accept: str) -> bytes:
        """The body at an address under an allowed server, or else `FetchFailed`."""
        async with self._in_time():
            return await self._patiently(httpx.URL(self.home).join(address), accept)

    @contextlib.asynccontextmanager
    async def _in_time(self) -> AsyncIterator[None]:
        """Holds a call to the deadline, and words any failure of it."""
        try:
            async with asyncio.timeout_at(self._deadline):
                yield
        except TimeoutError:
            raise FetchFailed(f"the server took over {self._seconds:g} seconds") from None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise FetchFailed(f"the call failed ({type(error).__name__})") from None
        except Problem as problem:
            raise FetchFailed(problem.details["detail"]) from None

    async def post(self, address: str, form: dict[str, str]) -> bytes:
        """The JSON that an allowed server answers to a form, which is sent once and follows no redirect."""
        url = httpx.URL(address)
        self._require_own(url)
        headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
        async with self._in_time(), self._client.stream("POST", url, data=form, headers=headers) as response:
            return await self._read(response)

    def _is_allowed(self, url: httpx.URL) -> bool:
        return any(_is_under(url, httpx.URL(base)) for base in self._allowed)

    def _require_own(self, url: httpx.URL) -> None:
        if not self._is_allowed(url):
            # A listed server that points elsewhere has been asked, and has failed to answer.
            failure = FetchFailed if self._is_allowed(httpx.URL(self.home)) else NotListed
            raise failure("the address is not in DEMENTIA_RISK_FHIR_SERVERS")
        if is_another_servers(str(url), self.home, self._allowed):
            raise FetchFailed("the address belongs to another server in DEMENTIA_RISK_FHIR_SERVERS")

    async def _patiently(self, url: httpx.URL, accept: str) -> bytes:
        """Waits as long as a busy server asks, unless that would pass the deadline."""
        assert self._deadline is not None
        for _ in range(_RETRIES):
            try:
                return await self._follow(url, accept)
            except _Busy as busy:
                if asyncio.get_running_loop().time() + busy.wait_seconds >= self._deadline:
                    raise
                await asyncio.sleep(busy.wait_seconds)
        return await self._follow(url, accept)

    async def _follow(self, url: httpx.URL, accept: str) -> bytes:
        for _ in range(1 + limits.FETCH_REDIRECTS):
            self._require_own(url)
            self._pages_left -= 1
            if self._pages_left < 0:
                raise FetchFailed(f"the chart has over {limits.FETCH_PAGES} pages")
            # Uncompressed, so that the bytes counted are the bytes held.
            headers = {"Accept": accept, "Accept-Encoding": "identity"}
            if self._token:
                headers["Authorization"] = f"Bearer {self._token}"
            async with self._client.stream("GET", url, headers=headers) as response:
                if not response.has_redirect_location:
                    return await self._read(response)
                url = url.join(response.headers["Location"])
        raise FetchFailed(f"the server redirected more than {limits.FETCH_REDIRECTS} times")

    async def _read(self, response: httpx.Response) -> bytes:
        status = response.status_code
        if status in (429, 503) and (wait := _seconds_until(response.headers.get("Retry-After"))) is not None:
            raise _Busy(status, wait)
        if status != 200:
            raise FetchFailed(f"the server answered {status}", status)
        parts = []
        async for part in response.aiter_raw():
            self._bytes_left -= len(part)
            if self._bytes_left < 0:
                raise FetchFailed(f"the chart is over {limits.FETCH_BYTES:,} bytes")
            reserve_more_memory(limits.WORK_PER_BYTE * len(part))
            parts.append(part)
        body = b"".join(parts)
        bodies.count_parts(body)  # refuses JSON that is over the limits
        return body


def is_plain(url: httpx.URL) -> bool:
    """Whether an address leads where it seems to: it has no user name, and no step up in any spelling."""
    return not url.userinfo and ".." not in url.path.replace("\\", "/").replace(";", "/").split("/")


def is_another_servers(address: str, server: str, listed: Iterable[str]) -> bool:
    """Whether an address lies under a listed one that `server` does not lie under."""
    url, own = httpx.URL(address), httpx.URL(server)
    return any(_is_under(url, base) and not _is_under(own, base) for base in map(httpx.URL, listed))


def _seconds_until(retry_after: str | None) -> float | None:
    """The wait in a Retry-After header, which is whole seconds or a date. None if it is neither."""
    if retry_after is None:
        return None
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return None
    return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())


@cache
def _trust() -> ssl.SSLContext:
    # The system's store, or SSL_CERT_FILE: hospitals run their own certificate authorities.
    return ssl.create_default_context()


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _is_under(url: httpx.URL, base: httpx.URL) -> bool:
    is_below = f"{url.path}/".startswith(base.path.rstrip("/") + "/")
    return is_plain(url) and _origin(url) == _origin(base) and is_below
