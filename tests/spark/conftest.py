"""One Spark for all the tests here."""

import pytest

from engines import Spark


@pytest.fixture(scope="session")
def spark_engine():
    return Spark()


@pytest.fixture
def spark(spark_engine):
    session = spark_engine.open()
    yield session
    spark_engine.close(session)
