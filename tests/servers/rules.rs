//! Constraints, triggers, defaults and limits: as an INSERT would, and never a silent change.

use crate::support::Folder;
use crate::support::server::{Database, Server, on_each_server};

on_each_server!(
    a_refusal_names_the_line_the_column_and_the_value,
    nothing_is_rounded_cut_padded_or_replaced,
    nulls_are_kept_defaults_fill_what_is_left_out_and_computed_columns_are_skipped,
    triggers_fire_and_constraints_hold_unless_that_is_turned_off,
    odd_and_overlong_names_arrive_and_are_found_again,
);

fn a_refusal_names_the_line_the_column_and_the_value(server: Server) {
    let db = Database::with(
        server,
        "CREATE TABLE parents (id int PRIMARY KEY); INSERT INTO parents VALUES (1);
         CREATE TABLE t (a int, b int, parent int, size int, note varchar(20), CONSTRAINT t_key PRIMARY KEY (a, b),
           CONSTRAINT t_parent FOREIGN KEY (parent) REFERENCES parents (id), CONSTRAINT t_size CHECK (size > 0))",
    );
    for (row, expected) in [
        ("1,1,1,1,x", &["line 4, column a, b: \"1\", \"1\" is already in t"][..]),
        ("2,2,9,1,x", &["line 4, column parent: \"9\" is not a key of parents"]),
        ("2,2,1,-5,x", &["line 4", "\"-5\"", "t_size"]),
    ] {
        let folder = Folder::with("t.csv", format!("a,b,parent,size,note\n1,1,1,1,\"two\nlines\"\n{row}\n3,3,1,1,x\n"));
        folder.run(&format!("copy t.csv {} --mode append", db.url)).exits(1).says(expected);
    }
    assert_eq!(db.sql("SELECT count(*) FROM t"), ["0"]);
}

fn nothing_is_rounded_cut_padded_or_replaced(server: Server) {
    let common = [
        ("decimal(5,2)", "1.005"),
        ("varchar(3)", "abc "),
        ("smallint", "40000"),
        ("date", "2024-03-09 14:30:00"),
        ("time(0)", "14:30:00.5"),
    ];
    let own: &[(&str, &str)] = server.pick(
        &[
            ("numeric(4,1)[]", "{1.26}"),
            ("interval(0)", "1.6 seconds"),
            ("interval year", "13 months"),
            ("timetz(0)", "10:00:00.6+02"),
            ("real", "0.123456789"),
            ("timestamp", "2024-03-09 14:30:00.1234567"),
            ("numeric(50,2)", "0.001"),
            ("money", "0.005"),
            ("text", "a\0b"),
            ("timestamptz", "2024-03-09 14:30:00"),
            ("bit(3)", "x1"),
            ("\"char\"", "é"),
            ("jsonb", "{oops"),
            ("uuid", "nonsense"),
            ("int[]", "{x}"),
        ],
        &[
            ("float", "0.123456789"),
            ("double(5,2)", "1.005"),
            ("datetime", "2024-03-09 14:30:00.5"),
            ("timestamp NULL", "1969-03-09 14:30:00+00:00"),
            ("tinyint unsigned", "-1"),
            ("bigint unsigned", "18446744073709551616"),
            ("year", "24"),
            ("enum('red')", "RED"),
            ("set('red')", "blue"),
            ("set('red')", "1"),
            ("binary(2)", "0x01"),
            ("varchar(9) CHARACTER SET latin1", "Łódź"),
            ("varchar(9) CHARACTER SET utf8mb3", "😀"),
            ("decimal(60,2)", "1000000000000000000000000000000000000000000.005"),
            ("json", "{oops"),
            ("double", "NaN"),
        ],
        &[
            ("real", "0.123456789"),
            ("datetime", "2024-03-09 14:30:00.999"),
            ("datetime", "1700-01-01"),
            ("smalldatetime", "2024-03-09 14:30:31"),
            ("datetimeoffset", "2024-03-09 14:30:00+15:00"),
            ("tinyint", "-1"),
            ("smallmoney", "214748.3648"),
            ("money", "0.00005"),
            ("varchar(9)", "Łódź"),
            ("nvarchar(1)", "😀"),
            ("binary(2)", "0x01"),
            ("uniqueidentifier", "6f9619ff-8b86-d011-b42d-00c04fc964ffx"),
            ("float", "NaN"),
        ],
    );
    let cases: Vec<_> = common.iter().chain(own).collect();
    let columns: Vec<String> = cases.iter().enumerate().map(|(at, (native, _))| format!("c{at} {native}")).collect();
    let db = Database::with(server, &format!("CREATE TABLE t (id int, {})", columns.join(", ")));
    for (at, (native, value)) in cases.iter().enumerate() {
        let folder = Folder::with("t.csv", format!("id,c{at}\n1,\n2,\"{value}\"\n"));
        let ran = folder.run(&format!("copy t.csv {} --mode append", db.url));
        assert!(ran.code == 1 && ran.err.contains(&format!("line 3, column c{at}: \"")), "{native}: {ran:#?}");
    }
    assert_eq!(db.sql("SELECT count(*) FROM t"), ["0"]);
}

fn nulls_are_kept_defaults_fill_what_is_left_out_and_computed_columns_are_skipped(server: Server) {
    let computed = server.pick("int GENERATED ALWAYS AS (id * 2) STORED", "int AS (id * 2)", "AS id * 2");
    let db = Database::with(
        server,
        &format!("CREATE TABLE t (id int, a varchar(9) DEFAULT 'usual', b int NOT NULL DEFAULT 7, twice {computed})"),
    );
    let copy = |rows: &str, options: &str| {
        Folder::with("t.csv", rows).run(&format!("copy t.csv {} --mode append {options}", db.url))
    };
    copy("id,a,twice\n1,,99\n", "").succeeds().says(&["twice is not copied: the table computes it"]);
    copy("id,a,b\n2,,\n", "").exits(1).says(&["line 2, column b", "does not allow NULL"]);
    copy("id,a,b\n2,,\n3,\"\",0\n", "--to keep_nulls=false --to table_lock=true").succeeds();
    assert_eq!(db.sql("SELECT * FROM t ORDER BY id"), ["1|NULL|7|2", "2|usual|7|4", "3||0|6"]);
}

fn triggers_fire_and_constraints_hold_unless_that_is_turned_off(server: Server) {
    let trigger = server.pick(
        "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO seen VALUES (NEW.id); RETURN NEW; END $$;
         CREATE TRIGGER noting AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note()",
        "CREATE TRIGGER noting AFTER INSERT ON t FOR EACH ROW INSERT INTO seen VALUES (NEW.id)",
        "CREATE TRIGGER noting ON t AFTER INSERT AS INSERT INTO seen SELECT id FROM inserted UNION ALL SELECT id FROM inserted WHERE 0 = 1",
    );
    let tables = "CREATE TABLE seen (id int); CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE t (id int, p int, FOREIGN KEY (p) REFERENCES p (id))";
    let db = Database::with(server, &format!("{tables}\nGO\n{trigger}"));
    let copy = |row: &str, options: &str| {
        Folder::with("t.csv", format!("id,p\n{row}\n")).run(&format!("copy t.csv {} --mode append {options}", db.url))
    };
    copy("1,", "").succeeds();
    let unfired = copy("2,", "--to fire_triggers=false");
    if server == Server::MySql {
        unfired.exits(2)
    } else {
        unfired.succeeds()
    };
    copy("3,", "").succeeds();
    assert_eq!(db.sql("SELECT id FROM seen ORDER BY id"), ["1", "3"]);
    // Babelfish has no NOCHECK.
    copy("4,9", "--to check_constraints=false").exits(db.is_babelfish().into());
    copy("5,9", "").exits(1).says(&["line 2, column p"]);
}

fn odd_and_overlong_names_arrive_and_are_found_again(server: Server) {
    let db = Database::new(server);
    // Babelfish has trouble with long names, brackets, and a quote in a table's name.
    let long = "a long name ".repeat(if db.is_babelfish() { 5 } else { 9 });
    let (quote, open, close) = if db.is_babelfish() { (' ', '(', ')') } else { ('\'', '[', ']') };
    let (odd, file) = (format!("select,\"a\"\"b{close}c`d\",x.y ?,"), format!("it{quote}s {open}odd{close} v1.2.csv"));
    let folder = Folder::with(&file, format!("{odd}{long}1,{long}2,Größe\n1,2,3,4,5,6\n"));
    let copy = |options: &str| folder.run(&format!("copy \"{file}\" {} {options}", db.url)).succeeds();
    assert_eq!(copy("").err.contains("is too long a name"), server != Server::SqlServer);
    copy("--mode append");
    copy("--mode upsert --key select --into other");
    let back = folder.out(&format!("copy {} - --table 'it*'", db.url));
    assert!(
        back.starts_with(&format!("{odd}a long name")) && back.ends_with(",Größe\n1,2,3,4,5,6\n1,2,3,4,5,6\n"),
        "{back}"
    );
}

mod only_postgres {
    use super::*;

    #[test]
    #[ignore = "needs a server"]
    fn replacing_names_partitions_and_row_security_and_leaves_a_partition_alone() {
        let script =
            "CREATE TABLE t (id int) PARTITION BY LIST (id); CREATE TABLE one PARTITION OF t FOR VALUES IN (1);
                      ALTER TABLE t ENABLE ROW LEVEL SECURITY";
        let (db, folder) = (Database::with(Server::Postgres, script), Folder::with("t.csv", "id\n1\n"));
        let replace = |table: &str| folder.run(&format!("copy t.csv {} --mode replace --into {table}", db.url));
        replace("one").exits(1).says(&["one is a partition of t"]);
        replace("t").succeeds().says(&["dropped its partition one, row security"]);
    }
}

mod only_mysql {
    use super::*;

    #[test]
    #[ignore = "needs a server"]
    fn a_key_of_zero_and_the_bits_of_an_expression_stay_what_they_are() {
        let script = "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, b bit(8), o bit(1))
GO
CREATE VIEW v AS SELECT (SELECT b FROM t) AS b, (SELECT o FROM t) AS o FROM t";
        let (db, folder) = (Database::with(Server::MySql, script), Folder::with("t.csv", "id,b,o\n0,00110101,false\n"));
        folder.run(&format!("copy t.csv {} --mode append", db.url)).succeeds();
        assert_eq!(db.sql("SELECT id FROM t"), ["0"]);
        for list in ["b, o", "max(b) b, max(o) o", "(SELECT b FROM t) b, (SELECT o FROM t) o"] {
            for rest in ["", " GROUP BY t.b, t.o"] {
                let sql = format!("SELECT {list} FROM t{rest}");
                assert_eq!(folder.out(&format!("copy {} - --query '{sql}'", db.url)), "b,o\n00110101,false\n", "{sql}");
            }
        }
        // MySQL declares the view's columns as numbers.
        let is_mariadb = db.sql("SELECT VERSION()")[0].contains("MariaDB");
        let expected = if is_mariadb { "b,o\n00110101,false\n" } else { "b,o\n53,0\n" };
        assert_eq!(folder.out(&format!("copy {} - --table v", db.url)), expected);
    }

    #[test]
    #[ignore = "needs a server"]
    fn a_login_that_cannot_see_what_refers_to_a_table_cannot_empty_it() {
        let script = "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);
                      CREATE TABLE child (t int, FOREIGN KEY (t) REFERENCES t (id)); INSERT INTO child VALUES (1)";
        let db = Database::with(Server::MySql, script);
        let user = &db.name;
        db.sql(&format!(
            "CREATE USER {user}@localhost IDENTIFIED BY 'x'; GRANT SELECT, INSERT, DELETE ON t TO {user}@localhost"
        ));
        let url = rowferry::stream::Address { user: user.clone(), ..db.address() };
        let ran = Folder::with("t.csv", "id\n2\n").run(&format!("copy t.csv {url} --to password=x --mode truncate"));
        db.sql(&format!("DROP USER {user}@localhost"));
        ran.exits(1).says(&["cannot see may refer to t"]);
        assert_eq!(db.sql("SELECT id FROM t"), ["1"]);
    }

    #[test]
    #[ignore = "needs a server"]
    fn what_could_not_be_undone_is_refused() {
        let script = "CREATE TABLE t (id int) ENGINE=MyISAM; CREATE TABLE u (id int); CREATE TABLE v (id int); INSERT INTO u VALUES (1)
GO
CREATE TRIGGER sweeping AFTER DELETE ON u FOR EACH ROW DELETE FROM v";
        let (db, folder) = (Database::with(Server::MySql, script), Folder::with("t.csv", "id\n1\n"));
        folder.run(&format!("copy t.csv {} --mode append", db.url)).exits(1).says(&["MyISAM", "replace"]);
        folder.run(&format!("copy t.csv {} --into u --mode truncate", db.url)).exits(1).says(&["sweeping"]);
        folder.run(&format!("copy t.csv {} --mode replace", db.url)).succeeds();
    }

    #[test]
    #[ignore = "needs a server"]
    fn a_timestamp_is_the_same_instant_and_now_stays_local() {
        let db = Database::with(
            Server::MySql,
            "CREATE TABLE t (at timestamp(3) NULL, made datetime DEFAULT CURRENT_TIMESTAMP)",
        );
        let folder = Folder::with("t.csv", "at\n2024-10-27 02:30:00.25+01:00\n");
        folder.run(&format!("copy t.csv {} --mode append", db.url)).succeeds();
        assert_eq!(
            db.sql("SELECT UNIX_TIMESTAMP(at), ABS(TIMESTAMPDIFF(MINUTE, made, NOW())) < 10 FROM t"),
            ["1729992600.250|1"]
        );
        assert_eq!(folder.out(&format!("copy {} - --skip made", db.url)), "at\n2024-10-27 01:30:00.25+00:00\n");
    }
}
