-- Tables, sequences and views, with their columns' defaults and their settings.

SELECT jsonb_build_object('id', 'pg_class:' || c.oid, 'kind', 'tables', 'schema', n.nspname, 'name', c.relname,
  'owner', 'pg_class:' || whole,
  'create', concat(
    'CREATE ', CASE WHEN relpersistence = 'u' THEN 'UNLOGGED ' WHEN relkind = 'f' THEN 'FOREIGN ' END, 'TABLE ', c.oid::regclass,
    CASE WHEN reloftype <> 0 THEN ' OF ' || reloftype::regtype ELSE concat(E' (\n  ', a.definitions, E'\n)') END,
    (SELECT ' INHERITS (' || string_agg(inhparent::regclass::text, ', ' ORDER BY inhseqno) || ')' FROM pg_inherits
      WHERE inhrelid = c.oid AND NOT relispartition),
    ' PARTITION BY ' || CASE relkind WHEN 'p' THEN pg_get_partkeydef(c.oid) END,
    (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = relam AND amname <> 'heap'),
    (SELECT format(' SERVER %I', srvname) || COALESCE((SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ') || ')'
        FROM pg_options_to_table(ftoptions)), '')
      FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver WHERE ftrelid = c.oid),
    a.inherited_rules,
    E';\nALTER TABLE ONLY ' || whole::regclass || ' ATTACH PARTITION ' || c.oid::regclass || ' ' || pg_get_expr(relpartbound, c.oid)),
  'drop', format('DROP %sTABLE IF EXISTS %s', CASE relkind WHEN 'f' THEN 'FOREIGN ' END, c.oid::regclass),
  'shortfall', (SELECT 'it is copied into the default tablespace, and not into ' || spcname FROM pg_tablespace WHERE oid = reltablespace),
  'is_unreadable', relkind <> 'f' AND NOT (has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AND NOT row_security_active(c.oid)),
  'shape', jsonb_build_object('table', jsonb_build_object(
    'rows', CASE WHEN relkind = 'f' THEN 'none' WHEN relkind = 'p' THEN 'in_parts' WHEN relispartition THEN 'part' ELSE 'own' END,
    'estimate', CASE WHEN reltuples > 0 THEN reltuples::bigint END,
    'collated', COALESCE(a.collated, '{}'),
    'verbatim', jsonb_build_object(
      'export', concat('COPY ', c.oid::regclass, ' (' || a.stored || ')', ' TO STDOUT', a.form),
      'import', concat('COPY ', c.oid::regclass, ' (' || a.stored || ')', ' FROM STDIN', a.form),
      'count', 'SELECT count(*) FROM ONLY ' || c.oid::regclass))))
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN LATERAL (SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid AND c.relispartition) parent(whole) ON true,
LATERAL (
  SELECT string_agg(concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
      CASE WHEN attfdwoptions IS NOT NULL THEN
        (SELECT 'OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ') || ')' FROM pg_options_to_table(attfdwoptions)) END,
      CASE WHEN attcollation <> t.typcollation THEN
        (SELECT format('COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = attcollation) END,
      CASE WHEN attgenerated <> '' THEN
        (SELECT format('GENERATED ALWAYS AS (%s) %s', pg_get_expr(adbin, adrelid), CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END)
        FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum) END,
      CASE WHEN attnotnull THEN 'NOT NULL' END), E',\n  ' ORDER BY attnum) FILTER (WHERE attislocal OR c.relispartition),
    string_agg(format(E';\nALTER TABLE ONLY %s ALTER COLUMN %I SET NOT NULL', attrelid::regclass, attname), '' ORDER BY attnum)
      FILTER (WHERE attnotnull AND (c.reloftype <> 0 OR NOT (attislocal OR c.relispartition))),
    string_agg(quote_ident(attname), ', ' ORDER BY attnum) FILTER (WHERE attgenerated = ''),
    -- The binary forms of other types hold numbers that are one server's own.
    CASE WHEN bool_and(t.oid < 10000 AND t.typsend::oid <> 0 AND t.typname !~ '^_?(reg|aclitem)') THEN ' (FORMAT binary)' END,
    array_agg(attname) FILTER (WHERE t.typname = 'citext' OR attcollation >= 16384 AND NOT (SELECT collisdeterministic FROM pg_collation WHERE oid = attcollation))
  FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
) a(definitions, inherited_rules, stored, form, collated)
WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'f') AND relname !~ '^_rowferry_new_' ORDER BY n.nspname, c.relname;

SELECT jsonb_build_object('id', 'pg_class:' || c.oid, 'kind', 'sequences', 'schema', n.nspname, 'name', c.relname,
  'owner', 'pg_class:' || a.attrelid, 'is_own_object', true,
  'create', CASE WHEN d.deptype = 'i' THEN
      format('ALTER TABLE %s ALTER COLUMN %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s)', a.attrelid::regclass, a.attname,
        CASE a.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, c.oid::regclass, counting)
    ELSE format('CREATE %sSEQUENCE %s AS %s %s', CASE c.relpersistence WHEN 'u' THEN 'UNLOGGED ' END, c.oid::regclass, seqtypid::regtype, counting)
      || COALESCE(E';\nALTER SEQUENCE ' || c.oid::regclass || ' OWNED BY ' || a.attrelid::regclass || '.' || quote_ident(a.attname), '') END,
  'drop', CASE WHEN d.deptype IS DISTINCT FROM 'i' THEN 'DROP SEQUENCE IF EXISTS ' || c.oid::regclass END,
  'is_unreadable', NOT (has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')),
  'sequence', c.oid::regclass::text, 'step', seqincrement,
  'numbers', CASE WHEN d.deptype = 'i' THEN jsonb_build_array(a.attname, 'pg_class:' || c.oid) END,
  'shape', CASE WHEN a.attname IS NOT NULL THEN 'implied' ELSE 'native' END)
FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.refclassid = d.classid AND d.deptype IN ('a', 'i')
LEFT JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid,
format('START WITH %s INCREMENT BY %s MINVALUE %s MAXVALUE %s CACHE %s%s', seqstart, seqincrement, seqmin, seqmax, seqcache,
  CASE WHEN seqcycle THEN ' CYCLE' END) counting
ORDER BY n.nspname, c.relname;

SELECT CASE WHEN attgenerated <> '' THEN
    jsonb_build_object('id', 'formula:' || d.oid, 'kind', 'formulas', 'name', attname, 'owner', 'pg_class:' || adrelid,
      'definition', format('%I GENERATED ALWAYS AS (%s)', attname, expression))
  ELSE jsonb_build_object('id', 'pg_attrdef:' || d.oid, 'kind', 'defaults', 'name', attname, 'owner', 'pg_class:' || adrelid,
    'create', format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s', adrelid::regclass, attname, expression),
    'drop', format('ALTER TABLE ONLY %s ALTER COLUMN %I DROP DEFAULT', adrelid::regclass, attname),
    'numbers', (SELECT jsonb_build_array(attname, 'pg_class:' || refobjid) FROM pg_depend JOIN pg_sequence ON seqrelid = refobjid
      WHERE classid = 'pg_attrdef'::regclass AND objid = d.oid AND refclassid = 'pg_class'::regclass
        AND expression = format('nextval(%L::regclass)', refobjid::regclass) LIMIT 1),
    'shape', jsonb_build_object('default', jsonb_build_object('column', attname, 'expression', expression))) END
FROM pg_attrdef d JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum, pg_get_expr(adbin, adrelid) expression
WHERE adrelid >= 16384 ORDER BY adrelid, adnum;

SELECT jsonb_build_object('id', 'pg_class:' || c.oid, 'kind', 'views', 'schema', n.nspname, 'name', c.relname, 'create', sql,
  'drop', format('DROP %s IF EXISTS %s', noun, c.oid::regclass),
  'fill', CASE WHEN relkind = 'm' AND relispopulated THEN 'REFRESH MATERIALIZED VIEW ' || c.oid::regclass END,
  'shape', CASE WHEN relkind = 'v' THEN jsonb_build_object('view', sql) ELSE '"native"' END)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
LATERAL (SELECT CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END) kind(noun),
concat('CREATE ', noun, ' ', c.oid::regclass,
  (SELECT ' WITH (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')' FROM pg_options_to_table(reloptions) WHERE relkind = 'v'),
  E' AS\n', rtrim(pg_get_viewdef(c.oid), ';'), CASE relkind WHEN 'm' THEN E'\nWITH NO DATA' END) sql
WHERE c.oid >= 16384 AND relkind IN ('v', 'm') ORDER BY n.nspname, c.relname;

SELECT jsonb_build_object('id', format('%s:%s', what, c.oid), 'kind', 'settings', 'name', what, 'owner', 'pg_class:' || c.oid, 'phase', phase,
  'create', 'ALTER TABLE ONLY ' || c.oid::regclass || ' ' || sql, 'definition', CASE WHEN sql IS NULL THEN definition END,
  'needs', 'pg_class:' || needs, 'shape', CASE WHEN phase = 'last' OR sql IS NULL THEN 'native' ELSE 'implied' END)
FROM pg_class c, LATERAL (
  SELECT 'storage options', 'before_rows', 'SET (' || string_agg(format('%s = %L', name, option_value), ', ') || ')', NULL, NULL::oid FROM (
    SELECT option_name, option_value FROM pg_options_to_table(c.reloptions)
    UNION ALL SELECT 'toast.' || option_name, option_value FROM pg_class t, pg_options_to_table(t.reloptions) WHERE t.oid = c.reltoastrelid
  ) options(name, option_value)
  UNION ALL
  SELECT 'column options', 'before_rows', string_agg(format('ALTER COLUMN %I SET %s', attname, setting), ', ' ORDER BY attnum), NULL, NULL
  FROM pg_attribute a JOIN pg_type t ON t.oid = atttypid, unnest(ARRAY[
    'STATISTICS ' || NULLIF(attstattarget, -1),
    CASE WHEN attstorage <> typstorage THEN 'STORAGE ' || CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END END,
    'COMPRESSION ' || CASE /* compression */ '' WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
    '(' || array_to_string(attoptions, ', ') || ')']) setting
  WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND setting IS NOT NULL
  UNION ALL
  SELECT 'row security', 'last', concat_ws(', ', CASE WHEN relrowsecurity THEN 'ENABLE ROW LEVEL SECURITY' END,
    CASE WHEN relforcerowsecurity THEN 'FORCE ROW LEVEL SECURITY' END), NULL, NULL WHERE relrowsecurity OR relforcerowsecurity
  UNION ALL
  SELECT 'replica identity', 'after_rows', 'REPLICA IDENTITY ' || CASE relreplident WHEN 'f' THEN 'FULL' ELSE 'NOTHING' END, NULL, NULL
  WHERE relreplident IN ('f', 'n') AND relkind IN ('r', 'p')
  UNION ALL
  SELECT 'index roles ' || i.relname, 'after_rows', concat_ws(', ', CASE WHEN indisreplident THEN format('REPLICA IDENTITY USING INDEX %I', i.relname) END,
    CASE WHEN indisclustered THEN format('CLUSTER ON %I', i.relname) END), NULL, i.oid
  FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = c.oid AND (indisreplident OR indisclustered)
  UNION ALL
  SELECT 'inheritance', 'before_rows', NULL, 'INHERITS (' || string_agg(inhparent::regclass::text, ', ') || ')', NULL FROM pg_inherits
  WHERE inhrelid = c.oid AND NOT relispartition
) setting(what, phase, sql, definition, needs)
WHERE c.oid >= 16384 AND relkind IN ('r', 'p', 'm', 'f') AND COALESCE(sql, definition) IS NOT NULL ORDER BY c.oid, what;
