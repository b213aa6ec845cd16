use crate::server::Catalog;

macro_rules! tables {
    () => {
        "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE LIKE '%VIEW', TABLE_ROWS FROM information_schema.TABLES
         WHERE TABLE_TYPE NOT IN ('SEQUENCE', 'TEMPORARY')"
    };
}

pub static CATALOG: Catalog = Catalog {
    about: "SELECT CONCAT(IF(VERSION() LIKE '%MariaDB%', 'MariaDB ', 'MySQL '), SUBSTRING_INDEX(VERSION(), '-', 1)),
                   DATABASE(), DATABASE(), CONCAT_WS(' ', @@hostname, @@port, @@datadir, @@server_id, DATABASE())",
    databases: "SELECT SCHEMA_NAME FROM information_schema.SCHEMATA
                WHERE SCHEMA_NAME NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')
            AND SCHEMA_NAME NOT LIKE '!_rowferry!_%' ESCAPE '!' ORDER BY 1",
    tables: concat!(tables!(), " AND TABLE_SCHEMA = DATABASE() AND TABLE_NAME NOT LIKE '!_rowferry!_%' ESCAPE '!'"),
    find: concat!(
        tables!(),
        " AND TABLE_SCHEMA = ? AND CAST(LOWER(TABLE_NAME) AS BINARY) = CAST(LOWER(?) AS BINARY) AND TABLE_SCHEMA = ?
          ORDER BY CAST(TABLE_NAME AS BINARY) = CAST(? AS BINARY) DESC LIMIT 1"
    ),
    schema: "SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ?",
    // MariaDB lists a default as SQL, and MySQL as its value.
    columns: "SELECT COLUMN_NAME, COLUMN_TYPE, COLUMN_TYPE, IS_NULLABLE = 'NO',
                     CASE WHEN VERSION() LIKE '%MariaDB%' THEN NULLIF(COLUMN_DEFAULT, 'NULL')
                          WHEN COLUMN_DEFAULT IS NULL OR EXTRA LIKE '%DEFAULT_GENERATED%' OR DATA_TYPE = 'bit' THEN COLUMN_DEFAULT
                          ELSE QUOTE(COLUMN_DEFAULT) END,
                     EXTRA LIKE '%auto_increment%', COALESCE(GENERATION_EXPRESSION, '') <> '', COLLATION_NAME,
                     IF(EXTRA = '', QUOTE(COLUMN_COMMENT), NULL)
              FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? ORDER BY ORDINAL_POSITION",
    parts: "SELECT kind, CONVERT(name USING utf8mb4), col, details, second_name FROM (
              SELECT CASE WHEN INDEX_NAME = 'PRIMARY' THEN 'primary'
                          WHEN INDEX_TYPE <> 'BTREE' OR INDEX_NAME IN (
                            SELECT INDEX_NAME FROM information_schema.STATISTICS
                            WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND (SUB_PART IS NOT NULL OR COLUMN_NAME IS NULL)) THEN 'special'
                          WHEN NON_UNIQUE = 0 THEN 'unique' ELSE 'index' END AS kind,
                     CAST(INDEX_NAME AS BINARY) AS name, CAST(COLUMN_NAME AS BINARY) AS col, CAST('' AS BINARY) AS details,
                     CAST('' AS BINARY) AS second_name, SEQ_IN_INDEX AS place
              FROM information_schema.STATISTICS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?
              UNION ALL
              SELECT 'foreign', CONSTRAINT_NAME, COLUMN_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, ORDINAL_POSITION
              FROM information_schema.KEY_COLUMN_USAGE WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND REFERENCED_TABLE_NAME IS NOT NULL
              UNION ALL
              SELECT 'check', CONSTRAINT_NAME, NULL, '', '', 0
              FROM information_schema.TABLE_CONSTRAINTS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND CONSTRAINT_TYPE = 'CHECK'
              UNION ALL
              SELECT 'trigger', TRIGGER_NAME, NULL, EVENT_MANIPULATION, '', 0
              FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = ? AND EVENT_OBJECT_TABLE = ?
              UNION ALL
              SELECT 'other', 'engine without transactions', NULL, t.ENGINE, '', 0
              FROM information_schema.TABLES t JOIN information_schema.ENGINES e ON e.ENGINE = t.ENGINE
              WHERE t.TABLE_SCHEMA = ? AND t.TABLE_NAME = ? AND e.TRANSACTIONS <> 'YES'
            ) parts ORDER BY kind, name, place",
    // With foreign_key_checks off anyone can leave orphans, so the server vouches for none.
    foreign_keys: "SELECT CONSTRAINT_NAME, TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME,
                          REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME, 0, 1, 1, ''
                   FROM information_schema.KEY_COLUMN_USAGE
                   WHERE REFERENCED_TABLE_NAME IS NOT NULL
                     AND ((TABLE_SCHEMA = ? AND TABLE_NAME = ?) OR (REFERENCED_TABLE_SCHEMA = ? AND REFERENCED_TABLE_NAME = ?))
                   ORDER BY TABLE_SCHEMA, TABLE_NAME, CONSTRAINT_NAME, ORDINAL_POSITION",
    definitions: "SELECT TABLE_SCHEMA, TABLE_NAME, CAST(VIEW_DEFINITION AS BINARY) FROM information_schema.VIEWS
                  WHERE TABLE_SCHEMA NOT IN ('sys', 'mysql')
                  UNION ALL
                  SELECT ROUTINE_SCHEMA, ROUTINE_NAME, CAST(ROUTINE_DEFINITION AS BINARY) FROM information_schema.ROUTINES
                  WHERE ROUTINE_TYPE = 'FUNCTION' AND ROUTINE_SCHEMA <> 'sys'",
};
