snapshots:
  - name: by_time
    relation: ref('orders')
    config: {unique_key: id, strategy: timestamp, updated_at: updated_at}
  - name: by_value
    relation: ref('orders')
    config: {unique_key: id, strategy: check, check_cols: [amount], hard_deletes: invalidate}
