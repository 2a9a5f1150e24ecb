"""CSV, JSON and text files through the client. tests/test_text_files.py has the formats themselves."""

from support import rows


def test_a_file_for_each_partition_that_was_asked_for(spark, tmp_path):
    grouped = spark.range(1000).selectExpr("string(id % 100) value").distinct()
    for name, frame, count in [
        ("any", grouped, 1),
        ("one", grouped.coalesce(1), 1),
        ("three", grouped.repartition(3), 3),
    ]:
        frame.write.text(str(tmp_path / name))
        assert len(list((tmp_path / name).glob("part-*.txt"))) == count
        assert rows(spark.read.text(str(tmp_path / name))) == rows(grouped)


def test_the_writers_arguments_arrive(spark, tmp_path):
    frame, folder = spark.sql("SELECT 1 id, DATE'2024-03-04' day, 'a' p"), str(tmp_path / "out")
    frame.write.json(folder)
    frame.write.partitionBy("p").csv(folder, mode="overwrite", header=True, sep=";", dateFormat="d.M.yyyy")
    assert [part.read_text() for part in tmp_path.rglob("part-*")] == ["id;day\n1;4.3.2024\n"]
    assert rows(spark.read.csv(folder, frame.schema, header=True, sep=";", dateFormat="d.M.yyyy")) == rows(frame)
