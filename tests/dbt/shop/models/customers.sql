{{ config(materialized='table') }}

select customer, sum(amount) as spent from {{ ref('paid') }} group by customer
