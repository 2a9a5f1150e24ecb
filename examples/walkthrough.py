"""Schema enforcement and evolution in Python. Run events.py in the same folder first."""

import siltstone

session = siltstone.Session()
events = session.read.json("events.json")
table = "lake/events"


def report(step: str) -> None:
    rows = session.read.load(table)
    print(f"{step}: {rows.count()} rows, columns {rows.columns}")


events.write.save(table)
report("a new table")

events.drop("id").write.mode("append").save(table)
report("an append without id")

events.drop("id").write.mode("overwrite").save(table)
report("an overwrite without id")

events.drop("id").write.mode("overwrite").option("overwriteSchema", "true").save(table)
report("the same with overwriteSchema")

with_device = session.read.json("with_device.json")
try:
    with_device.write.mode("append").save(table)
except siltstone.SiltstoneError as refusal:
    print(refusal)

with_device.write.mode("append").option("mergeSchema", "true").save(table)
report("a new column with mergeSchema")

session.read.option("versionAsOf", 0).load(table).show(3)
