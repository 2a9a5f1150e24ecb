"""One scheduler and two executors for all tests that do them no harm."""

import pytest
from processes import Cluster

import siltstone


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture
def remote(cluster, warehouse):
    """A session on the cluster. It shares the warehouse of `session`, which runs in this process."""
    return siltstone.Session(warehouse=warehouse, conf={"siltstone.clusterPartitions": 4}, cluster=cluster.address)
