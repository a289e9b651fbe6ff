"""Token shards that have a header or an index."""

import struct

import numpy as np
import pytest

from registry.model.errors import RegistryError

LENGTHS = [300, 200, 500]
TOKENS = np.arange(1000) % 250


def llm_c(magic, version, dtype):
    return {"a.bin": struct.pack("<iii1012x", magic, version, 1000) + TOKENS.astype(dtype).tobytes()}


def megatron(dtype, code, documents=(0, 1, 2, 3)):
    offsets = np.cumsum([0, *LENGTHS[:-1]]) * np.dtype(dtype).itemsize
    index = b"MMIDIDX\0\0" + struct.pack(
        f"<QBQQ3i3q{len(documents)}q", 1, code, 3, len(documents), *LENGTHS, *offsets, *documents
    )
    return {"a.bin": TOKENS.astype(dtype).tobytes(), "a.idx": index}


def datatrove(dtype, **more):
    return {"a.ds": TOKENS.astype(dtype).tobytes(), "a.ds.index": np.cumsum(LENGTHS, dtype="<u8").tobytes()} | more


# Each with its type and its documents.
SHARDS = {
    "llm.c": (llm_c(20240520, 1, "<u2"), "uint16", None),
    "llm.c for Llama": (llm_c(20240801, 7, "<u4"), "uint32", None),
    "megatron": (megatron("<i4", 4), "int32", 3),
    "megatron by sentence": (megatron("<u2", 8, (0, 2, 3)), "uint16", 2),
    "datatrove": (datatrove("<u2", **{"a.ds.metadata": b"gpt2|2\n1000\n1 kT", "a.ds.loss": b"\1" * 1000}), "uint16", 3),
    "wide datatrove": (datatrove("<u4"), "uint32", 3),
}
each_kind = pytest.mark.parametrize(("files", "dtype", "documents"), SHARDS.values(), ids=SHARDS)


def stamp(ws, files, listed="data", **layout):
    for name, content in files.items():
        ws.write(f"data/{name}", content)
    ws.config("corpus", "v1", files=listed, rows=layout)
    found = ws.api.stamp("v1", replace=True)
    return found.tokens, found.rows


@each_kind
def test_the_counts_are_those_of_the_header_or_the_index(ws, files, dtype, documents):
    assert stamp(ws, files) == stamp(ws, files, tokens={"dtype": dtype}) == (1000, documents)
    assert stamp(ws, files, f"data/{next(iter(files))}") == (1000, documents)
    assert stamp(ws, files, tokens={"end": 0}) == (1000, documents or 4)
    assert ws.api.add("v2", str(ws.root / "data")).tokens == 1000


@each_kind
def test_a_contradicting_dtype_and_a_cut_off_shard_are_errors(ws, files, dtype, documents):
    with pytest.raises(RegistryError, match=f"holds {dtype}, not"):
        stamp(ws, files, tokens={"dtype": "int32" if dtype == "uint16" else "uint16"})
    name, content = next(iter(files.items()))
    with pytest.raises(RegistryError, match=r"holds 99\d tokens, and its \w+ says 1,000"):
        stamp(ws, files | {name: content[:-4]})


def test_a_cached_count_follows_an_index_that_is_not_listed(ws):
    assert stamp(ws, megatron("<i4", 4), "data/*.bin") == (1000, 3)
    assert stamp(ws, megatron("<i4", 4, (0, 3)), "data/*.bin") == (1000, 1)
    with pytest.raises(RegistryError, match=r"its index a\.idx is cut off"):
        stamp(ws, {"a.idx": megatron("<i4", 4)["a.idx"][:-1]}, "data/*.bin")


def test_the_same_indexed_shards_keep_their_documents(ws):
    stamp(ws, datatrove("<u2"))
    assert ws.api.add("v2", str(ws.root / "data"), parent="v1").changes["v1"].kept == 3


def test_a_flat_shard_of_int32_is_not_counted_twice(ws):
    files = {"a.bin": (TOKENS + 70_000).astype("<i4").tobytes()}
    assert stamp(ws, files) == (None, None)
    assert stamp(ws, files, tokens={"dtype": "int32"}) == (1000, None)
    with pytest.raises(RegistryError, match="read in halves"):
        stamp(ws, files, tokens={"dtype": "uint16"})
    assert stamp(ws, files, format="tokens", tokens={"dtype": "uint16"}) == (2000, None)
