//! Babelfish has names in lower case in the `sys` views, and as they were written only in INFORMATION_SCHEMA.

use crate::server::Catalog;

macro_rules! the_table {
    () => {
        "OBJECT_ID(QUOTENAME(?) + '.' + QUOTENAME(?))"
    };
}

macro_rules! tables {
    () => {
        "SELECT i.TABLE_SCHEMA, i.TABLE_NAME, CASE i.TABLE_TYPE WHEN 'VIEW' THEN 1 ELSE 0 END,
                (SELECT NULLIF(SUM(p.rows), 0) FROM sys.partitions p WHERE p.index_id < 2
                 AND p.object_id = OBJECT_ID(QUOTENAME(i.TABLE_SCHEMA) + '.' + QUOTENAME(i.TABLE_NAME)))
         FROM INFORMATION_SCHEMA.TABLES i"
    };
}

/// `t.native`: the type of the column `c`, whose row in sys.types is `u`, seen through an alias.
macro_rules! declared_type {
    () => {
        " CROSS APPLY (SELECT CASE WHEN u.name = 'sysname' THEN 'nvarchar'
                                  WHEN u.is_assembly_type = 1 OR u.is_user_defined = 0 THEN u.name
                                  ELSE TYPE_NAME(c.system_type_id) END AS name) b
         CROSS APPLY (SELECT CASE WHEN u.is_assembly_type = 1 AND u.is_user_defined = 1 THEN 1 ELSE 0 END AS is_clr,
                             CASE WHEN b.name = 'timestamp' THEN 'rowversion'
                                  WHEN b.name IN ('varchar', 'nvarchar', 'varbinary') AND c.max_length < 0 THEN CONCAT(b.name, '(max)')
                                  WHEN b.name IN ('char', 'varchar', 'binary', 'varbinary') THEN CONCAT(b.name, '(', c.max_length, ')')
                                  WHEN b.name IN ('nchar', 'nvarchar') THEN CONCAT(b.name, '(', c.max_length / 2, ')')
                                  WHEN b.name IN ('decimal', 'numeric') THEN CONCAT(b.name, '(', c.precision, ',', c.scale, ')')
                                  WHEN b.name IN ('time', 'datetime2', 'datetimeoffset') THEN CONCAT(b.name, '(', c.scale, ')')
                                  ELSE CONCAT(b.name, '') END AS native) t "
    };
}
pub(super) use declared_type;

pub static CATALOG: Catalog = Catalog {
    about: "SELECT CASE WHEN @@VERSION LIKE 'Babelfish%' THEN 'Babelfish'
                        ELSE 'SQL Server ' + CONVERT(nvarchar(40), SERVERPROPERTY('ProductVersion')) END,
                   DB_NAME(), COALESCE(SCHEMA_NAME(), 'dbo'),
                   (SELECT CONCAT(@@SERVERNAME, ' ', name, ' ', CONVERT(nvarchar(40), create_date, 126))
                    FROM sys.databases WHERE name = DB_NAME())",
    databases: "SELECT name FROM sys.databases WHERE HAS_DBACCESS(name) = 1
                ORDER BY CASE WHEN name IN ('master', 'model', 'msdb', 'tempdb') THEN 1 ELSE 0 END, name",
    tables: concat!(tables!(), " WHERE i.TABLE_NAME NOT IN ('sysdiagrams', 'sysdatabases', 'dtproperties')"),
    find: concat!(
        tables!(),
        " WHERE LOWER(i.TABLE_SCHEMA) = LOWER(?) AND LOWER(i.TABLE_NAME) = LOWER(?)
          ORDER BY CASE WHEN i.TABLE_SCHEMA = ? AND i.TABLE_NAME = ? THEN 0 ELSE 1 END"
    ),
    schema: "SELECT name FROM sys.schemas WHERE name = ?",
    // The last says whether a column is masked or sparse. A server that has no masks finds is_masked in the outer table.
    columns: concat!(
        "SELECT COALESCE(i.COLUMN_NAME, c.name), t.native, CASE WHEN t.is_clr = 1 THEN 'varbinary(max)' ELSE t.native END,
                CASE c.is_nullable WHEN 1 THEN 0 ELSE 1 END, i.COLUMN_DEFAULT, c.is_identity,
                CASE WHEN c.is_computed = 1 OR c.is_column_set = 1 OR t.native = 'rowversion'
                          OR COLUMNPROPERTY(c.object_id, c.name, 'GeneratedAlwaysType') > 0 THEN 1 ELSE 0 END,
                c.collation_name, CONVERT(int, COLLATIONPROPERTY(c.collation_name, 'CodePage')),
                (SELECT (SELECT CONVERT(int, is_masked) + CONVERT(int, m.is_sparse) FROM sys.columns m
                         WHERE m.object_id = c.object_id AND m.column_id = c.column_id) FROM (SELECT 0 AS is_masked) unmasked)
         FROM sys.columns c
         LEFT JOIN sys.types u ON u.user_type_id = c.user_type_id
         LEFT JOIN (SELECT COLUMN_NAME, COLUMN_DEFAULT FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?) i
                ON i.COLUMN_NAME = c.name",
        declared_type!(),
        "WHERE c.object_id = ",
        the_table!(),
        " ORDER BY c.column_id"
    ),
    parts: concat!(
        "DECLARE @id int = ",
        the_table!(),
        ";
         SELECT kind, name, COL_NAME(@id, column_id), details, second_name FROM (
           SELECT CASE WHEN i.is_primary_key = 1 THEN 'primary'
                       WHEN i.type NOT IN (1, 2) OR i.has_filter = 1 OR i.is_disabled = 1 THEN 'special'
                       WHEN i.is_unique = 1 THEN 'unique' ELSE 'index' END AS kind,
                  CONVERT(nvarchar(128), i.name) AS name, k.column_id, CONVERT(int, k.key_ordinal) AS place,
                  CONVERT(nvarchar(128), '') AS details,
                  CONVERT(nvarchar(128), CASE WHEN @@VERSION LIKE 'Babelfish%' AND i.is_unique_constraint = 0 AND LEN(i.name) > 32
                                              THEN LEFT(i.name, LEN(i.name) - 32) ELSE '' END) AS second_name
           FROM sys.indexes i
           LEFT JOIN sys.index_columns k ON k.object_id = @id AND k.index_id = i.index_id AND k.key_ordinal > 0
           WHERE i.object_id = @id AND i.type > 0 AND i.is_hypothetical = 0
           UNION ALL
           SELECT 'foreign', f.name, k.parent_column_id, k.constraint_column_id,
                  OBJECT_SCHEMA_NAME(f.referenced_object_id), OBJECT_NAME(f.referenced_object_id)
           FROM sys.foreign_keys f JOIN sys.foreign_key_columns k ON k.constraint_object_id = f.object_id
           WHERE f.parent_object_id = @id AND k.parent_object_id = @id
           UNION ALL
           SELECT 'check', name, NULLIF(parent_column_id, 0), 0, '', '' FROM sys.check_constraints WHERE parent_object_id = @id
           UNION ALL
           SELECT 'trigger', name, NULL, 0, CASE is_disabled WHEN 1 THEN 'disabled' ELSE '' END, '' FROM sys.triggers WHERE parent_id = @id
           UNION ALL
           SELECT 'grant', USER_NAME(grantee_principal_id), NULL, 0, '', '' FROM sys.database_permissions WHERE class = 1 AND major_id = @id
         ) parts ORDER BY kind, name, place"
    ),
    foreign_keys: concat!(
        "DECLARE @id int = ",
        the_table!(),
        ";
         SELECT f.name, OBJECT_SCHEMA_NAME(f.parent_object_id), OBJECT_NAME(f.parent_object_id),
                COL_NAME(f.parent_object_id, k.parent_column_id),
                OBJECT_SCHEMA_NAME(f.referenced_object_id), OBJECT_NAME(f.referenced_object_id),
                COL_NAME(f.referenced_object_id, k.referenced_column_id),
                CASE f.is_not_trusted WHEN 1 THEN 0 ELSE 1 END, CASE f.is_disabled WHEN 1 THEN 0 ELSE 1 END,
                HAS_PERMS_BY_NAME(QUOTENAME(OBJECT_SCHEMA_NAME(f.parent_object_id)) + '.' + QUOTENAME(OBJECT_NAME(f.parent_object_id)), 'OBJECT', 'ALTER'),
                CONCAT('ON DELETE ', REPLACE(f.delete_referential_action_desc, '_', ' '),
                       ' ON UPDATE ', REPLACE(f.update_referential_action_desc, '_', ' '),
                       CASE f.is_not_for_replication WHEN 1 THEN ' NOT FOR REPLICATION' ELSE '' END)
         FROM sys.foreign_keys f JOIN sys.foreign_key_columns k ON k.constraint_object_id = f.object_id
         WHERE @id IN (f.parent_object_id, f.referenced_object_id) ORDER BY f.object_id, k.constraint_column_id"
    ),
    definitions: "SELECT OBJECT_SCHEMA_NAME(object_id), OBJECT_NAME(object_id), definition FROM sys.sql_modules
                  UNION ALL
                  SELECT SCHEMA_NAME(schema_id), name, CONCAT('FROM ', base_object_name) FROM sys.synonyms",
};

/// The checks and foreign keys of a table that are in force.
pub const CONSTRAINTS: &str = concat!(
    "DECLARE @id int = ",
    the_table!(),
    "; SELECT name FROM sys.check_constraints WHERE parent_object_id = @id AND is_disabled = 0
       UNION ALL SELECT name FROM sys.foreign_keys WHERE parent_object_id = @id AND is_disabled = 0"
);
