-- Schemas, extensions, collations and types.

SELECT jsonb_build_object('id', 'pg_namespace:' || oid, 'kind', 'schemas', 'name', nspname, 'shape', 'schema',
  'create', CASE WHEN nspname <> 'public' THEN format('CREATE SCHEMA %I', nspname) END,
  'drop', CASE WHEN nspname <> 'public' THEN format('DROP SCHEMA IF EXISTS %I', nspname) END)
FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' ORDER BY nspname;

SELECT jsonb_build_object('id', 'pg_extension:' || oid, 'kind', 'extensions', 'name', extname,
  'create', format('CREATE EXTENSION %I WITH SCHEMA %s', extname, extnamespace::regnamespace),
  'drop', format('DROP EXTENSION IF EXISTS %I', extname),
  'right', format('the extension %s on the server, and the right to create it', extname),
  'shortfall', (SELECT 'rows that were added to ' || string_agg(t::regclass::text, ', ') || ' are not copied' FROM unnest(extconfig) t))
FROM pg_extension WHERE oid >= 16384 ORDER BY extname;

SELECT jsonb_build_object('id', 'pg_collation:' || c.oid, 'kind', 'collations', 'schema', n.nspname, 'name', collname,
  'create', format('CREATE COLLATION %I.%I (%s)', n.nspname, collname, concat_ws(', ',
    'provider = ' || CASE collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
    CASE WHEN NOT collisdeterministic THEN 'deterministic = false' END,
    COALESCE('locale = ' || quote_literal(COALESCE(j ->> 'colllocale', j ->> 'colliculocale')),
      format('lc_collate = %L, lc_ctype = %L', collcollate, collctype)),
    'rules = ' || quote_literal(j ->> 'collicurules'))),
  'drop', format('DROP COLLATION IF EXISTS %I.%I', n.nspname, collname))
FROM pg_collation c JOIN pg_namespace n ON n.oid = collnamespace, to_jsonb(c) j WHERE c.oid >= 16384 AND n.nspname <> 'pg_catalog' ORDER BY collname;

SELECT jsonb_build_object('id', 'pg_type:' || t.oid, 'kind', 'types', 'schema', n.nspname, 'name', typname,
  'create', CASE typtype
    WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype,
      (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
    WHEN 'c' THEN format('CREATE TYPE %s AS (%s)', t.oid::regtype,
      (SELECT string_agg(concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
        (SELECT format('COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation, pg_type b
          WHERE pg_collation.oid = attcollation AND b.oid = atttypid AND b.typcollation <> attcollation)), ', ' ORDER BY attnum)
      FROM pg_attribute WHERE attrelid = typrelid AND NOT attisdropped))
    WHEN 'd' THEN concat_ws(' ', 'CREATE DOMAIN', t.oid::regtype, 'AS', format_type(typbasetype, typtypmod),
      (SELECT format('COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation, pg_type b
        WHERE pg_collation.oid = t.typcollation AND b.oid = t.typbasetype AND b.typcollation <> t.typcollation),
      CASE WHEN typnotnull THEN 'NOT NULL' END, 'DEFAULT ' || pg_get_expr(typdefaultbin, 0))
    WHEN 'r' THEN (SELECT format('CREATE TYPE %s AS RANGE (%s)', t.oid::regtype, concat_ws(', ', 'subtype = ' || rngsubtype::regtype,
        'multirange_type_name = ' || (to_jsonb(r) ->> 'rngmultitypid')::oid::regtype,
        (SELECT format('subtype_opclass = %s.%I', opcnamespace::regnamespace, opcname) FROM pg_opclass WHERE oid = rngsubopc AND NOT opcdefault),
        (SELECT format('collation = %s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = rngcollation),
        'subtype_diff = ' || NULLIF(rngsubdiff::oid, 0)::regproc))
      FROM pg_range r WHERE rngtypid = t.oid AND rngcanonical::oid = 0)
    END,
  'obstacle', CASE WHEN typtype IN ('b', 'p') OR EXISTS (SELECT FROM pg_range WHERE rngtypid = t.oid AND rngcanonical::oid <> 0)
    THEN 'it is made of functions in C' END,
  'drop', format('DROP TYPE IF EXISTS %s', t.oid::regtype))
FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
WHERE t.oid >= 16384 AND typcategory <> 'A' AND (typrelid = 0 OR (SELECT relkind FROM pg_class WHERE oid = typrelid) = 'c')
  OR t.oid >= 16384 AND typtype = 'd'
ORDER BY typname;

-- Of the kind of types, so that they are added before a table uses the domain.
SELECT jsonb_build_object('id', 'pg_constraint:' || oid, 'kind', 'types', 'name', conname, 'owner', 'pg_type:' || contypid,
  'phase', CASE WHEN convalidated THEN 'before_rows' ELSE 'after_rows' END,
  'create', format('ALTER DOMAIN %s ADD CONSTRAINT %I %s', contypid::regtype, conname, pg_get_constraintdef(oid)),
  'drop', format('ALTER DOMAIN %s DROP CONSTRAINT IF EXISTS %I', contypid::regtype, conname))
FROM pg_constraint WHERE contypid >= 16384 AND contype = 'c' ORDER BY conname;
