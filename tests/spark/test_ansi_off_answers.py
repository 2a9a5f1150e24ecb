"""The answers that `siltstone.expectsAnsiOff` gives are Spark's with ANSI off."""

from ansi_off import ANSWERS


def test_answers(spark):
    spark.conf.set("spark.sql.ansi.enabled", "false")
    found = spark.sql("SELECT " + ", ".join(expression for expression, _ in ANSWERS)).first()
    assert list(found) == [answer for _, answer in ANSWERS]
