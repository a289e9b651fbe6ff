"""S3 on loopback."""

from contextlib import contextmanager

import pytest


@contextmanager
def serving_s3(home):
    """Yields a client of its own. The environment then names this server, and only made-up keys."""
    import boto3
    import s3fs
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        for name in ("AWS_PROFILE", "AWS_ENDPOINT_URL_S3", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"):
            patch.delenv(name, raising=False)
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setenv("AWS_ENDPOINT_URL", url := "http://{}:{}".format(*server.get_host_and_port()))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "CONFIG_FILE", "SHARED_CREDENTIALS_FILE"):
            patch.setenv(f"AWS_{name}", str(home / "none") if name.endswith("FILE") else "dummy")
        s3fs.S3FileSystem.clear_instance_cache()
        yield boto3.Session(region_name="us-east-1").resource("s3", endpoint_url=url)
        s3fs.S3FileSystem.clear_instance_cache()
    server.stop()
