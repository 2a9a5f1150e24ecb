"""The cluster that the manual starts."""

from manual import follow
from store_servers import free_port
from support import ROOT


def test_the_examples(s3, unity):
    ports = {shown: str(free_port()) for shown in ("50050", "50051", "50052", "50053", "50054")}
    servers = {"50050": ports["50050"], "9000": s3.port, "8080": unity.server_port}
    follow(
        ROOT / "docs/cluster.md", ports | {f"127.0.0.1:{shown}": f"127.0.0.1:{port}" for shown, port in servers.items()}
    )
