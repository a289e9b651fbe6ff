from hashlib import sha256

import pytest

LINE = b'{"id": 1}\n'


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    """Writes go through another client, as another machine's would."""
    import boto3
    import s3fs
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "CONFIG_FILE", "SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(f"AWS_{name}", str(tmp_path / "none") if name.endswith("FILE") else "dummy")
    yield boto3.Session(region_name="us-east-1").resource("s3").create_bucket(Bucket="changing")
    s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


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
