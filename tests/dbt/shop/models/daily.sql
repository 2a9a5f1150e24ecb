{{ config(
    materialized='incremental', incremental_strategy='insert_overwrite', partition_by='day', file_format='delta',
    on_schema_change='fail'
) }}

select count(*) as orders, day from {{ ref('orders') }} group by day
