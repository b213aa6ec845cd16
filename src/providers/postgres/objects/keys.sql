-- Constraints and indexes. One on a partitioned table is made on that table alone, and its partitions' are attached.

SELECT jsonb_build_object('id', COALESCE('pg_constraint:' || k.oid, 'pg_class:' || x.oid), 'name', x.relname, 'owner', 'pg_class:' || indrelid,
  'kind', CASE WHEN k.oid IS NULL THEN 'indexes' ELSE 'keys' END, 'phase', 'after_own_rows',
  'create', CASE WHEN k.oid IS NULL THEN pg_get_indexdef(x.oid)
    ELSE format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s', indrelid::regclass, k.conname, pg_get_constraintdef(k.oid))
      || COALESCE(E';\nALTER INDEX ' || x.oid::regclass || ' SET (' || array_to_string(x.reloptions, ', ') || ')', '') END,
  'drop', CASE WHEN k.oid IS NULL AND NOT x.relispartition THEN 'DROP INDEX IF EXISTS ' || x.oid::regclass END,
  'shape', CASE WHEN indexprs IS NULL AND NOT indisexclusion AND amname IN ('btree', 'hash') AND pg_get_indexdef(x.oid) !~ ' NULLS NOT DISTINCT'
      AND NOT EXISTS (SELECT FROM pg_collation WHERE oid = ANY (indcollation) AND NOT collisdeterministic)
    THEN jsonb_build_object('key', jsonb_build_object('is_primary', indisprimary, 'is_unique', indisunique, 'condition', pg_get_expr(indpred, indrelid),
      'columns', (SELECT jsonb_agg(jsonb_build_array(attname, indoption[place] & 1 = 1) ORDER BY place)
        FROM generate_series(0, indnkeyatts - 1) place JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place])))
    ELSE '"native"' END)
FROM pg_index JOIN pg_class x ON x.oid = indexrelid JOIN pg_am am ON am.oid = x.relam JOIN pg_class t ON t.oid = indrelid
LEFT JOIN pg_constraint k ON k.conindid = x.oid AND k.conrelid = indrelid AND k.contype IN ('p', 'u', 'x')
WHERE indrelid >= 16384 AND t.relkind <> 't' AND (indisvalid OR x.relkind = 'I') ORDER BY indrelid, NOT indisprimary, x.relname;

SELECT jsonb_build_object('id', 'attachment:' || inhrelid, 'kind', 'indexes', 'name', x.relname, 'owner', 'pg_class:' || indrelid,
  'needs', format('pg_class:%s pg_class:%s', inhrelid, inhparent), 'phase', 'after_rows', 'shape', 'implied',
  'create', format('ALTER INDEX %s ATTACH PARTITION %s', inhparent::regclass, inhrelid::regclass))
FROM pg_inherits JOIN pg_index ON indexrelid = inhrelid JOIN pg_class x ON x.oid = inhrelid ORDER BY inhrelid;

SELECT jsonb_build_object('id', 'pg_constraint:' || oid, 'kind', 'checks', 'name', conname, 'owner', 'pg_class:' || conrelid, 'phase', 'after_rows',
  'create', CASE WHEN conislocal THEN format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) END,
  'definition', CASE WHEN NOT conislocal THEN format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)) END,
  'drop', CASE WHEN coninhcount = 0 THEN format('ALTER TABLE %s DROP CONSTRAINT IF EXISTS %I', conrelid::regclass, conname) END,
  'needs', (SELECT string_agg('pg_constraint:' || p.oid, ' ') FROM pg_inherits JOIN pg_constraint p ON p.conrelid = inhparent AND p.conname = k.conname
    WHERE inhrelid = k.conrelid),
  'shape', CASE WHEN convalidated THEN jsonb_build_object('check', pg_get_expr(conbin, conrelid)) ELSE '"native"' END)
FROM pg_constraint k WHERE conrelid >= 16384 AND contype = 'c' ORDER BY conrelid, conname;

WITH action(letter, words) AS (VALUES ('a', 'NO ACTION'), ('r', 'RESTRICT'), ('c', 'CASCADE'), ('n', 'SET NULL'), ('d', 'SET DEFAULT'))
SELECT jsonb_build_object('id', 'pg_constraint:' || oid, 'kind', 'foreign-keys', 'name', conname, 'owner', 'pg_class:' || conrelid, 'phase', 'after_rows',
  'create', format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)),
  'drop', format('ALTER TABLE %s DROP CONSTRAINT IF EXISTS %I', conrelid::regclass, conname),
  'shape', CASE WHEN (confmatchtype = 's' OR cardinality(conkey) = 1) AND to_jsonb(k) ->> 'confdelsetcols' IS NULL THEN jsonb_build_object('foreign', jsonb_build_object(
    'columns', (SELECT jsonb_agg(attname ORDER BY array_position(conkey, attnum)) FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY (conkey)),
    'parent', 'pg_class:' || confrelid,
    'parent_columns', (SELECT jsonb_agg(attname ORDER BY array_position(confkey, attnum)) FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY (confkey)),
    'on_delete', (SELECT words FROM action WHERE letter = confdeltype::text), 'on_update', (SELECT words FROM action WHERE letter = confupdtype::text),
    'is_deferred', condeferred, 'may_have_orphans', NOT convalidated)) ELSE '"native"' END)
FROM pg_constraint k WHERE conrelid >= 16384 AND contype = 'f' AND conparentid = 0 ORDER BY conrelid, conname;
