# The cases on which Siltstone is known to differ from Spark: the reason, and the parts of its answer that differ.
sales.join(shops, "shop", "left").select(sales.id, sales.shop, shops.shop):
  why: Spark Connect refuses a column that is still there
  columns: ['id: int not null', 'shop: string', 'shop: string']
  rows: ['(1, ''n'', ''n'')', '(2, ''n'', ''n'')', '(3, ''s'', None)', '(4, ''s'', None)', '(5, None, None)']
sales.join(shops, "shop", "left").withColumn("one", F.lit(1)).select(sales.id, shops.shop):
  why: Spark Connect refuses a column that is still there
  columns: ['id: int not null', 'shop: string']
  rows: ['(1, ''n'')', '(2, ''n'')', '(3, None)', '(4, None)', '(5, None)']
sales.join(shops, "shop", "full").select("shop", sales.shop, shops.shop):
  why: Spark Connect refuses a column that is still there
  columns: ['shop: string', 'shop: string', 'shop: string']
  rows: ['(''n'', ''n'', ''n'')', '(''n'', ''n'', ''n'')', '(''s'', ''s'', None)', '(''s'', ''s'', None)', '(''w'', None, ''w'')', '(None, None, None)']
sales.join(shops, "shop", "right").select(sales.shop, shops.shop):
  why: Spark Connect refuses a column that is still there
  columns: ['shop: string', 'shop: string not null']
  rows: ['(''n'', ''n'')', '(''n'', ''n'')', '(None, ''w'')']
sales.union(sales).select(sales.id):
  why: Spark Connect refuses a column that is still there
  columns: ['id: int not null']
  rows: ['(1,)', '(1,)', '(2,)', '(2,)', '(3,)', '(3,)', '(4,)', '(4,)', '(5,)', '(5,)']
SELECT shop AS s, count(shop), max(shop) FROM sales GROUP BY ROLLUP(shop) ORDER BY grouping(shop), s:
  why: accepted on purpose
  columns: ['s: string', 'count(shop): bigint not null', 'max(shop): string']
  rows: ['(None, 0, None)', '(''n'', 2, ''n'')', '(''s'', 2, ''s'')', '(None, 4, ''s'')']
? SELECT a.id, t.* FROM sales a, LATERAL (SELECT h.city, b.id AS other FROM shops h FULL JOIN (SELECT * FROM sales WHERE id = a.id) b ON h.shop = b.shop) t
: why: accepted on purpose
  columns: ['id: int not null', 'city: string', 'other: int']
  rows: ['(1, ''Cork'', None)', '(1, ''Oslo'', 1)', '(2, ''Cork'', None)', '(2, ''Oslo'', 2)', '(3, ''Cork'', None)', '(3, ''Oslo'', None)', '(3, None, 3)', '(4, ''Cork'', None)', '(4, ''Oslo'', None)',
    '(4, None, 4)', '(5, ''Cork'', None)', '(5, ''Oslo'', None)', '(5, None, 5)']
sales.groupBy(F.lit(7)).count():
  why: accepted on purpose
  columns: ['7: int not null', 'count: bigint not null']
  rows: ['(7, 5)']
SELECT id, e.* FROM nested LEFT JOIN LATERAL posexplode(l) e(p, v):
  why: Spark loses the row without items
  rows: ['(1, 0, 1)', '(1, 1, 2)', '(2, None, None)']
? SELECT coalesce(shop, 'all') AS shop, grouping(shop) AS g, rank() OVER (PARTITION BY grouping(shop) ORDER BY count(*)) AS r FROM sales GROUP BY ROLLUP(shop)
: why: Spark knows that the column is never NULL
  columns: ['shop: string', 'g: tinyint not null', 'r: int not null']
SELECT explode(collect_list(id)), item FROM sales GROUP BY item:
  why: Spark knows that the column is never NULL
  columns: ['col: int', 'item: string not null']
SELECT transform(l, x -> x + id), if(id > 1, 1, 2), sqrt(id), substring('abc', id) FROM nested:
  why: Spark knows that the column is never NULL
  columns: ['transform(l, lambdafunction((namedlambdavariable() + id), namedlambdavariable())): array<int>', '(IF((id > 1), 1, 2)): int not null', 'SQRT(id): double', 'substring(abc, id, 2147483647): string
      not null']
? WITH RECURSIVE up AS (SELECT id, item AS path FROM sales WHERE id = 1 UNION ALL SELECT s.id, path || '/' || s.item FROM up JOIN sales s ON s.id DIV 2 = up.id) SELECT * FROM up
: why: Spark knows that the column is never NULL
  columns: ['id: int', 'path: string']
sales.select(sales.id.alias("n").cast("string"), sales.id.try_cast("string"), F.abs(sales.id.cast("long"))):
  why: Spark knows that the column is never NULL
  columns: ['n: string not null', 'id: string', 'abs(CAST(id AS BIGINT)): bigint not null']
sales.select(F.lag("id").over(Window.orderBy("id")), F.lead("id", 2, 0).over(Window.orderBy("id"))):
  why: Spark knows that the column is never NULL
  columns: ['lag(id, 1, NULL) OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN -1 FOLLOWING AND -1 FOLLOWING): int', 'lead(id, 2, 0) OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN 2 FOLLOWING AND 2 FOLLOWING):
      int']
nested.select(F.explode(F.collect_list("id"))):
  why: Spark knows that the column is never NULL
  columns: ['col: int']
SELECT id, shop IN (SELECT shop FROM shops) AS i, id NOT IN (SELECT amt - 3 FROM sales) AS n FROM sales:
  why: Spark's IN is never NULL
  rows: ['(1, True, None)', '(2, True, None)', '(3, False, None)', '(4, False, False)', '(5, None, None)']
