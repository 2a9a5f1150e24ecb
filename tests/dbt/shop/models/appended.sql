{{ config(materialized='incremental', incremental_strategy='append', on_schema_change='ignore') }}

select * from {{ ref('orders') }}
{% if is_incremental() %} where updated_at > (select max(updated_at) from {{ this }}) {% endif %}
