-- Routines, triggers, rules, policies, and the rarer objects.

SELECT jsonb_build_object('id', 'pg_proc:' || p.oid, 'kind', CASE prokind WHEN 'p' THEN 'procedures' ELSE 'functions' END,
  'schema', n.nspname, 'name', format('%s(%s)', proname, oidvectortypes(proargtypes)),
  'create', CASE WHEN prokind <> 'a' THEN regexp_replace(rtrim(pg_get_functiondef(p.oid), E'\n'), '^CREATE OR REPLACE', 'CREATE')
    ELSE (SELECT format('CREATE AGGREGATE %I.%I(%s) (%s)', n.nspname, proname, COALESCE(NULLIF(pg_get_function_arguments(p.oid), ''), '*'), concat_ws(', ',
      'SFUNC = ' || aggtransfn, 'STYPE = ' || aggtranstype::regtype, 'SSPACE = ' || NULLIF(aggtransspace, 0), 'INITCOND = ' || quote_literal(agginitval),
      'FINALFUNC = ' || NULLIF(aggfinalfn::oid, 0)::regproc, CASE WHEN aggfinalextra THEN 'FINALFUNC_EXTRA' END,
      'FINALFUNC_MODIFY = ' || CASE aggfinalmodify WHEN 'r' THEN 'READ_ONLY' WHEN 's' THEN 'SHAREABLE' ELSE 'READ_WRITE' END,
      'COMBINEFUNC = ' || NULLIF(aggcombinefn::oid, 0)::regproc, 'SERIALFUNC = ' || NULLIF(aggserialfn::oid, 0)::regproc,
      'DESERIALFUNC = ' || NULLIF(aggdeserialfn::oid, 0)::regproc, 'MSFUNC = ' || NULLIF(aggmtransfn::oid, 0)::regproc,
      'MINVFUNC = ' || NULLIF(aggminvtransfn::oid, 0)::regproc, 'MSTYPE = ' || NULLIF(aggmtranstype, 0)::regtype, 'MSSPACE = ' || NULLIF(aggmtransspace, 0),
      'MINITCOND = ' || quote_literal(aggminitval), 'MFINALFUNC = ' || NULLIF(aggmfinalfn::oid, 0)::regproc, CASE WHEN aggmfinalextra THEN 'MFINALFUNC_EXTRA' END,
      'MFINALFUNC_MODIFY = ' || CASE aggmfinalmodify WHEN 'r' THEN 'READ_ONLY' WHEN 's' THEN 'SHAREABLE' ELSE 'READ_WRITE' END,
      (SELECT format('SORTOP = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator WHERE oid = aggsortop),
      'PARALLEL = ' || CASE proparallel WHEN 's' THEN 'SAFE' WHEN 'r' THEN 'RESTRICTED' END, CASE aggkind WHEN 'h' THEN 'HYPOTHETICAL' END))
    FROM pg_aggregate WHERE aggfnoid = p.oid) END,
  'drop', 'DROP ROUTINE IF EXISTS ' || p.oid::regprocedure,
  'right', CASE WHEN proleakproof OR (NOT lanpltrusted AND prokind <> 'a') THEN 'a superuser' END)
FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace JOIN pg_language l ON l.oid = prolang WHERE p.oid >= 16384 ORDER BY n.nspname, proname, p.oid;

SELECT jsonb_build_object('id', id, 'kind', kind, 'name', name, 'owner', 'pg_class:' || owner, 'phase', 'last',
  'create', sql || COALESCE(E';\nALTER TABLE ' || owner::regclass || CASE state WHEN 'D' THEN ' DISABLE ' WHEN 'A' THEN ' ENABLE ALWAYS ' WHEN 'R' THEN ' ENABLE REPLICA ' END
    || noun || ' ' || quote_ident(name), ''),
  'drop', format('DROP %s IF EXISTS %I ON %s', noun, name, owner::regclass), 'needs', needs)
FROM (
  SELECT 'pg_trigger:' || oid, 'triggers', 'TRIGGER', tgname, tgrelid, pg_get_triggerdef(oid), tgenabled, NULL FROM pg_trigger t
  WHERE NOT tgisinternal AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = t.tableoid AND objid = t.oid AND deptype = 'P')
  UNION ALL
  SELECT 'pg_rewrite:' || oid, 'rules', 'RULE', rulename, ev_class, rtrim(pg_get_ruledef(oid), ';'), ev_enabled, NULL FROM pg_rewrite
  WHERE ev_class >= 16384 AND rulename <> '_RETURN'
  UNION ALL
  SELECT 'pg_policy:' || oid, 'policies', 'POLICY', polname, polrelid, concat(format('CREATE POLICY %I ON %s', polname, polrelid::regclass),
      CASE WHEN NOT polpermissive THEN ' AS RESTRICTIVE' END,
      ' FOR ' || CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' END,
      (SELECT ' TO ' || string_agg(role::regrole::text, ', ') FROM unnest(polroles) role WHERE role <> 0),
      ' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')'),
    'O', (SELECT string_agg('role:' || role, ' ') FROM unnest(polroles) role)
  FROM pg_policy
) part(id, kind, noun, name, owner, sql, state, needs) ORDER BY owner, name;

SELECT jsonb_build_object('id', 'pg_event_trigger:' || oid, 'kind', 'events', 'name', evtname, 'phase', 'last', 'right', 'a superuser',
  'create', concat(format('CREATE EVENT TRIGGER %I ON %I', evtname, evtevent),
    (SELECT ' WHEN TAG IN (' || string_agg(quote_literal(tag), ', ') || ')' FROM unnest(evttags) tag), ' EXECUTE FUNCTION ', evtfoid::regproc, '()',
    format(E';\nALTER EVENT TRIGGER %I ', evtname) || CASE evtenabled WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' WHEN 'R' THEN 'ENABLE REPLICA' END),
  'drop', format('DROP EVENT TRIGGER IF EXISTS %I', evtname))
FROM pg_event_trigger ORDER BY evtname;

SELECT jsonb_build_object('id', class::regclass || ':' || object, 'kind', 'others', 'name', concat(i.type, ' ', i.identity), 'create', sql,
  'owner', 'pg_class:' || owner, 'phase', CASE WHEN owner IS NULL THEN 'before_rows' ELSE 'after_rows' END,
  'shape', CASE WHEN owner IS NULL THEN 'native' ELSE 'implied' END,
  'obstacle', CASE WHEN sql IS NULL THEN 'objects of this kind are not copied; pg_dump has its definition' END,
  'drop', CASE WHEN i.type <> 'user mapping' THEN format('DROP %s IF EXISTS %s', replace(replace(i.type, ' object', ''), '-', ' '), i.identity)
    ELSE 'DROP USER MAPPING IF EXISTS FOR ' || replace(i.identity, ' on server ', ' SERVER ') END)
FROM (
  SELECT tableoid, oid, stxrelid, pg_get_statisticsobjdef(oid) FROM pg_statistic_ext
  UNION ALL
  SELECT tableoid, oid, NULL, format('CREATE OPERATOR %s.%s (%s)', oprnamespace::regnamespace, oprname, concat_ws(', ', 'FUNCTION = ' || oprcode,
    'LEFTARG = ' || NULLIF(oprleft, 0)::regtype, 'RIGHTARG = ' || NULLIF(oprright, 0)::regtype,
    (SELECT format('COMMUTATOR = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator WHERE oid = o.oprcom),
    (SELECT format('NEGATOR = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator WHERE oid = o.oprnegate),
    'RESTRICT = ' || NULLIF(oprrest::oid, 0)::regproc, 'JOIN = ' || NULLIF(oprjoin::oid, 0)::regproc,
    CASE WHEN oprcanhash THEN 'HASHES' END, CASE WHEN oprcanmerge THEN 'MERGES' END))
  FROM pg_operator o WHERE oid >= 16384 AND oprcode::oid <> 0
  UNION ALL
  SELECT tableoid, oid, NULL, concat(format('CREATE CAST (%s AS %s) ', castsource::regtype, casttarget::regtype),
    CASE castmethod WHEN 'f' THEN 'WITH FUNCTION ' || castfunc::regprocedure WHEN 'i' THEN 'WITH INOUT' ELSE 'WITHOUT FUNCTION' END,
    CASE castcontext WHEN 'a' THEN ' AS ASSIGNMENT' WHEN 'i' THEN ' AS IMPLICIT' END)
  FROM pg_cast WHERE oid >= 16384
  UNION ALL
  SELECT d.tableoid, d.oid, NULL, format('CREATE TEXT SEARCH DICTIONARY %s (TEMPLATE = %s.%I%s)', d.oid::regdictionary, tmplnamespace::regnamespace, tmplname, ', ' || dictinitoption)
  FROM pg_ts_dict d JOIN pg_ts_template t ON t.oid = dicttemplate WHERE d.oid >= 16384
  UNION ALL
  SELECT c.tableoid, c.oid, NULL, concat(format('CREATE TEXT SEARCH CONFIGURATION %s (PARSER = %s.%I)', c.oid::regconfig, prsnamespace::regnamespace, prsname),
    (SELECT string_agg(format(E';\nALTER TEXT SEARCH CONFIGURATION %s ADD MAPPING FOR %I WITH %s', c.oid::regconfig, alias, dictionaries), '' ORDER BY tokid)
    FROM ts_token_type(cfgparser), LATERAL (SELECT string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno) FROM pg_ts_config_map
      WHERE mapcfg = c.oid AND maptokentype = tokid) mapped(dictionaries) WHERE dictionaries IS NOT NULL))
  FROM pg_ts_config c JOIN pg_ts_parser p ON p.oid = cfgparser WHERE c.oid >= 16384
  UNION ALL
  SELECT s.tableoid, s.oid, NULL, concat(format('CREATE SERVER %I', srvname), ' TYPE ' || quote_literal(srvtype), ' VERSION ' || quote_literal(srvversion),
    format(' FOREIGN DATA WRAPPER %I', fdwname),
    (SELECT ' OPTIONS (' || string_agg(format('%I %L', option_name, option_value), ', ') || ')' FROM pg_options_to_table(srvoptions)))
  FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = srvfdw
  UNION ALL
  SELECT class, object, NULL, NULL FROM (
    SELECT tableoid, oid FROM pg_opclass UNION ALL SELECT tableoid, oid FROM pg_opfamily UNION ALL SELECT tableoid, oid FROM pg_conversion
    UNION ALL SELECT tableoid, oid FROM pg_language UNION ALL SELECT tableoid, oid FROM pg_foreign_data_wrapper UNION ALL SELECT tableoid, oid FROM pg_publication
    UNION ALL SELECT tableoid, oid FROM pg_transform UNION ALL SELECT tableoid, oid FROM pg_am UNION ALL SELECT tableoid, oid FROM pg_ts_parser
    UNION ALL SELECT tableoid, oid FROM pg_ts_template UNION ALL SELECT 'pg_user_mapping'::regclass, umid FROM pg_user_mappings
  ) rare(class, object) WHERE object >= 16384
) other(class, object, owner, sql), pg_identify_object(class, object, 0) i ORDER BY class, i.identity;

SELECT jsonb_build_object('id', name, 'kind', 'others', 'name', name, 'obstacle', 'objects of this kind are not copied; pg_dump has them', 'drop', dropping)
FROM (
  SELECT count(*) || CASE count(*) WHEN 1 THEN ' large object' ELSE ' large objects' END, 'SELECT count(lo_unlink(oid)) FROM pg_catalog.pg_largeobject_metadata' FROM pg_largeobject_metadata HAVING count(*) > 0
  UNION ALL SELECT count(*) || ' security labels', NULL FROM pg_seclabel HAVING count(*) > 0
  UNION ALL SELECT 'subscription ' || subname, NULL FROM pg_subscription WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())
) other(name, dropping);
