"""Credentials and personal data are found however a row is stored, and their look-alikes are not."""

import json
import time

import pytest
from samples import AWS, CREDENTIALS, EMAIL, GITHUB, KEY_HEADER, PERSONAL, noise

from registry.analysis.profile import MarkedRows
from registry.model.configs import Layout
from registry.model.sensitive.detector import SECRET_KINDS, credential_lines, kinds_in, without_sensitive
from registry.rows.file_set import FileSet
from registry.storage.files import DataFile
from registry.text.secrets import masked

HARMLESS = [
    "AK" + "IAIOSFODNN7EXAMPLE",
    "aws_secret_" + "access_key=wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
    "sk-" + "x" * 48,
    "hf" + "_" + "X" * 34,
    "gh" + "p_" + "0" * 36,
    "sk-" + "ant-api03-put-the-real-thing-in-this-place",
    "sk-" + "proj-YOUR_KEY_GOES_IN_HERE_123",
    "a task-" + noise(40),
    f'if line == "{KEY_HEADER}": return load(line)',
    f"{KEY_HEADER}\n...\n-----END RSA KEY----- {noise(64)}",
    *(
        f"mysql://app:{one}@db.internal/x"
        for one in ("password", "${DB_PASS}", "<pw>", "****", "%s", "MY_PASS", "{pw}")
    ),
    "postgresql://scott:" + "tiger@localhost/test",
    "https://example.org:8080/users/a@b",
    "someone@example.org, a@mail.example.com, b@host.test, root@localhost",
    "git@github.com:a/b.git logo@2x.png y = x@self.weight\n@app.route('/') lodash@4.17.21",
    "127.0.0.1 10.2.3.4 192.168.1.77 172.16.40.2 203.0.113.9 255.255.255.0 0.0.0.0 224.0.0.251 ::1 2001:db8::1",
    "version 93.1.216.34, v110.2.3.4, Chrome/120.0.6099.109, pkg==41.5.2.1, 1.2.3.4, 93.184.216.34.5",
    "4111 1111 1111 1112 and 0.4111111111111111 and 1111 4111 1111 1111 1111 and 1234567812345670",
    "GB82 WEST 1234 5698 7654 33",
    "2024-01-15 10:30:00 +0100, 12+4915123456789, 123-456-7890, 1,234,567,890",
]


def found_in(file, workers):
    marked = MarkedRows(FileSet([file], Layout(text=("text",)), workers)).by_kind
    return sorted((at, kind) for kind, rows in (marked["secrets"] | marked["personal"]).items() for at in rows.tolist())


def every_character_escaped(text):
    return '{"text": "' + "".join(f"\\u{ord(one):04x}" for one in text) + '"}'


STORED = {
    "plainly": lambda text: json.dumps({"text": f"See {text}."}),
    "after a line break": lambda text: json.dumps({"text": f"a\n{text}\nb"}),
    "among Chinese": lambda text: json.dumps({"text": f"密钥\u3010{text}是"}),
    "with escaped slashes": lambda text: json.dumps({"text": text}).replace("/", "\\/"),
    "wholly escaped": every_character_escaped,
    "as JSON in a string": lambda text: json.dumps({"text": json.dumps([json.dumps({"a": f"a\n{text}"})])}),
    "escaped in a string": lambda text: json.dumps({"text": every_character_escaped(text)}),
    "as Markdown": lambda text: json.dumps({"text": text.replace("_", "\\_")}),
    "outside the text": lambda text: json.dumps({"text": "a", "meta": [{"note": text}]}),
    "as a key": lambda text: json.dumps({text: 1}),
    "under a repeated key": lambda text: json.dumps({"text": text})[:-1] + ', "text": "a"}',
    "beside a surrogate": lambda text: json.dumps({"text": f"\ud83d {text}"}),
}


@pytest.mark.parametrize("stored", STORED)
def test_each_kind_is_found_in_its_row_however_it_is_stored(put, workers, stored):
    lines = [STORED[stored](text) for text in [*(text for _, text in CREDENTIALS + PERSONAL), *HARMLESS]]
    expected = list(enumerate(kind for kind, _ in CREDENTIALS + PERSONAL))
    assert found_in(put("a.jsonl", "\n".join(lines)), workers) == expected
    assert {kind for kind, _ in CREDENTIALS} == set(SECRET_KINDS)


def test_text_that_parquet_stores_as_bytes_is_searched(tmp_path, workers):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({"text": [b"\xff\x00", AWS.encode()], "by": [EMAIL, None]}), tmp_path / "a.parquet")
    assert found_in(DataFile("a.parquet", str(tmp_path / "a.parquet")), workers) == [(0, "email"), (1, "aws")]


def test_a_number_is_no_card(put, workers):
    assert found_in(put("a.jsonl", [{"text": "a", "hash": 4111111111111111}]), workers) == []


@pytest.mark.parametrize(("kind", "text"), CREDENTIALS + PERSONAL)
def test_a_masked_text_keeps_nothing_of_the_value(kind, text):
    for mask in [without_sensitive, *([masked] if kind in SECRET_KINDS else [])]:
        shown = mask(f"Before it, {text}")
        assert shown.startswith("Before it, ") and not kinds_in([shown])
        assert not any(noise(length)[:12] in shown for length in (14, 36, 63, 64)) and "ada.l" not in shown


def test_a_document_gives_the_line_of_each_credential():
    assert credential_lines(f'# A\n\n"a\\n\\nb"\ntoken="{GITHUB}"\n{EMAIL}') == [(4, "github")]


@pytest.mark.parametrize("piece", ["1.", "a@", "://a:", "sk-", "\\", "+1 ", "AB12 ", KEY_HEADER, "2000:"])
def test_a_long_row_of_near_misses_takes_linear_time(piece):
    def seconds(repeats):
        began = time.process_time()
        kinds_in([piece * (repeats // len(piece)) + " ".join(text for _, text in CREDENTIALS + PERSONAL)])
        return time.process_time() - began

    seconds(1)
    # One run may include a pause of the collector.
    assert min(seconds(40_000) for _ in range(3)) < 20 * seconds(5_000) + 0.05


def test_the_public_files_hold_no_secret(shared, workers):
    paths = [path for path in shared.glob("data/**/*") if path.suffix in (".jsonl", ".json", ".csv", ".gz")]
    files = [
        DataFile(path.name, str(path)) for path in paths if path.stem not in ("dataset_infos", "sarif-schema-2.1.0")
    ]
    profile = MarkedRows(FileSet(files, Layout(), workers)).counted()
    assert (profile.rows, profile.secrets, profile.personal) == (16_422, {}, {"email": 13, "ip": 6})
