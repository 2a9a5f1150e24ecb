{{ config(materialized='table', file_format='parquet', persist_docs={}) }}

select distinct day from {{ ref('orders') }}
