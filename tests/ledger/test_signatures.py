import subprocess
from pathlib import Path

import pytest
from builder import need_ssh_keygen

from registry.ledger.signatures import NAMESPACE, sign, signer_line, verify
from registry.model.errors import Refused, RegistryError

AT = "2027-01-01T06:00:00Z"
PAYLOAD = b"release\r\n\x00"


def keygen(*arguments, stdin=None):
    need_ssh_keygen()
    return subprocess.run(["ssh-keygen", *map(str, arguments)], input=stdin, capture_output=True, check=True).stdout


@pytest.fixture
def new_key(tmp_path, monkeypatch):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)

    def make(name, kind="ed25519"):
        keygen("-q", "-t", kind, "-N", "", "-f", tmp_path / name)
        return tmp_path / name

    return make


@pytest.fixture
def key(new_key):
    return new_key("key")


@pytest.mark.parametrize(("kind", "name"), [("ed25519", "one@lab"), ("ecdsa", "Release Manager")])
def test_a_signature_names_its_signer_and_key(new_key, kind, name):
    key = new_key("key", kind)
    assert signer_line(name, key) == signer_line(name, Path(f"{key}.pub"))
    signer = verify(PAYLOAD, sign(PAYLOAD, key), signer_line(name, key), AT)
    assert (signer.principal, signer.fingerprint) == (name, keygen("-l", "-f", key).split()[1].decode())


def test_line_endings_and_a_bom_do_not_matter(key):
    signers = f"\ufeff# signers\r\n\r\n{signer_line('one', key)}\r\n"
    assert verify(PAYLOAD, sign(PAYLOAD, key).replace("\n", "\r\n  "), signers, AT).principal == "one"


def test_other_content_or_purpose_is_refused(key):
    signers = f"one {Path(f'{key}.pub').read_text()}"
    for_git = keygen("-Y", "sign", "-f", key, "-n", "git", stdin=PAYLOAD).decode()
    for signature in (sign(b"other", key), for_git):
        with pytest.raises(Refused, match="does not verify"):
            verify(PAYLOAD, signature, signers, AT)
    with pytest.raises(Refused, match="not an SSH signature"):
        verify(PAYLOAD, "signed", signers, AT)


def test_an_unlisted_key_is_refused(key, new_key):
    for signers in ("", signer_line("two", new_key("other"))):
        with pytest.raises(Refused, match="not listed"):
            verify(PAYLOAD, sign(PAYLOAD, key), signers, AT)


def test_a_key_is_judged_at_the_time_of_signing_in_any_zone(key, monkeypatch):
    monkeypatch.setenv("TZ", "XYZ-12")
    signers = signer_line("one", key).replace("namespaces", 'valid-before="202001011200",namespaces')
    assert verify(PAYLOAD, sign(PAYLOAD, key), signers, "2020-01-01T11:00:00Z").principal == "one"
    with pytest.raises(Refused, match="does not let"):
        verify(PAYLOAD, sign(PAYLOAD, key), signers, "2020-01-01T13:00:00Z")


def test_only_a_line_for_releases_counts(key):
    for_git = signer_line("git", key).replace(NAMESPACE, "git")
    assert verify(PAYLOAD, sign(PAYLOAD, key), f"{for_git}\n{signer_line('one', key)}", AT).principal == "one"
    with pytest.raises(Refused, match="does not let"):
        verify(PAYLOAD, sign(PAYLOAD, key), for_git, AT)


def test_one_key_is_one_fingerprint_under_any_certificate(key, new_key):
    authority = new_key("authority")
    signers = f"one,two cert-authority {Path(f'{authority}.pub').read_text()}{signer_line('three', key)}"
    found = [verify(PAYLOAD, sign(PAYLOAD, key), signers, AT)]
    for name in ("one", "two"):
        keygen("-s", authority, "-I", name, "-n", name, f"{key}.pub")
        found.append(verify(PAYLOAD, sign(PAYLOAD, Path(f"{key}-cert.pub")), signers, AT))
    assert [signer.principal for signer in found] == ["three", "one", "two"]
    assert len({signer.fingerprint for signer in found}) == 1


@pytest.mark.parametrize("line", ["*@lab {}", "one,tw? {}", "{}", "one colour=red {}", "one {:.44}", "one"])
def test_a_bad_line_is_named(key, line):
    signers = f"{signer_line('one', key)}\n{line.format(Path(f'{key}.pub').read_text())}"
    with pytest.raises(RegistryError) as caught:
        verify(PAYLOAD, sign(PAYLOAD, key), signers, AT)
    assert (type(caught.value), caught.value.file, caught.value.line) == (RegistryError, "conf/allowed_signers", 2)


def test_what_stops_signing_is_said(key, tmp_path, monkeypatch):
    with pytest.raises(RegistryError, match="cannot name a signer"):
        signer_line("one\n*", key)
    key.chmod(0o644)
    with pytest.raises(RegistryError, match="too open"):
        sign(PAYLOAD, key)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RegistryError, match="Install OpenSSH"):
        sign(PAYLOAD, key)
