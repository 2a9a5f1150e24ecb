shop:
  target: local
  outputs:
    local:
      type: spark
      method: session
      host: unused
      schema: shop
      threads: 1
