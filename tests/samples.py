"""Invented credentials and personal values. Each is put together here, so that no file looks as if it held one."""

import random
import string

ALNUM = string.ascii_letters + string.digits


def noise(length, letters=ALNUM):
    return "".join(random.Random(length).choices(letters, k=length))


GITHUB = "gh" + "p_" + noise(36)
AWS = "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")
KEY_HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"
EMAIL = "ada.l" + "@" + "posteo.de"
CREDENTIALS = [
    ("aws", AWS),
    ("aws", "aws_secret_" + "access_key = " + noise(40, ALNUM + "/+")),
    ("google", "AI" + "za" + noise(35)),
    ("google", "1/" + "/0" + noise(60)),
    ("google", "GOC" + "SPX-" + noise(28)),
    ("azure", "Account" + "Key=" + noise(86, ALNUM + "/+") + "=="),
    ("azure", "abc8" + "Q~" + noise(34)),
    ("alibaba", "LT" + "AI" + noise(20)),
    ("digitalocean", "dop" + "_v1_" + noise(64, "0123456789abcdef")),
    ("anthropic", "sk-" + "ant-api03-" + noise(95)),
    ("openai", "sk-" + "proj-" + noise(100)),
    ("openai", "sk-" + noise(48)),
    ("openrouter", "sk-" + "or-v1-" + noise(64, "0123456789abcdef")),
    ("huggingface", "hf" + "_" + noise(34, string.ascii_letters)),
    ("replicate", "r8" + "_" + noise(37)),
    ("groq", "gsk" + "_" + noise(52)),
    ("xai", "xai" + "-" + noise(80)),
    ("perplexity", "pplx" + "-" + noise(48)),
    ("nvidia", "nvapi" + "-" + noise(64)),
    ("github", GITHUB),
    ("github", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("gitlab", "gl" + "pat-" + noise(20)),
    ("atlassian", "ATA" + "TT3" + noise(180)),
    ("npm", "npm" + "_" + noise(36)),
    ("pypi", "pypi" + "-AgEI" + noise(120)),
    ("docker", "dckr" + "_pat_" + noise(27)),
    ("slack", "xox" + "b-2514860173-2514860174-" + noise(24)),
    ("slack", "https://hooks." + "slack.com/services/T0A1B2C3D/B0A1B2C3D/" + noise(24)),
    ("discord", "https://discord" + ".com/api/webhooks/918273645546372819/" + noise(68)),
    ("discord", "MT" + noise(24) + "." + noise(6) + "." + noise(38)),
    ("telegram", "https://api.telegram.org/bot" + "582917364:" + "AA" + noise(33) + "/getMe"),
    ("stripe", "sk" + "_live_" + noise(24)),
    ("sendgrid", "SG" + "." + noise(22) + "." + noise(43)),
    ("private_key", f"{KEY_HEADER}\nProc-Type: 4,ENCRYPTED\n\n{noise(64)}\n{noise(63)}=\n-----END"),
    ("url_password", "postgres://app:" + noise(14) + "@db.example.org/x"),
]
PERSONAL = [
    ("email", EMAIL),
    ("phone", "+44 20 " + "7946 0958"),
    ("phone", "+49" + "15123456789"),
    ("phone", "(415) " + "555-2671"),
    ("ip", "93.184." + "216.34"),
    ("ip", "the server 9.9." + "9.9"),
    ("ip", "2a00:1450:" + "4001:81b::200e"),
    ("card", "4111 1111 " + "1111 1111"),
    ("card", "37828224" + "6310005"),
    ("iban", "GB82 WEST " + "1234 5698 7654 32 ONLY"),
    ("iban", "DE8937040044" + "0532013000"),
]


def chat(question, answer="An answer.", **more):
    return {"messages": [{"role": "user", "content": question}, {"role": "assistant", "content": answer}], **more}


def sentence(seed, words=20):
    """A text that shares no five words with another seed's."""
    return " ".join(f"w{number}" for number in random.Random(seed).choices(range(10_000), k=words))
