"""The cluster that the manual starts."""

from manual import follow
from store_servers import free_port
from support import ROOT


def test_the_examples():
    ports = {shown: str(free_port()) for shown in ("50050", "50051", "50052")}
    follow(ROOT / "docs/cluster.md", ports | {"127.0.0.1:50050": f"127.0.0.1:{ports['50050']}"})
