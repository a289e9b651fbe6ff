from hashlib import sha256

import pytest
from s3_server import serving_s3

LINE = b'{"id": 1}\n'


@pytest.fixture
def bucket(tmp_path):
    """Writes go through another client, as another machine's would."""
    with serving_s3(tmp_path) as s3:
        yield s3.create_bucket(Bucket="changing")


def test_one_process_sees_a_change(ws, bucket):
    bucket.put_object(Key="v1/a.jsonl", Body=LINE)
    ws.config("corpus", "v1", files=[{"path": "s3://changing/v1", "sha256": sha256(LINE).hexdigest()}])
    ws.api.stamp("v1")
    ws.config("corpus", "v1", files="s3://changing/v1")
    for content in (LINE * 2, LINE.replace(b"1", b"2"), LINE):
        bucket.put_object(Key="v1/a.jsonl", Body=content)
        assert ws.api.verify("v1").ok == (content == LINE)
    bucket.put_object(Key="v1/b.jsonl", Body=LINE)
    assert ws.blocking("v1")["bytes:file:s3://changing/v1/b.jsonl"] == "fail"
