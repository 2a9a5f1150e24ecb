name: shop
profile: shop
flags:
  send_anonymous_usage_stats: false
models:
  shop:
    +file_format: delta
    +persist_docs: {relation: true, columns: true}
snapshots:
  shop:
    +file_format: delta
