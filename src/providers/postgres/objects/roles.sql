-- Roles, with their memberships and settings. Only a superuser sees the passwords' hashes, in pg_authid.

SELECT jsonb_build_object('id', 'role:' || oid, 'kind', 'logins', 'name', rolname, 'phase', 'server', 'definition', sql,
  'create', concat(sql, ' PASSWORD ' || quote_literal(NULLIF(rolpassword, '********'))), 'drop', format('DROP ROLE IF EXISTS %I', rolname),
  'shortfall', CASE WHEN rolcanlogin AND rolpassword = '********' THEN 'only a superuser can read its password, so its copy has none' END,
  'right', CASE WHEN rolsuper OR rolreplication OR rolbypassrls THEN 'a superuser' ELSE 'the right to create logins' END)
FROM /* roles */ pg_roles, concat_ws(' ', 'CREATE ROLE', quote_ident(rolname), CASE WHEN rolcanlogin THEN 'LOGIN' END, CASE WHEN rolsuper THEN 'SUPERUSER' END,
  CASE WHEN NOT rolinherit THEN 'NOINHERIT' END, CASE WHEN rolcreaterole THEN 'CREATEROLE' END, CASE WHEN rolcreatedb THEN 'CREATEDB' END,
  CASE WHEN rolreplication THEN 'REPLICATION' END, CASE WHEN rolbypassrls THEN 'BYPASSRLS' END,
  'CONNECTION LIMIT ' || NULLIF(rolconnlimit, -1), 'VALID UNTIL ' || quote_literal(rolvaliduntil)) sql
WHERE rolname !~ '^pg_' ORDER BY rolname;

SELECT jsonb_build_object('id', concat_ws(':', 'role', member, name), 'kind', 'permissions', 'name', name, 'owner', 'role:' || member,
  'phase', 'server', 'needs', 'role:' || needs, 'create', sql)
FROM (
  SELECT DISTINCT member, 'membership of ' || roleid::regrole, roleid,
    concat('GRANT ', roleid::regrole, ' TO ', member::regrole, CASE WHEN admin_option THEN ' WITH ADMIN OPTION' END) FROM pg_auth_members
  UNION ALL
  SELECT setrole, 'setting ' || option_name, NULL, format('ALTER ROLE %s SET %s TO %s', setrole::regrole, option_name,
    CASE WHEN option_name ~ '^(search_path|temp_tablespaces|.*_libraries)$' AND option_value <> '""' THEN option_value ELSE quote_literal(btrim(option_value, '"')) END)
  FROM pg_db_role_setting, pg_options_to_table(setconfig) WHERE setdatabase = 0 AND setrole <> 0
) part(member, name, needs, sql) ORDER BY member, name;
