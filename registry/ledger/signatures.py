"""SSH signatures, made and verified by `ssh-keygen -Y`."""

import os
import re
import subprocess
from base64 import b64decode
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import frozen

from registry.model import limits
from registry.model.errors import Refused, RegistryError
from registry.system.snapshot import ALLOWED_SIGNERS

NAMESPACE = "release@corpus-registry"

_KEY = r"(?P<type>(?:ssh|ecdsa|sk)-\S+)[ \t]+(?P<key>[A-Za-z0-9+/]+=*)(?:\s.*)?"
_OPTION = r'(?i:cert-authority|namespaces="[^"]*"|valid-(?:after|before)="\d{8}(?:\d{4}|\d{6})?Z?")'
_LINE = re.compile(rf'(?P<principals>"[^"]+"|[^\s"]+)[ \t]+(?:{_OPTION}(?:,{_OPTION})*[ \t]+)?{_KEY}')
_ARMOUR = re.compile(r"-----BEGIN SSH SIGNATURE-----([A-Za-z0-9+/=\s]+)-----END SSH SIGNATURE-----")
_FORM = f'A line reads: NAME namespaces="{NAMESPACE}" KEY-TYPE KEY'


@frozen
class Signer:
    """Who signed. The fingerprint is the key's own, whatever name or certificate it signs under."""

    principal: str
    fingerprint: str


def sign(payload: bytes, key: Path) -> str:
    # Through pipes: given a file, ssh-keygen may keep an older signature and still exit 0.
    done = _ssh_keygen("-Y", "sign", "-f", str(key.absolute()), "-n", NAMESPACE, stdin=payload)
    if done.returncode or not _ARMOUR.match(done.stdout.decode()):
        hint = "Give a private key that only you can read, or the .pub file of a key in your agent."
        raise RegistryError(f"ssh-keygen could not sign: {_complaint(done)}", str(key), hint=hint)
    return done.stdout.decode()


def verify(payload: bytes, signature: str, allowed_signers: str, at: str) -> Signer:
    """The signer, or `Refused`. `at` is when the signature was made: a key's dates of validity are judged then."""
    lines = [line.strip() for line in allowed_signers.removeprefix("\ufeff").split("\n")]
    listed, moment = list(_signers_and_keys(lines)), _verify_time(at)
    armour = _ARMOUR.fullmatch(signature.strip())
    if not armour or not (blob := _decoded(armour[1])).startswith(b"SSHSIG"):
        raise Refused("the signature is not an SSH signature")
    # A signature holds its key, and its certificate's authority. This only picks whom to ask ssh-keygen about.
    principals = dict.fromkeys(principal for principal, key in listed if key in blob)
    if not principals:
        raise Refused(f"the signing key is not listed in {ALLOWED_SIGNERS}", hint=_FORM)
    with TemporaryDirectory() as folder:
        signers, signed = Path(folder, "signers"), Path(folder, "signature")
        signers.write_bytes("\n".join([*lines, ""]).encode(errors="replace"))
        signed.write_bytes("".join(f"{line.strip()}\n" for line in armour[0].splitlines()).encode())
        common = ("-n", NAMESPACE, "-s", str(signed))
        for principal in principals:
            asked = ("-f", str(signers), "-I", principal, f"-Overify-time={moment}")
            done = _ssh_keygen("-Y", "verify", *common, *asked, stdin=payload)
            if done.returncode == 0 and (found := re.search(rb" key (SHA256:\S+)\s*$", done.stdout)):
                return Signer(principal, found[1].decode())
        # It accepts any key, so it serves only to choose the message.
        if _ssh_keygen("-Y", "check-novalidate", *common, stdin=payload).returncode:
            raise Refused("the signature does not verify: it was made for other content, or for another purpose")
    hint = "See that line's namespaces and dates, and the certificate's if there is one."
    message = f"{ALLOWED_SIGNERS} does not let the key of {', '.join(principals)} sign a release at {at}"
    raise Refused(message, hint=hint)


def signer_line(principal: str, key: Path) -> str:
    """The line that lets a key sign. `key` is its public or its private file."""
    if not re.fullmatch(r'[^\x00-\x1f"*?!,#]+', principal):
        raise RegistryError(f"{principal!r} cannot name a signer", hint='Use a name without any of " * ? ! , #')
    try:
        public = re.fullmatch(_KEY, key.read_text("utf-8-sig", "replace").strip())
    except OSError as error:
        raise RegistryError(f"cannot be read: {error.strerror}", str(key)) from error
    if public is None:
        done = _ssh_keygen("-y", "-f", str(key.absolute()))
        if (public := re.fullmatch(_KEY, done.stdout.decode(errors="replace").strip())) is None:
            raise RegistryError(f"cannot be read as an SSH key: {_complaint(done)}", str(key))
    if "-cert-" in public["type"]:
        raise RegistryError("is a certificate", str(key), hint="List its key, or its authority with `cert-authority`.")
    name = f'"{principal}"' if " " in principal else principal
    return f'{name} namespaces="{NAMESPACE}" {public["type"]} {public["key"]}'


def _signers_and_keys(lines: list[str]) -> Iterator[tuple[str, bytes]]:
    """Refuses a line that ssh-keygen would silently skip, and a wildcard, which gives one key many names."""
    for number, line in enumerate(lines, 1):
        if not line or line.startswith("#"):
            continue
        found = _LINE.fullmatch(line)
        if not found or not _is_key(key := _decoded(found["key"]), found["type"]):
            raise RegistryError("this line does not name a signer and a key", ALLOWED_SIGNERS, number, _FORM)
        if re.search(r"[*?!]", found["principals"]):
            raise RegistryError(
                "a signer's name may not hold a wildcard", ALLOWED_SIGNERS, number, "List each signer by name."
            )
        yield from ((principal, key) for principal in found["principals"].strip('"').split(",") if principal)


def _is_key(blob: bytes, kind: str) -> bool:
    """A key is two or more fields, each after its length, of which the first is its type."""
    fields, position = [], 0
    while position < len(blob):
        start = position + 4
        position = start + int.from_bytes(blob[position:start])
        fields.append(blob[start:position])
    return position == len(blob) and len(fields) > 1 and fields[0] == kind.encode()


def _decoded(text: str) -> bytes:
    try:
        return b64decode(text)
    except ValueError:
        return b""


def _verify_time(at: str) -> str:
    try:
        moment = datetime.fromisoformat(at)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).strftime("%Y%m%d%H%M%S")
    except (ValueError, OverflowError) as error:
        raise Refused(f"the signature's time, {at!r}, is not a date") from error


def _ssh_keygen(*arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    # Dates without a zone are local to ssh-keygen, and a verdict must not depend on where it is reached.
    environment = os.environ | {"TZ": "UTC"}
    try:
        return subprocess.run(
            ["ssh-keygen", *arguments],
            input=stdin,
            capture_output=True,
            env=environment,
            timeout=limits.SIGNING_SECONDS,
        )
    except OSError as error:
        hint = "Install OpenSSH 8.7 or later."
        raise RegistryError(f"ssh-keygen cannot be run: {error.strerror}", hint=hint) from error
    except subprocess.TimeoutExpired as error:
        hint = "If the key has a passphrase, add it to your agent with ssh-add."
        raise RegistryError(f"ssh-keygen gave no answer in {limits.SIGNING_SECONDS} seconds", hint=hint) from error


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return " ".join(done.stderr.decode(errors="replace").replace("@@", "").split()) or f"exit {done.returncode}"
