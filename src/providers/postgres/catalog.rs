use crate::server::Catalog;

macro_rules! tables {
    ($more:literal) => {
        concat!(
            "SELECT n.nspname::text, c.relname::text, (c.relkind IN ('v', 'm'))::text,
                CASE WHEN c.reltuples > 0 OR (c.reltuples = 0 AND c.relpages > 0) THEN c.reltuples::bigint::text END",
            $more,
            " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')"
        )
    };
}

macro_rules! the_table {
    () => {
        "(SELECT c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
          WHERE n.nspname = ? AND c.relname = ?)"
    };
}

/// `b.name`: the type of `a`, seen through domains.
macro_rules! built_in {
    () => {
        " CROSS JOIN LATERAL (
            WITH RECURSIVE under(oid, typmod, depth) AS (
              SELECT a.atttypid, a.atttypmod, 0
              UNION ALL
              SELECT t.typbasetype, t.typtypmod, depth + 1
              FROM under, LATERAL (SELECT * FROM pg_catalog.pg_type WHERE oid = under.oid AND typtype = 'd' LIMIT 1) t)
            SELECT format_type(oid, typmod) AS name FROM under ORDER BY depth DESC LIMIT 1) b "
};
}

/// For arrays of types and their modifiers: the type, the built-in type and the scale of money.
pub const RESULT_TYPES: &str = concat!(
    "SELECT format_type(a.atttypid, a.atttypmod), b.name, scale(0::money::numeric)::text
     FROM unnest(?::oid[], ?::int[]) WITH ORDINALITY a(atttypid, atttypmod, place)",
    built_in!(),
    "ORDER BY a.place"
);

/// The name and definition of each check and foreign key of a table.
pub const CONSTRAINTS: &str = concat!(
    "SELECT conname::text, pg_get_constraintdef(oid) FROM pg_catalog.pg_constraint
     WHERE contype IN ('c', 'f') AND conislocal AND conparentid = 0 AND conrelid = ",
    the_table!()
);

pub static CATALOG: Catalog = Catalog {
    about: "SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1), current_database(),
                   COALESCE(current_schema(), 'public'),
                   extract(epoch FROM pg_postmaster_start_time()) || ' ' || current_database()",
    databases: "SELECT datname FROM pg_catalog.pg_database WHERE datallowconn AND NOT datistemplate
        AND datname !~ '^_rowferry_' ORDER BY 1",
    // A partition's rows are read with its table's, and an extension's tables come with the extension.
    tables: concat!(
        tables!(""),
        " AND NOT c.relispartition AND c.relname !~ '^_rowferry_new_' AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
          AND has_schema_privilege(n.oid, 'USAGE')
          AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend d
                          WHERE d.classid = 'pg_catalog.pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e')"
    ),
    // Every spelling of an ASCII name lies in one of two short ranges of the index. Other names need a scan.
    find: concat!(
        "WITH found(schema, name, view, estimate, indexed) AS NOT MATERIALIZED (",
        tables!(", c.relname"),
        "), wanted(schema, name) AS NOT MATERIALIZED (SELECT ?::text COLLATE \"C\", ?::text COLLATE \"C\")
        (SELECT f.schema, f.name, view, estimate FROM found f JOIN wanted USING (schema, name))
        UNION ALL
        (SELECT f.schema, f.name, view, estimate FROM wanted w, LATERAL (
            SELECT * FROM found WHERE indexed BETWEEN upper(w.name) AND upper(left(w.name, 1)) || lower(substr(w.name, 2))
            UNION ALL SELECT * FROM found WHERE indexed BETWEEN lower(left(w.name, 1)) || upper(substr(w.name, 2)) AND lower(w.name)
            UNION ALL SELECT * FROM found WHERE length(w.name) < octet_length(w.name) OFFSET 0) f
        WHERE lower(f.schema COLLATE \"default\") = lower(w.schema COLLATE \"default\")
            AND lower(f.name COLLATE \"default\") = lower(w.name COLLATE \"default\"))
        LIMIT 1"
    ),
    schema: "SELECT nspname::text FROM pg_catalog.pg_namespace WHERE nspname = ?",
    columns: concat!(
        "SELECT a.attname::text, format_type(a.atttypid, a.atttypmod), b.name, a.attnotnull::text,
                CASE WHEN a.attidentity = '' THEN pg_get_expr(d.adbin, d.adrelid)
                     ELSE format('nextval(%L::regclass)', pg_get_serial_sequence(a.attrelid::regclass::text, a.attname)) END,
                (a.attidentity <> '' OR pg_get_expr(d.adbin, d.adrelid) ~ '^nextval[(]''.*''::regclass[)]$')::text,
                (a.attgenerated <> '')::text, NULL::text, scale(0::money::numeric)::text,
                (SELECT format(' COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_catalog.pg_collation
                 WHERE oid = a.attcollation AND collname <> 'default')
         FROM pg_catalog.pg_attribute a
         LEFT JOIN pg_catalog.pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum",
        built_in!(),
        "WHERE a.attnum > 0 AND NOT a.attisdropped AND a.attrelid = ",
        the_table!(),
        " ORDER BY a.attnum"
    ),
    parts: concat!(
        "SELECT kind, name, (SELECT attname::text FROM pg_catalog.pg_attribute WHERE attrelid = t.oid AND attnum = number),
                details, second_name
         FROM pg_catalog.pg_class t CROSS JOIN LATERAL (
           SELECT CASE WHEN i.indisprimary THEN 'primary'
                       WHEN i.indexprs IS NOT NULL OR i.indpred IS NOT NULL OR i.indisexclusion OR NOT i.indisvalid
                            OR x.relam <> (SELECT oid FROM pg_catalog.pg_am WHERE amname = 'btree') THEN 'special'
                       WHEN i.indisunique THEN 'unique' ELSE 'index' END,
                  x.relname::text, k.number, k.place, '', ''
           FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class x ON x.oid = i.indexrelid,
                unnest(i.indkey::smallint[]) WITH ORDINALITY k(number, place)
           WHERE i.indrelid = t.oid AND k.place <= i.indnkeyatts
           UNION ALL
           SELECT CASE c.contype WHEN 'c' THEN 'check' ELSE 'foreign' END, c.conname::text, k.number, k.place,
                  n.nspname::text, p.relname::text
           FROM pg_catalog.pg_constraint c LEFT JOIN LATERAL unnest(c.conkey) WITH ORDINALITY k(number, place) ON true
           LEFT JOIN pg_catalog.pg_class p ON p.oid = c.confrelid LEFT JOIN pg_catalog.pg_namespace n ON n.oid = p.relnamespace
           WHERE c.conrelid = t.oid AND c.contype IN ('c', 'f') AND c.conparentid = 0
           UNION ALL
           SELECT 'trigger', tgname::text, NULL, 0, tgenabled::text, '' FROM pg_catalog.pg_trigger
           WHERE tgrelid = t.oid AND NOT tgisinternal
           UNION ALL
           SELECT DISTINCT 'grant', CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, NULL::smallint, 0, '', ''
           FROM aclexplode(t.relacl) WHERE grantee <> t.relowner
           UNION ALL
           SELECT 'attached', 'partition ' || inhrelid::regclass, NULL, 0, '', '' FROM pg_catalog.pg_inherits
           WHERE inhparent = t.oid AND t.relkind = 'p'
           UNION ALL
           SELECT 'attached', 'row security', NULL, 0, '', '' WHERE t.relrowsecurity
           UNION ALL
           SELECT 'other', 'partition', NULL, 0, inhparent::regclass::text, '' FROM pg_catalog.pg_inherits
           WHERE inhrelid = t.oid AND t.relispartition
           UNION ALL
           SELECT 'other', 'note of heirs', NULL, 0, 'The rows of the tables that inherit from it are left to those tables.', ''
           WHERE t.relkind = 'r' AND EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = t.oid)
           UNION ALL
           SELECT 'other', 'note of policies', NULL, 0, 'Row security may hide some of its rows from this user.', ''
           WHERE t.relrowsecurity AND row_security_active(t.oid)
         ) part(kind, name, number, place, details, second_name)
         WHERE t.oid = ",
        the_table!(),
        " ORDER BY kind, name, place"
    ),
    foreign_keys: concat!(
        "SELECT f.conname::text, cn.nspname::text, child.relname::text, ca.attname::text,
                pn.nspname::text, parent.relname::text, pa.attname::text, f.convalidated::text, 'true',
                pg_has_role(child.relowner, 'USAGE')::text, pg_get_constraintdef(f.oid)
         FROM pg_catalog.pg_constraint f
         CROSS JOIN LATERAL unnest(f.conkey, f.confkey) WITH ORDINALITY k(own, theirs, place)
         JOIN pg_catalog.pg_class child ON child.oid = f.conrelid
         JOIN pg_catalog.pg_namespace cn ON cn.oid = child.relnamespace
         JOIN pg_catalog.pg_attribute ca ON ca.attrelid = child.oid AND ca.attnum = k.own
         JOIN pg_catalog.pg_class parent ON parent.oid = f.confrelid
         JOIN pg_catalog.pg_namespace pn ON pn.oid = parent.relnamespace
         JOIN pg_catalog.pg_attribute pa ON pa.attrelid = parent.oid AND pa.attnum = k.theirs
         WHERE f.contype = 'f' AND f.conparentid = 0 AND ",
        the_table!(),
        " IN (f.conrelid, f.confrelid) ORDER BY f.oid, k.place"
    ),
    definitions: "SELECT schemaname, viewname, definition FROM pg_catalog.pg_views WHERE schemaname !~ '^(pg_|information_schema$)'
                  UNION ALL
                  SELECT n.nspname, p.proname, pg_get_functiondef(p.oid) || ' ' || p.prosrc
                  FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace
                  WHERE p.prokind = 'f' AND n.nspname !~ '^(pg_|information_schema$)'
                  UNION ALL
                  SELECT n.nspname, c.relname, 'FROM ' || other.oid::regclass
                  FROM pg_catalog.pg_inherits i, LATERAL (VALUES (i.inhparent, i.inhrelid)) other(own, oid),
                       pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
                  WHERE c.oid = other.own",
};
