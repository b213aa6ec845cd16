//! Constraints between steps, and transactions.

use crate::support::Folder;

/// A package on a.db, b.db and in.csv. Each step is its name, its other keys, and its SQL on a.db.
fn package(head: &str, steps: &[(&str, &str, &str)]) -> Folder {
    let mut text = format!(
        "{head}\n[connections]\na.url = \"a.db\"\nb.url = \"b.db\"\nfile.url = \"in.csv\"\nout.url = \"out.csv\"\n"
    );
    for (name, keys, sql) in steps {
        let task = if sql.is_empty() {
            "task = \"copy\"".to_owned()
        } else {
            format!("task = \"sql\"\nconnection = \"a\"\nsql = \"{sql}\"")
        };
        text += &format!("[[steps]]\nname = \"{name}\"\n{task}\n{}\n", keys.replace("; ", "\n"));
    }
    let folder = Folder::with("p.toml", text);
    folder.write("in.csv", "id\n4\n");
    folder.execute("a.db", "CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)");
    folder
}

const LOAD: &str = "from.connection = \"file\"; to = { connection = \"a\", table = \"t\", mode = \"append\" }";
const DUPLICATE: &str = "INSERT INTO t VALUES (2); INSERT INTO t VALUES (1)";

fn outcome(folder: &Folder, code: i32) -> (Vec<String>, String) {
    let json: serde_json::Value = serde_json::from_str(&folder.run("run p.toml --json").exits(code).out).unwrap();
    let statuses = json["steps"].as_array().unwrap().iter().map(|step| step["status"].as_str().unwrap().to_owned());
    (statuses.collect(), folder.query("a.db", "SELECT id FROM t").join(" "))
}

#[track_caller]
fn assert_outcome(folder: &Folder, code: i32, statuses: &[&str], ids: &str) {
    assert_eq!(outcome(folder, code), (statuses.iter().map(|status| (*status).to_owned()).collect(), ids.to_owned()));
}

#[test]
fn a_joined_failure_undoes_the_steps_before_it_unless_they_committed() {
    for (how, first, ids) in [("join", "rolled back", "1"), ("commit", "succeeded", "1 4"), ("own", "succeeded", "1 4")]
    {
        let load = format!("{LOAD}; transaction = \"{how}\"");
        let folder = package(
            "",
            &[("load", &load, ""), ("again", "after.load = \"success\"; transaction = \"join\"", DUPLICATE)],
        );
        assert_outcome(&folder, 1, &[first, "failed"], ids);
    }
}

#[test]
fn failure_and_completion_branches_run_after_the_rollback_and_the_run_still_fails() {
    let folder = package(
        "",
        &[
            ("bad", "transaction = \"join\"", DUPLICATE),
            ("on success", "after.bad = \"success\"", "INSERT INTO t VALUES (10)"),
            ("on failure", "after.bad = \"failure\"; transaction = \"join\"", "INSERT INTO t VALUES (20)"),
            ("either way", "after.bad = \"completion\"", "INSERT INTO t VALUES (30)"),
            ("after the skipped", "after.\"on success\" = \"completion\"", "INSERT INTO t VALUES (40)"),
            ("same transaction", "transaction = \"join\"", "INSERT INTO t VALUES (50)"),
        ],
    );
    assert_outcome(&folder, 1, &["failed", "not run", "succeeded", "succeeded", "not run", "not run"], "1 20 30");
}

#[test]
fn a_step_may_fail_without_ending_its_transaction() {
    let load = format!("{LOAD}; transaction = \"join\"");
    let folder = package(
        "",
        &[
            ("load", &load, ""),
            ("bad", "after.load = \"success\"; transaction = \"join\"; rollback_on_failure = false", DUPLICATE),
        ],
    );
    assert_outcome(&folder, 1, &["succeeded", "failed"], "1 4");
}

#[test]
fn other_steps_go_on_after_a_failure_unless_the_package_says_not_to() {
    let steps = [("bad", "", DUPLICATE), ("good", "", "INSERT INTO t VALUES (7)")];
    assert_outcome(&package("", &steps), 1, &["failed", "succeeded"], "1 7");
    assert_outcome(&package("fail_on_first_error = true", &steps), 1, &["failed", "not run"], "1");
}

#[test]
fn one_transaction_spans_databases_and_files_and_sees_its_own_rows() {
    let load = format!("{LOAD}; transaction = \"join\"");
    let export = |to: &str| {
        format!(
            "after.load = \"success\"; transaction = \"join\"; from = {{ connection = \"a\", table = \"t\" }}; to.connection = \"{to}\""
        )
    };
    let (to_file, to_database) = (export("out"), export("b"));
    let steps = [("load", &*load, ""), ("file", &to_file, ""), ("database", &to_database, "")];
    let folder = package("", &steps);
    assert_outcome(&folder, 0, &["succeeded"; 3], "1 4");
    assert_eq!((folder.read("out.csv"), folder.query("b.db", "SELECT id FROM t").len()), ("id\n1\n4\n".to_owned(), 2));

    let last = ("bad", "after = { file = \"success\", database = \"success\" }; transaction = \"join\"", DUPLICATE);
    let folder = package("", &[&steps[..], &[last]].concat());
    assert_outcome(&folder, 1, &["rolled back", "rolled back", "rolled back", "failed"], "1");
    assert_eq!(folder.files(), ["a.db", "in.csv", "p.toml"]);
}

#[test]
fn a_step_outside_the_transaction_never_waits_for_the_packages_own_lock() {
    let load = format!("{LOAD}; transaction = \"join\"");
    let (first, outside) = (("load", &*load, ""), ("outside", "after.load = \"success\"", "INSERT INTO t VALUES (5)"));
    assert_outcome(&package("", &[first, outside]), 0, &["succeeded"; 2], "1 4 5");
    let folder =
        package("", &[first, outside, ("inside", "after.outside = \"success\"; transaction = \"join\"", "SELECT 1")]);
    folder.run("run p.toml").exits(1).says(&["open transaction holds", "transaction = \"join\""]);
}

#[test]
fn sql_cannot_end_the_transaction_behind_the_engines_back() {
    let folder = package("", &[("sneaky", "", "INSERT INTO t VALUES (2); COMMIT; INSERT INTO t VALUES (1)")]);
    assert_outcome(&folder, 1, &["failed"], "1");
}

/// A step that writes to a named pipe waits for its reader, and the second pipe is read first.
#[cfg(unix)]
#[test]
fn independent_steps_run_in_parallel() {
    use std::io::Read;
    let step = |name: &str| {
        format!(
            "[[steps]]\nname = \"{name}\"\ntask = \"copy\"\nfrom.connection = \"file\"\nto.connection = \"{name}\"\n"
        )
    };
    let connections = "[connections]\nfile.url = \"in.csv\"\nfirst.url = \"first\"\nsecond.url = \"second\"\n";
    let folder = Folder::with("p.toml", format!("{connections}{}{}", step("first"), step("second")));
    folder.write("in.csv", "id\n4\n");
    assert!(
        std::process::Command::new("mkfifo")
            .args(["first", "second"])
            .current_dir(folder.root())
            .status()
            .unwrap()
            .success()
    );
    let mut run = folder.command("run p.toml").spawn().unwrap();
    for pipe in ["second", "first"] {
        let mut text = String::new();
        std::fs::File::open(folder.path(pipe)).unwrap().read_to_string(&mut text).unwrap();
        assert_eq!(text, "id\n4\n");
    }
    assert!(run.wait().unwrap().success());
}

#[test]
fn a_transaction_whose_later_step_was_cut_off_does_not_commit() {
    for how in ["join", "commit"] {
        let load = format!("{LOAD}; after.check = \"success\"; transaction = \"{how}\"");
        let check = "after.empty = \"success\"; from = { connection = \"file\", query = \"SELECT nothing\" }; to.connection = \"out\"";
        let folder = package(
            "",
            &[("empty", "transaction = \"join\"", "DELETE FROM t"), ("check", check, ""), ("load", &load, "")],
        );
        assert_outcome(&folder, 1, &["rolled back", "failed", "not run"], "1");
    }
}

#[test]
fn sql_that_would_leave_orphans_is_refused() {
    let folder = package("", &[("tidy", "", "DELETE FROM t")]);
    folder.execute("a.db", "CREATE TABLE child (parent REFERENCES t); INSERT INTO child VALUES (1)");
    assert_outcome(&folder, 1, &["failed"], "1");
}
