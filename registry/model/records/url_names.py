"""The names that records and messages give to URLs. A name holds nothing of a URL's user, password or query."""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import parse_qsl

WEB = ("http://", "https://")
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+(://|::)")
_SIGNATURES = {"x-amz-signature", "x-goog-signature", "signature", "sig"}
# What S3, CloudFront, Google Cloud Storage and Azure add to a query when they sign it.
_SIGNING = re.compile(
    r"x-(amz|goog)-.*|signature|expires|policy|key-pair-id|awsaccesskeyid|googleaccessid|sig|s[eiprstv]|s[ir][pt]|spr|sk.*"
)


def is_url(location: str) -> bool:
    return _URL.match(location) is not None


def public_name(url: str) -> str:
    """The URL without credentials or query. In `abfs://container@account`, what precedes the @ is no credential."""
    name = re.sub(r"(?<!abfs)(?<!abfss)://([^/?]*|[^/:]*:(?!\d+/)[^@?]*)@", "://", url).partition("?")[0]
    return name.partition("#")[0] if url.startswith(WEB) else name


def recorded_names(urls: Iterable[str]) -> dict[str, str]:
    """The name of each of one subject's URLs. Those that differ only in their query are numbered, in their order.

    Any part of a query may be a credential, or change when the URL is signed again, so not even its hash is used.
    """
    names, numbers = {}, {}
    namesakes: Counter[str] = Counter()
    for url in urls:
        name = public_name(url)
        if (file := (name, unsigned_query(url))) not in numbers:
            namesakes[name] += 1
            numbers[file] = namesakes[name]
        names[url] = name if numbers[file] == 1 else _numbered(name, numbers[file])
    return names


def unsigned_query(url: str) -> tuple[tuple[str, str], ...]:
    """Equal for two signings of one URL, so that the file is not counted twice."""
    if "?" not in url:
        return ()
    pairs = parse_qsl(url.partition("?")[2].partition("#")[0], keep_blank_values=True, errors="surrogateescape")
    signed = any(key.lower() in _SIGNATURES for key, _ in pairs)
    return tuple(pair for pair in pairs if not (signed and _SIGNING.fullmatch(pair[0].lower())))


def _numbered(name: str, number: int) -> str:
    """As in `part#2.csv.gz`: the extension says how the file is read, so it stays last."""
    extension = re.search(r"://.*/[^/.]*(\.[^/]*)$", name)
    at = extension.start(1) if extension else len(name)
    return f"{name[:at]}#{number}{name[at:]}"
