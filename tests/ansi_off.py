"""Expressions whose meaning depends on ANSI, with what becomes of them under `siltstone.expectsAnsiOff`."""

ANSWERS = [
    *(
        (f"CAST('None' AS {kind})", None)
        for kind in ["BIGINT", "DOUBLE", "DECIMAL(5, 2)", "BOOLEAN", "DATE", "TIMESTAMP"]
    ),
    ("CAST(' 12 ' AS INT)", 12),
    ("CAST('1.5' AS DOUBLE)", 1.5),
    ("CAST('123456' AS DECIMAL(3, 0))", None),
    ("size(CAST(NULL AS ARRAY<INT>))", -1),
    ("cardinality(CAST(NULL AS MAP<INT, INT>))", -1),
    ("array_size(CAST(NULL AS ARRAY<INT>))", None),
    ("size(array(1))", 1),
    ("'01' = 1", True),
    ("DATE'2024-01-02' > '2024-1-1'", True),
    ("'3' / 2", 1.5),
    ("typeof('3' + 1.5)", "double"),
]
REFUSALS = [
    ("CAST('1.5' AS INT)", "CAST_INVALID_INPUT"),
    ("1 / 0", "DIVIDE_BY_ZERO"),
    ("coalesce('01', 1)", "SILTSTONE_UNSUPPORTED"),
    ("if(true, '01', 1)", "SILTSTONE_UNSUPPORTED"),
    ("'01' IN (1, 2)", "SILTSTONE_UNSUPPORTED"),
    ("'1' + 1", "SILTSTONE_UNSUPPORTED"),
    ("1.5F * 3", "SILTSTONE_UNSUPPORTED"),
    ("0.1F = '0.1'", "SILTSTONE_UNSUPPORTED"),
    ("array('01', 1)", "SILTSTONE_UNSUPPORTED"),
    ("map(1, '01', 2, 1)", "SILTSTONE_UNSUPPORTED"),
    ("'01' UNION ALL SELECT 1", "SILTSTONE_UNSUPPORTED"),
]
