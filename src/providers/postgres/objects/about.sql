-- Comments, settings, owners and permissions. A statement about the database itself finds its name when it runs.

SELECT jsonb_build_object('id', format('comment:%s:%s:%s', classoid, objoid, objsubid), 'kind', 'comments', 'name', COALESCE(attname, ''),
  'owner', classoid::regclass || ':' || objoid, 'phase', 'last',
  'create', format('COMMENT ON %s IS %L', CASE WHEN i.type ~ 'column$' THEN 'COLUMN ' || i.identity
    WHEN i.type = 'table constraint' THEN 'CONSTRAINT ' || i.identity
    WHEN i.type = 'domain constraint' THEN 'CONSTRAINT ' || regexp_replace(i.identity, '^("([^"]|"")*"|[^ ]*) on ', '\1 ON DOMAIN ')
    WHEN i.type = 'aggregate' THEN 'ROUTINE ' || i.identity
    ELSE replace(replace(replace(i.type, 'statistics object', 'statistics'), 'composite ', ''), '-', ' ') || ' ' || i.identity END, description),
  'shape', CASE WHEN i.type IN ('table', 'table column', 'view', 'view column')
    THEN jsonb_build_object('comment', jsonb_build_object('column', attname, 'text', description)) ELSE '"native"' END)
FROM pg_description LEFT JOIN pg_attribute ON classoid = 'pg_class'::regclass AND attrelid = objoid AND attnum = objsubid,
pg_identify_object(classoid, objoid, objsubid) i
WHERE (objoid >= 16384 OR (classoid = 'pg_namespace'::regclass AND objoid = 2200 AND description <> 'standard public schema'))
  AND NOT (classoid = 'pg_extension'::regclass AND description IN (SELECT comment FROM pg_available_extensions WHERE comment IS NOT NULL))
ORDER BY classoid, objoid, objsubid;

SELECT jsonb_build_object('id', 'database:' || name, 'kind', CASE role WHEN 0 THEN 'settings' ELSE 'permissions' END, 'name', name,
  'phase', 'last', 'needs', 'role:' || role,
  'create', 'DO ' || quote_literal(format('BEGIN EXECUTE %L || quote_ident(current_database()) || %L; END', before, after)))
FROM pg_database d, LATERAL (
  SELECT 'comment on the database', 0::oid, 'COMMENT ON DATABASE ', ' IS ' || quote_literal(description) FROM pg_shdescription
  WHERE classoid = d.tableoid AND objoid = d.oid AND d.datname <> 'postgres'
  UNION ALL
  SELECT concat('setting ', option_name, ' of ' || NULLIF(setrole, 0)::regrole), setrole, concat('ALTER ', 'ROLE ' || NULLIF(setrole, 0)::regrole || ' IN ', 'DATABASE '),
    format(' SET %s TO %s', option_name, CASE WHEN option_name ~ '^(search_path|temp_tablespaces|.*_libraries)$' AND option_value <> '""' THEN option_value ELSE quote_literal(btrim(option_value, '"')) END)
  FROM pg_db_role_setting, pg_options_to_table(setconfig) WHERE setdatabase = d.oid
  UNION ALL
  SELECT 'owner ' || datdba::regrole || ' of the database', datdba, 'ALTER DATABASE ', ' OWNER TO ' || datdba::regrole WHERE pg_get_userbyid(datdba) <> current_user
  UNION ALL
  SELECT 'denial of ' || privilege_type || ' on the database', 0, 'REVOKE ' || privilege_type || ' ON DATABASE ', ' FROM PUBLIC' FROM (
    SELECT privilege_type FROM aclexplode(acldefault('d', datdba)) WHERE grantee = 0 AND datacl IS NOT NULL
    EXCEPT SELECT privilege_type FROM aclexplode(datacl) WHERE grantee = 0) revoked
  UNION ALL
  SELECT format('%s on the database for %s', privilege_type, grantee::regrole), grantee, 'GRANT ' || privilege_type || ' ON DATABASE ',
    concat(' TO ', grantee::regrole, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
  FROM aclexplode(datacl) WHERE grantee NOT IN (0, datdba)
) setting(name, role, before, after) WHERE datname = current_database();

WITH owned(class, object, noun, letter, owner, acl, rank) AS (
  SELECT tableoid, oid, 'SCHEMA', 'n', nspowner, nspacl, 0 FROM pg_namespace WHERE oid >= 16384 OR oid = 2200
  UNION ALL SELECT tableoid, oid, CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, CASE relkind WHEN 'S' THEN 's' ELSE 'r' END, relowner, relacl, 1
    FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p', 'f', 'v', 'm', 'S')
  UNION ALL SELECT tableoid, oid, 'TYPE', 'T', typowner, typacl, 1 FROM pg_type WHERE oid >= 16384
  UNION ALL SELECT tableoid, oid, 'ROUTINE', 'f', proowner, proacl, 1 FROM pg_proc WHERE oid >= 16384
  UNION ALL SELECT tableoid, oid, 'FOREIGN SERVER', 'S', srvowner, srvacl, 1 FROM pg_foreign_server
  UNION ALL SELECT tableoid, oid, 'COLLATION', NULL, collowner, NULL, 1 FROM pg_collation WHERE oid >= 16384
  UNION ALL SELECT tableoid, oid, 'OPERATOR', NULL, oprowner, NULL, 1 FROM pg_operator WHERE oid >= 16384
  UNION ALL SELECT tableoid, oid, 'STATISTICS', NULL, stxowner, NULL, 1 FROM pg_statistic_ext
  UNION ALL SELECT tableoid, oid, 'TEXT SEARCH DICTIONARY', NULL, dictowner, NULL, 1 FROM pg_ts_dict WHERE oid >= 16384
  UNION ALL SELECT tableoid, oid, 'TEXT SEARCH CONFIGURATION', NULL, cfgowner, NULL, 1 FROM pg_ts_config WHERE oid >= 16384
), unusual AS (
  SELECT owned.*, (pg_identify_object(class, object, 0)).identity,
    COALESCE((SELECT initprivs FROM pg_init_privs WHERE classoid = class AND objoid = object AND objsubid = 0), acldefault(letter::"char", owner)) AS usual
  FROM owned WHERE acl IS NOT NULL OR pg_get_userbyid(owner) <> current_user
    OR object IN (SELECT attrelid FROM pg_attribute WHERE attacl IS NOT NULL)
)
SELECT jsonb_build_object('id', concat_ws(':', class, object, name), 'kind', kind, 'name', name, 'owner', class::regclass || ':' || object,
  'is_about_owner_alone', true, 'phase', 'last', 'needs', needs, 'create', sql, 'shape', CASE kind WHEN 'settings' THEN 'implied' ELSE 'native' END)
FROM unusual, LATERAL (
  SELECT 0, 'permissions', 'owner ' || owner::regrole, 'role:' || owner, format('ALTER %s %s OWNER TO %s', replace(noun, 'FOREIGN ', ''), identity, owner::regrole)
  WHERE pg_get_userbyid(owner) NOT IN (current_user, 'pg_database_owner') AND NOT (object = 2200 AND owner = 10)
    AND NOT (noun = 'SEQUENCE' AND EXISTS (SELECT FROM pg_depend WHERE classid = class AND objid = object AND deptype IN ('a', 'i')))
  UNION ALL
  -- What is denied to everyone is copied even where permissions are not, or the copy would be more open than the source.
  SELECT 1, CASE grantee WHEN 0 THEN 'settings' ELSE 'permissions' END, format('denial of %s to %s', string_agg(privilege_type, ', '), whom), NULL,
    format('REVOKE %s ON %s %s FROM %s', string_agg(privilege_type, ', '), noun, identity, whom)
  FROM (SELECT grantee, privilege_type FROM aclexplode(usual) WHERE acl IS NOT NULL AND grantee IN (0, owner)
    EXCEPT SELECT grantee, privilege_type FROM aclexplode(NULLIF(acl, '{}')) ORDER BY 1, 2) revoked, COALESCE(NULLIF(grantee, 0)::regrole::text, 'PUBLIC') whom
  GROUP BY grantee, whom
  UNION ALL
  SELECT 2 + min(place), 'permissions', format('%s for %s%s', string_agg(privilege, ', ' ORDER BY place), whom, ' from ' || NULLIF(grantor, owner)::regrole), format('role:%s role:%s', grantee, NULLIF(grantor, owner)),
    concat('SET ROLE ' || NULLIF(grantor, owner)::regrole || E';\n', format('GRANT %s ON %s %s TO %s', string_agg(privilege, ', ' ORDER BY place), noun, identity, whom),
      CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END, CASE WHEN grantor <> owner THEN E';\nRESET ROLE' END)
  FROM (
    SELECT grantor, grantee, privilege_type, is_grantable, place FROM aclexplode(NULLIF(acl, '{}')) WITH ORDINALITY g(grantor, grantee, privilege_type, is_grantable, place)
    WHERE grantee <> owner AND NOT EXISTS (SELECT FROM aclexplode(usual) u WHERE (u.grantee, u.privilege_type) = (g.grantee, g.privilege_type))
    UNION ALL
    SELECT grantor, grantee, format('%s (%I)', privilege_type, attname), is_grantable, 1000 * attnum::bigint + place
    FROM pg_attribute, aclexplode(NULLIF(attacl, '{}')) WITH ORDINALITY g(grantor, grantee, privilege_type, is_grantable, place)
    WHERE noun = 'TABLE' AND attrelid = object AND attnum > 0 AND NOT attisdropped
  ) granted(grantor, grantee, privilege, is_grantable, place), COALESCE(NULLIF(grantee, 0)::regrole::text, 'PUBLIC') whom
  GROUP BY grantor, grantee, whom, is_grantable
) permission(turn, kind, name, needs, sql) ORDER BY turn > 0, rank, class, object, turn;

SELECT jsonb_build_object('id', 'default:' || sql, 'kind', 'permissions', 'name', 'default privileges ' || sql, 'phase', 'last',
  'needs', format('role:%s role:%s pg_namespace:%s', defaclrole, grantee, defaclnamespace), 'create', 'ALTER DEFAULT PRIVILEGES ' || sql)
FROM pg_default_acl,
LATERAL (SELECT CASE defaclnamespace WHEN 0 THEN acldefault(translate(defaclobjtype::text, 'S', 's')::"char", defaclrole) END) baseline(usual),
LATERAL (
  SELECT grantee, 'GRANT', 'TO', is_grantable, privilege_type FROM (SELECT * FROM aclexplode(NULLIF(defaclacl, '{}')) EXCEPT SELECT * FROM aclexplode(usual)) granted
  UNION ALL SELECT grantee, 'REVOKE', 'FROM', false, privilege_type FROM (SELECT * FROM aclexplode(usual) EXCEPT SELECT * FROM aclexplode(NULLIF(defaclacl, '{}'))) revoked
) change(grantee, verb, preposition, is_grantable, privilege),
concat_ws(' ', 'FOR ROLE', defaclrole::regrole, 'IN SCHEMA ' || NULLIF(defaclnamespace, 0)::regnamespace, verb, privilege, 'ON',
  CASE defaclobjtype WHEN 'r' THEN 'TABLES' WHEN 'S' THEN 'SEQUENCES' WHEN 'f' THEN 'FUNCTIONS' WHEN 'T' THEN 'TYPES' ELSE 'SCHEMAS' END,
  preposition, COALESCE(NULLIF(grantee, 0)::regrole::text, 'PUBLIC'), CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END) sql
ORDER BY verb DESC, grantee, sql;
