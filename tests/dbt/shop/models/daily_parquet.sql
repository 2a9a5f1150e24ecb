{{ config(
    materialized='incremental', incremental_strategy='insert_overwrite', partition_by='day', file_format='parquet',
    on_schema_change='sync_all_columns'
) }}

select count(*) as orders, day from {{ ref('orders') }} group by day
