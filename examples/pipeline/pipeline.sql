-- Bronze, silver and gold tables from the JSON files in ./landing.

-- Bronze takes each file once. The known fields are strings, because their types drift, and new fields become columns.
CREATE TABLE IF NOT EXISTS bronze (
  order_id STRING, city STRING, amount STRING, status STRING, updated_at STRING, channel STRING, source STRING
);
COPY INTO bronze FROM (SELECT *, _metadata.file_name AS source FROM 'landing')
FILEFORMAT = JSON
COPY_OPTIONS ('mergeSchema' = 'true', 'rescuedDataColumn' = '_rescued', 'quarantineTable' = 'unreadable');

CREATE TEMPORARY VIEW orders AS
SELECT
  try_cast(order_id AS BIGINT) AS order_id,
  initcap(trim(city)) AS city,
  try_cast(amount AS DECIMAL(10, 2)) AS amount,
  status,
  try_to_timestamp(updated_at) AS updated_at,
  channel,
  source,
  to_json(struct(* EXCEPT (source))) AS value
FROM bronze;

CREATE TEMPORARY FUNCTION is_valid(order_id BIGINT, updated_at TIMESTAMP, amount DECIMAL(10, 2))
RETURN (order_id IS NOT NULL AND updated_at IS NOT NULL AND amount >= 0) IS TRUE;

CREATE OR REPLACE TABLE rejected AS SELECT source, value FROM orders WHERE NOT is_valid(order_id, updated_at, amount);

-- Silver holds the newest valid state of each order. An older one that arrives late changes nothing.
CREATE TABLE IF NOT EXISTS silver (
  order_id BIGINT NOT NULL, city STRING, amount DECIMAL(10, 2), status STRING, updated_at TIMESTAMP, channel STRING
);
MERGE INTO silver old
USING (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY updated_at DESC) AS rank
  FROM orders WHERE is_valid(order_id, updated_at, amount)
  |> WHERE rank = 1
) new
ON old.order_id = new.order_id
WHEN MATCHED AND new.updated_at > old.updated_at THEN UPDATE SET *
WHEN NOT MATCHED THEN INSERT *;

CREATE OR REPLACE TABLE gold AS
SELECT city, coalesce(channel, 'shop') AS channel, count(*) AS orders, sum(amount) AS revenue
FROM silver WHERE status = 'paid' GROUP BY ALL;
