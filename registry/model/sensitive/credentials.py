"""The shapes of credentials, and of the placeholders that documentation shows in their place."""

import re

from registry.model.sensitive.personal import is_reserved_host
from registry.model.sensitive.shapes import Shape, before

_PLACEHOLDER = re.compile(
    r"example|placeholder|redacted|x{6}|your(?:[_-]|api|key|token|secret|access)|(?:key|token)_?here", re.IGNORECASE
)
_WORDS = re.compile(r"(?:api\d\d-)?(?:[a-z]+(?:[_-][a-z]+){2,}|[A-Z]+(?:[_-][A-Z]+){2,})")
_NO_PASSWORD = re.compile(
    r"""(?i: (?:(?:my|your|the|some|a|db|new|user|admin|root|test|dummy|super|strong|api|access|auth|secret)[_-]?)*
             (?:pass(?:word|wd)?|p(?:@|%40)ssw[o0]rd|pwd?|secret|token|key)[_-]?(?:here|\d{0,4})
           | x+ | change_?me | guest | test\d* | ba[rz] | x-oauth-basic | .*(?:example|placeholder|redacted|\.\.\.).* )
      | [A-Z]+(?:[_-][A-Z]+)* | \d{1,6} | \W+ | .{1,2} | [$<\[*].* | .*[{}].* | %[s(].* | %\w+% | __\w+__""",
    re.VERBOSE,
)
_ALNUM, _URL_SAFE, _BASE64 = "[A-Za-z0-9]", r"[\w-]", "[A-Za-z0-9+/]"
_DISCORD_ID = r"(?:M[Tjz]|N[DTjz]|O[DT])[\w-]{22,26}\."


def _is_filler(body: str) -> bool:
    return 2 * max(map(body.count, set(body))) > len(body)


def _is_token(found: re.Match[str]) -> bool:
    body, previous = found["body"], before(found, 3)
    within_word = re.search(r"[A-Za-z0-9]\Z", previous) and not re.fullmatch(r"%[0-9A-Fa-f]{2}|\[\d?m|\d\dm", previous)
    return not (within_word or _PLACEHOLDER.search(body) or _WORDS.fullmatch(body) or _is_filler(body))


def _token(kind: str, prefix: str, body: str, hint: str | None = None) -> Shape:
    return Shape(kind, hint or rf"(?:{prefix})[\w-]{{8}}", rf"(?:{prefix})(?P<body>{body})(?!{_ALNUM})", _is_token)


def _is_key(found: re.Match[str]) -> bool:
    return not (_PLACEHOLDER.search(found["body"]) or len(set(found["body"])) < 4)


def _is_password(found: re.Match[str]) -> bool:
    """On a host that strangers cannot reach, a simple word is a tutorial's, as in `scott:tiger@localhost`."""
    user, password, host = found["user"], found["body"], found["host"]
    tutorial = is_reserved_host(host) and re.fullmatch(r"[a-z]{1,10}|[a-z]+123\d?", password)
    return not (tutorial or password == user or _NO_PASSWORD.fullmatch(password))


CREDENTIALS = (
    _token("aws", "AKIA|ASIA", "[A-Z0-9]{16}"),
    _token(
        "aws",
        r"(?i:(?:aws_?)?secret_?access_?key|aws_?secret_?key)\W{1,8}",
        f"{_BASE64}{{40}}",
        "(?i:secret_?access_?key|aws_?secret_?key)",
    ),
    _token("google", "AIza", f"{_URL_SAFE}{{35}}"),
    _token("google", r"ya29\.|GOCSPX-", f"{_URL_SAFE}{{28,400}}"),
    _token("google", "1//0", f"{_URL_SAFE}{{40,200}}", r"1\\*/\\*/0[\w-]{8}"),
    _token("azure", "AccountKey=|SharedAccessKey=", f"{_BASE64}{{43,86}}=", "AccountKey=|SharedAccessKey="),
    _token("azure", r"[\w~.]{3}\dQ~", r"[\w~.-]{31,34}", r"\dQ~"),
    _token("alibaba", "LTAI", f"{_ALNUM}{{20}}"),
    _token("digitalocean", "do[opr]_v1_", "[0-9a-f]{64}"),
    _token("anthropic", "sk-ant-", f"{_URL_SAFE}{{24,400}}"),
    _token("openai", "sk-(?:proj|svcacct|admin|None)-", f"{_URL_SAFE}{{20,400}}"),
    _token("openai", "sk-", f"{_ALNUM}{{32,400}}", f"sk-{_ALNUM}{{16}}"),
    _token("openrouter", "sk-or-v1-", "[0-9a-f]{64}"),
    _token("huggingface", "hf_|api_org_", f"{_ALNUM}{{30,60}}", f"(?:hf|api_org)_{_ALNUM}{{16}}"),
    _token("replicate", "r8_", f"{_ALNUM}{{37,40}}"),
    _token("groq", "gsk_", f"{_ALNUM}{{48,60}}"),
    _token("xai", "xai-", f"{_ALNUM}{{70,90}}"),
    _token("perplexity", "pplx-", f"{_ALNUM}{{40,60}}"),
    _token("nvidia", "nvapi-", f"{_URL_SAFE}{{60,80}}"),
    _token("github", "gh[pousr]_", f"{_ALNUM}{{30,255}}"),
    _token("github", "github_pat_", r"\w{36,255}"),
    _token("gitlab", "gl(?:pat|ptt|rt|dt)-", f"{_URL_SAFE}{{20,400}}"),
    _token("atlassian", "ATATT3|ATCTT3", r"[\w=-]{100,400}"),
    _token("npm", "npm_", f"{_ALNUM}{{36}}"),
    _token("pypi", "pypi-Ag", f"{_URL_SAFE}{{50,1000}}"),
    _token("docker", "dckr_pat_", f"{_URL_SAFE}{{27,40}}"),
    _token("slack", r"(?:xox[abeprs]|xapp)-\d{1,16}-", "[A-Za-z0-9-]{16,400}", r"(?:xox[abeprs]|xapp)-\d"),
    _token("slack", r"hooks\.slack\.com/services/T\w{1,16}/B\w{1,16}/", f"{_ALNUM}{{20,32}}", r"hooks\.slack\.com"),
    _token("discord", r"discord(?:app)?\.com/api/webhooks/\d{1,24}/", f"{_URL_SAFE}{{60,90}}", r"webhooks\\*/\d"),
    _token("discord", rf"{_DISCORD_ID}[\w-]{{6}}\.", r"[\w-]{27,38}", _DISCORD_ID),
    _token("telegram", r"(?:bot)?\d{8,10}:AA", f"{_URL_SAFE}{{32,34}}", r"\d:AA[\w-]{8}"),
    _token("stripe", "[rs]k_live_", f"{_ALNUM}{{20,250}}"),
    _token("stripe", "whsec_", f"{_ALNUM}{{32,64}}"),
    _token("sendgrid", r"SG\.", r"[\w-]{22}\.[\w-]{43}"),
    # Code that reads keys names the header alone, so some of the key must follow it.
    Shape(
        "private_key",
        "PRIVATE KEY",
        rf"BEGIN [A-Z0-9 ]{{0,30}}PRIVATE KEY(?s:(?!END ).){{1,300}}?(?P<body>{_BASE64}{{32,}})[^-]{{0,8000}}",
        _is_key,
    ),
    Shape(
        "url_password",
        r':\\*/\\*/[^\s/:"]*:[^\s/"]+@',
        r"""://(?P<user>[^\s/:"'\\?#]{0,100}):(?P<body>[^\s/"'\\]{1,200})(?=@(?P<host>[\w.-]+))""",
        _is_password,
    ),
    Shape(
        "url_password",
        "(?i:passw(?:or)?d|pwd)=",
        r"""://(?P<host>[\w.-]+)[^\s"']{0,300}?[?&;](?i:passw(?:or)?d|pwd)=(?P<body>[^\s"'\\&;#`)]{1,200})(?P<user>)""",
        _is_password,
    ),
)
