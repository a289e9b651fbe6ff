"""The shapes of personal data. Names and street addresses have none, and are not found."""

import re
from contextlib import suppress
from ipaddress import ip_address

from registry.model.sensitive.shapes import Shape, before

_RESERVED_DOMAIN = re.compile(r"(?:.*\.)?(?:example\.\w+|example|test|invalid|localhost|local)|[^.]*", re.IGNORECASE)
# Code is full of `x@self.weight` and `logo@2x.png`, so an address must end in a country's domain or a common one.
_TOP_LEVEL = (
    "[a-z]{2}|com|org|net|edu|gov|mil|int|info|biz|name|pro|app|dev|xyz|tech|cloud|email|online|site|shop|store|blog"
    "|asia|mobi|live|club|top|art|agency|studio|digital|group|media|network|systems|solutions|services|health|law"
)
_NOBODY = re.compile(r"(?:\A|[^\w.+-])(?:git|no-?reply|do-?not-?reply|your[\w.-]*)\Z|://[^\s/]*\Z", re.IGNORECASE)
_MADE_UP_DOMAIN = re.compile(r"(?:your|my|some)?[-_]?(?:domain|company|site|website|server|host)\.com", re.IGNORECASE)
_VERSION_BEFORE = re.compile(
    r"(?:\b(?:versions?|ver|v|release|build|upgraded?|updated?|firmware|section)\b[^\d]{0,12}|[=<>~!]=|[a-z][/_-])\s?\Z",
    re.IGNORECASE,
)
_ADDRESS_BEFORE = re.compile(r"ip\b|\bip|addr|host|server|dns|ping|connect|://", re.IGNORECASE)
_ISSUER = re.compile(r"(?:4\d|5[1-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}")


def is_reserved_host(host: str) -> bool:
    """Whether a name or an address is one for documentation, or one that only a private network reaches."""
    if ":" in host or host[-1:].isdigit():
        with suppress(ValueError):
            address = ip_address(host)
            return not address.is_global or address.is_multicast
    return bool(_RESERVED_DOMAIN.fullmatch(host))


def _is_email(found: re.Match[str]) -> bool:
    domain, name = found["domain"], before(found, 100).rpartition(" ")[2]
    return not (is_reserved_host(domain) or _MADE_UP_DOMAIN.fullmatch(domain) or _NOBODY.search(name))


def _is_phone(found: re.Match[str]) -> bool:
    import phonenumbers

    # Another figure may follow the number, after a space.
    for end in [space.start() for space in re.finditer(r" |\Z", found[0])][::-1]:
        with suppress(phonenumbers.NumberParseException):
            if end > 8 and phonenumbers.is_valid_number(phonenumbers.parse(found[0][:end], "US")):
                return True
    return False


def _is_ipv4(found: re.Match[str]) -> bool:
    """Four small numbers are a version or a section, unless the words before them speak of an address."""
    parts, context = list(map(int, found[0].split("."))), before(found, 30)
    if max(parts) > 255 or not parts[3] or is_reserved_host(found[0]) or _VERSION_BEFORE.search(context):
        return False
    return max(parts[:3]) > 30 or bool(_ADDRESS_BEFORE.search(context))


def _is_ipv6(found: re.Match[str]) -> bool:
    with suppress(ValueError):
        return ip_address(found[0]).is_global
    return False


def _is_card(found: re.Match[str]) -> bool:
    from stdnum import luhn

    digits = re.sub(r"\D", "", found[0])
    return bool(_ISSUER.fullmatch(digits) and luhn.is_valid(digits))


def _is_iban(found: re.Match[str]) -> bool:
    from stdnum import iban

    # A word in capitals may follow the last group.
    return any(iban.is_valid(found[0][: space.start()]) for space in re.finditer(r" |\Z", found[0]))


# Hyperscan would search for each character of a small class, and stop at every space. Control characters widen it.
_GAP = r"[\x0e-\x1f ).-]"
_DOT = r"[\x0e-\x1f.]"
_COLON = r"[\x0e-\x1f:]"
_HEX = "[0-9a-fA-F]"
_OCTET = r"(?:0|[1-9]\d{0,2})"

# These are found by a mark, as credentials are.
MARKED = (
    Shape(
        "email",
        r"\w@[\w.-]+\.[A-Za-z]{2}",
        rf"@(?<=\w@)(?P<domain>(?:[A-Za-z0-9-]{{1,63}}\.){{1,8}}(?i:{_TOP_LEVEL}))(?![\w(]|\.[a-z])",
        _is_email,
    ),
    Shape("phone", r"\+[1-9][\d ().-]{7}", r"\+(?<![\w)+]\+)[1-9](?:[ .-]?\(?\d\)?){7,16}(?!\w)", _is_phone),
)
# These are found by their digits.
NUMERIC = (
    Shape(
        "phone",
        rf"\d{_GAP}{{1,2}}\d{{3}}{_GAP}\d{{4}}",
        r"(?<![\w.+-])(?:1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]|\d{3}([.-])\d{3}\1)\d{4}(?!\w|[.-]\d)",
        _is_phone,
    ),
    Shape(
        "ip",
        rf"\d{_DOT}\d{{1,3}}{_DOT}\d{{1,3}}{_DOT}\d",
        rf"(?<![\w.])(?:{_OCTET}\.){{3}}{_OCTET}(?!\w|\.\w|-[A-Za-z])",
        _is_ipv4,
    ),
    Shape(
        "ip",
        rf"\d{_HEX}{{3}}{_COLON}{_HEX}{{1,4}}{_COLON}[0-9a-fA-F:]",
        rf"2(?<![\w:]2){_HEX}{{3}}:{_HEX}{{1,4}}:[0-9a-fA-F:]{{0,32}}{_HEX}(?!\w)",
        _is_ipv6,
    ),
    Shape(
        "card",
        rf"\d{{4}}{_GAP}\d{{4,6}}{_GAP}\d{{4}}",
        r"(?<![\w.-])(?<!\d{4} )\d{4}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5})(?!\w|[.-]\d| \d{4})",
        _is_card,
    ),
    # The digits of a fraction are no card, and a corpus may have one in every row.
    Shape("card", r"[^\d.]\d{14}", r"(?<![\w.-])\d{14,16}(?!\w|[.-]\d)", _is_card),
    Shape(
        "iban",
        rf"[A-Z]{{2}}\d\d{_GAP}?[A-Z0-9]{{4}}{_GAP}?[A-Z0-9]{{4}}",
        r"(?<!\w)[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?(?!\w)",
        _is_iban,
    ),
)
