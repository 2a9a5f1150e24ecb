models:
  - name: orders
    description: Today's orders
    columns:
      - name: id
        description: The order's number
        data_tests: [unique, not_null]
  - name: customers
    description: What each has paid
    config:
      contract: {enforced: true}
    constraints:
      - {type: check, name: is_positive, expression: spent > 0}
    columns:
      - name: customer
        data_type: string
        description: Who paid
        data_tests:
          - relationships:
              arguments: {to: "ref('orders')", field: customer}
      - name: spent
        data_type: double
