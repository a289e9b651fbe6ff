import hashlib
import json
import subprocess

import pytest
from builder import rows

from registry import RegistryError, Workspace
from registry.model.errors import Refused

A, B, C = (hashlib.sha256(letter).hexdigest() for letter in (b"a", b"b", b"c"))


def identity(*hashes):
    return hashlib.sha256("".join(f"{one}\n" for one in hashes).encode()).hexdigest()


def taken(ws, content, *files, part=""):
    ws.write("list", content if isinstance(content, str | bytes) else json.dumps(content))
    return [(file.path, file.sha256) for file in ws.api.add("v1", files, from_=f"list{part}").files]


def two_files(ws):
    files = [ws.jsonl(f"data/{name}.jsonl", rows(numbers)) for name, numbers in (("a", [1, 2]), ("b", [3]))]
    hashes = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    ws.write("data/SUMS", f"{hashes[0]}  a.jsonl\n{hashes[1]}  b.jsonl\n")
    return hashes


@pytest.mark.parametrize(
    "content",
    [
        f"{A}  a.txt\n{B}  b c.txt\n",
        f"{A} *a.txt\n{B} *b c.txt",
        f"{A}  a.txt\r{B}  b c.txt\r",
        f"\ufeff{A.upper()}  ./a.txt\r\n\r\n# a comment\r\n{B}  ./b c.txt\r\n",
        f"SHA256 (a.txt) = {A}\nSHA2-256(b c.txt)= {B}\n",
        f"{A}  a.txt\n{C}  ./list\n{B}  b c.txt\n{A}  a.txt\n",
        {"a.txt": A, "b c.txt": f"sha256:{B}"},
        "\ufeff" + json.dumps({"a.txt": {"sha256": A}, "b c.txt": {"sha256": B}}),
        [{"path": "a.txt", "sha256": A}, {"name": "b c.txt", "sha256": B}],
        {"sha256": C, "order_sha256": C, "tokenizer": {"t.json": C}, "files": {"a.txt": A, "b c.txt": B}},
        {"release": {"version": 1, "hashes": {"a.txt": A, "b c.txt": B}}},
        {"one": {"sha256": C, "files": {"a.txt": A, "b c.txt": B}}},
    ],
)
def test_every_form_gives_the_same_files(ws, content):
    assert taken(ws, content) == [("a.txt", A), ("b c.txt", B)]
    found = ws.api.resolve("v1")
    assert (found.status, found.basis, found.sha256, found.files) == ("declared", "declared", identity(A, B), 2)


@pytest.mark.parametrize("flags", [[], ["--binary"], ["--tag"]])
def test_odd_names_from_the_real_sha256sum_stamp(ws, flags):
    names = ["new\nline.bin", "back\\n.bin", " lead.bin", "*star[1].bin", "${x} (é) = 1.bin", "1.10"]
    for name in names:
        ws.write(name, name)
    ws.write("SUMS", subprocess.run(["sha256sum", *flags, *names], cwd=ws.root, capture_output=True).stdout)
    declared = ws.api.add("v1", from_="SUMS")
    assert [file.path for file in declared.files] == names
    assert ws.api.stamp("v1").sha256 == declared.sha256


def test_a_stamp_is_held_to_the_list(ws):
    hashes = two_files(ws)
    done = ws.cli("add", "v1", "--from", "data/SUMS", "--id", "id", "--license", "MIT")
    assert (done.code, "declared" in done.out, "stamped" in done.out) == (0, True, False)
    assert ws.blocking("v1", only=["bytes"]) == {"bytes:stamp": "fail"}
    ws.tamper("data/b.jsonl", "number 3", "number 4")
    with pytest.raises(Refused, match=f"data/b.jsonl has sha256 .*, not {hashes[1]}"):
        ws.api.stamp("v1")
    ws.tamper("data/b.jsonl", "number 4", "number 3")
    assert ws.api.stamp("v1").sha256 == identity(*hashes)
    found = ws.api.resolve("v1")
    assert (found.status, found.rows, found.config["rows"]) == ("stamped", 3, {"id": "id"})


def test_listed_rows_are_shown_and_held(ws):
    first, _ = two_files(ws)
    taken(ws, {"data/a.jsonl": {"sha256": first, "rows": 5}})
    assert (ws.api.resolve("v1").sha256, ws.api.resolve("v1").rows) == (first, 5)
    with pytest.raises(Refused, match="5 rows are declared"):
        ws.api.stamp("v1")


def test_the_files_may_move_but_not_change_places(ws):
    hashes = two_files(ws)
    ws.api.add("v1", from_="data/SUMS")
    (ws.root / "data").rename(ws.root / "moved")
    ws.config("corpus", "v1", files=["moved/b.jsonl", "moved/a.jsonl"])
    with pytest.raises(Refused):
        ws.api.stamp("v1")
    ws.config("corpus", "v1", files={"train": ["moved/a.jsonl"], "val": ["moved/b.jsonl"]})
    assert ws.api.stamp("v1").sha256 == identity(*hashes)


def test_names_count_from_where_the_files_are(ws):
    first, _ = two_files(ws)
    ws.write("data/ROOT", f"{first}  data/a.jsonl\n")
    ws.write("elsewhere/HERE", f"{first}  a.jsonl\n")
    assert ws.api.add("v1", from_="data/ROOT").files[0].path == "data/a.jsonl"
    assert Workspace(ws.root / "data").add("v2", from_="../elsewhere/HERE").files[0].path == "data/a.jsonl"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["val/0.bin", "train/0.bin"], [("val/0.bin", C), ("train/0.bin", A)]),
        (["train"], [("train/0.bin", A), ("train/1.bin", B)]),
        (["*/0.bin"], [("train/0.bin", A), ("val/0.bin", C)]),
        (["data/train/*.bin"], [("data/train/0.bin", A), ("data/train/1.bin", B)]),
        (["data/v1.0/"], [("data/v1.0/train/0.bin", A), ("data/v1.0/train/1.bin", B), ("data/v1.0/val/0.bin", C)]),
        (["here/1.bin"], [("here/1.bin", B)]),
        (["s3://bucket/x/val/"], [("s3://bucket/x/val/0.bin", C)]),
    ],
)
def test_arguments_select_and_place(ws, files, expected):
    assert taken(ws, {"train/0.bin": A, "train/1.bin": B, "val/0.bin": C}, *files) == expected


def test_paths_of_another_machine_need_a_folder(ws):
    content = f"{A}  /mnt/x/a.bin\n{B}  /mnt/x/sub/b.bin\n"
    with pytest.raises(RegistryError, match="outside the data root"):
        taken(ws, content)
    assert taken(ws, content, "data") == [("data/a.bin", A), ("data/sub/b.bin", B)]


def test_a_long_list_stays_out_of_the_config(ws):
    names = [f"data/{n % 2}/part-{n}.bin" for n in range(1001)]
    for name in names:
        ws.write(name, "a")
    ws.write("data/README.md", "Not listed.")
    assert taken(ws, dict.fromkeys(names, A)) == [(name, A) for name in sorted(names)]
    assert ws.api.resolve("v1").config["files"] == ["data/**/*.bin"]
    assert ws.api.stamp("v1").sha256 == identity(*[A] * 1001)


def test_an_ambiguous_document_lists_its_parts(ws):
    document = {"settings": {"1.0": {"files": {"a.bin": A}}, "1.0b": {"files": {"b.bin": B}}}, "other": {"t.json": C}}
    with pytest.raises(RegistryError) as error:
        taken(ws, document)
    assert all(f"#{part}  (1 file)" in str(error.value) for part in ("settings.1.0", "settings.1.0b", "other"))
    with pytest.raises(RegistryError, match="2 lists"):
        taken(ws, document, part="#settings")
    with pytest.raises(RegistryError, match="Did you mean other"):
        taken(ws, document, part="#othr")
    assert taken(ws, document, part="#settings.1.0") == [("a.bin", A)]


@pytest.mark.parametrize(
    ("content", "files", "message"),
    [
        ("", [], "lists no file"),
        (f"{A}  a\n{A[:32]}  b\n", [], "list:2: is not a sha256"),
        (f"{A}{A}  a\n", [], "list:1: is not a sha256"),
        (f"{A}  a\n{B}  ./a\n", [], "two different files"),
        (f"{A}  -\n", [], "standard input"),
        (f"{A}  a\n".encode("utf-16"), [], "not UTF-8"),
        (f"{A}  ../../a\n", [], "outside the data root"),
        (f"{A}  a.bin\n{B}  b.bin\n", ["c.bin"], "matches no file"),
        (f"{A}  a.bin\n", ["*.txt"], "matches no file"),
        (f'{{"a": "{A}",\n', [], "list:2: is not valid JSON"),
        (f'{{"a": "{A}", "a": "{B}"}}', [], "the key a twice"),
        ({"name": "x", "sha256": A}, [], "no list of files"),
        ({"a": A, "b": "TODO"}, [], "b has no sha256"),
        ({"tokenizer": {"t.json": C}, "files": {"a": A[:8]}}, [], "a has no sha256"),
        ({"tokenizer": {"t.json": C}, "files": {"a": {"md5": A[:32]}}}, [], "a has no sha256"),
        ({"download_checksums": {"a": {"num_bytes": 1, "checksum": None}}}, [], "a has no sha256"),
        ({"a": {"sha256": A, "rows": "5,190"}}, [], "not a whole number"),
        ([A], [], "names no file"),
        ({"\ud83d": A}, [], "not a file name"),
    ],
)
def test_a_faulty_list_is_named_and_nothing_is_written(ws, content, files, message):
    with pytest.raises(RegistryError, match=message):
        taken(ws, content, *files)
    assert {path.name for path in ws.files()} == {"registry.yaml", "list"}


def test_a_name_that_is_taken_or_was_stamped_is_refused(ws):
    ws.corpus("v1", rows([1]))
    with pytest.raises(Refused, match="already exists"):
        taken(ws, {"a": A})
    (ws.root / "conf/corpus/v1.yaml").unlink()
    with pytest.raises(Refused, match="stamped before"):
        taken(ws, {"a": A})


def test_add_needs_files_or_a_list(ws):
    assert [ws.cli("add", "v1", *more).code for more in ([], ["--from", "absent"])] == [2, 2]


def test_dataset_infos_of_mbpp(ws, shared):
    infos, sha256 = shared / "data/mbpp/dataset_infos.json", "ccf64cea"
    remote = ws.api.add("remote", from_=f"{infos}#full")
    assert (remote.sha256[:8], remote.bytes, remote.files[0].path[:8]) == (sha256, 563743, "https://")
    for name in ("v1_2021", "v2_2022"):
        ws.write(f"{name}.jsonl", (shared / f"data/mbpp/{name}.jsonl").read_bytes())
        ws.api.add(name, f"{name}.jsonl", from_=f"{infos}#full")
    assert (ws.cli("stamp", "v1_2021").code, ws.api.stamp("v2_2022").rows) == (1, 974)


@pytest.mark.parametrize("setting", ["raw_random", "raw_top10b_consensus"])
def test_one_setting_of_the_kys_manifest(ws, shared, setting):
    whole = shared / "cases/kys-manifest.json"
    part = json.loads(whole.read_text())["settings"][setting]
    ws.write("cut.json", json.dumps(part))
    expected = identity(*(file["sha256"] for file in part["files"].values())), part["final_merged_docs"]
    for name, source in (("chosen", f"{whole}#settings.{setting}"), ("cut", "cut.json")):
        ws.api.add(name, from_=source)
        assert (ws.api.resolve(name).sha256, ws.api.resolve(name).rows) == expected
