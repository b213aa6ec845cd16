use crate::support::{Folder, land, lines};

#[test]
fn a_decimal_after_300_000_whole_numbers_makes_the_column_decimal() {
    let (columns, rows, _) = land(lines("n", 300_000, |n| n.to_string()) + "12.5\n", "");
    assert_eq!(
        (columns, rows.len(), &*rows[0], &*rows[300_000]),
        (vec!["n DECIMAL(18,1)".to_owned()], 300_001, "1", "12.5")
    );
}

#[test]
fn text_after_300_000_numbers_makes_the_column_text_and_earlier_values_keep_their_spelling() {
    let (columns, rows, ran) = land(lines("n", 300_000, |n| format!("{n}.50")) + "A17\n", "");
    ran.says(&["line 300,002 has \"A17\""]);
    assert_eq!((columns, &*rows[0], &*rows[300_000]), (vec!["n TEXT".to_owned()], "'1.50'", "'A17'"));
}

#[test]
fn late_values_that_a_cast_would_accept_still_decide_the_type() {
    let early = lines("code,empty,price", 40_000, |n| format!("{n},,{n}.5"));
    let (columns, rows, _) = land(early + "007,5,1.500\n", "");
    assert_eq!(columns, ["code TEXT", "empty INTEGER", "price DECIMAL(18,3)"]);
    assert_eq!(rows[40_000], "'007'|5|1.5");
}

#[test]
fn codes_stay_text() {
    for code in ["00501", "+4930123", "1E5", "1234567890123456789012345", "555 123 456", "192.168.100.200", "(030)"] {
        let (columns, rows, _) = land(format!("code,n\n12345,1\n{code},2\n"), "");
        assert_eq!((&*columns[0], rows), ("code TEXT", vec!["'12345'|1".to_owned(), format!("'{code}'|2")]));
    }
}

#[test]
fn decimals_are_exact_in_sqlite_and_excel() {
    let folder = Folder::with("t.csv", "short,long\n0.1,0.1\n19.90,19.90\n7.25,12345678901234567.89\n");
    for destination in ["t.db", "t.xlsx"] {
        folder.run(&format!("copy t.csv {destination}")).succeeds();
        assert_eq!(
            folder.out(&format!("copy {destination} -")),
            "short,long\n0.10,0.10\n19.90,19.90\n7.25,12345678901234567.89\n"
        );
    }
    assert_eq!(folder.query("t.db", "SELECT * FROM t")[2], "7.25|'12345678901234567.89'");
}

#[test]
fn a_decimal_that_an_existing_column_would_round_is_refused() {
    let folder = Folder::with("t.csv", "n\n12345678901234567.89\n");
    folder.execute("t.db", "CREATE TABLE t (n NUMERIC)");
    folder.run("copy t.csv t.db --mode append").exits(1).says(&[
        "line 2",
        "column n",
        "12345678901234567.89",
        "double",
    ]);
}

#[test]
fn floats_as_programs_write_them_are_floats() {
    let (columns, rows, _) = land("a,b\n0.30000000000000004,1.5e-7\n2.5,3\n", "");
    assert_eq!(
        (columns, rows),
        (
            vec!["a REAL".to_owned(), "b REAL".to_owned()],
            vec!["0.30000000000000004|1.5e-7".to_owned(), "2.5|3.0".to_owned()]
        )
    );
}

#[test]
fn one_date_far_down_decides_the_order_for_the_whole_column() {
    let early = lines("day,n", 50_000, |n| format!("03/04/2021,{n}"));
    assert_eq!(land(early.clone() + "13/04/2021,0\n", "").1[0], "'2021-04-03'|1");
    assert_eq!(land(early + "04/13/2021,0\n", "").1[0], "'2021-03-04'|1");
}

#[test]
fn ambiguous_dates_are_never_guessed() {
    let csv = "day,n\n03/04/2021,1\n05/06/2021,2\n";
    let (columns, rows, ran) = land(csv, "");
    assert_eq!((&*columns[0], &*rows[0]), ("day TEXT", "'03/04/2021'|1"));
    ran.says(&["date_order=dmy"]);
    assert_eq!(land(csv, "--from date_order=mdy").1[0], "'2021-03-04'|1");

    let folder = Folder::with("t.csv", csv);
    folder.execute("t.db", "CREATE TABLE t (day DATE, n INTEGER)");
    folder.run("copy t.csv t.db --mode append").exits(1).says(&["line 2", "03/04/2021", "date_order"]);
    assert!(folder.query("t.db", "SELECT * FROM t").is_empty());
}

#[test]
fn dates_in_both_orders_or_with_two_digit_years_stay_text() {
    assert_eq!(land("a,b\n13/04/2021,01-02-13\n04/13/2021,14-02-13\n", "").0, ["a TEXT", "b TEXT"]);
    assert_eq!(land("b,n\n01-02-13,1\n", "--transform 'b=parse_date(%d-%m-%y)'").1, ["'2013-02-01'|1"]);
}

#[test]
fn other_spellings_of_a_date_give_the_same_date() {
    for spelling in ["2021-04-03", "2021/4/3", "3.4.2021", "3 Apr 2021", "03-APR-2021", "\"April 3, 2021\""] {
        assert_eq!(land(format!("day,n\n{spelling},1\n"), "").1, ["'2021-04-03'|1"], "{spelling}");
    }
    assert_eq!(
        land("at,n\n4/13/2021 2:05 PM,1\n4/14/2021 12:00 AM,2\n", "").1,
        ["'2021-04-13 14:05:00'|1", "'2021-04-14 00:00:00'|2"]
    );
}

#[test]
fn each_column_has_one_number_convention_from_the_files_evidence() {
    assert_eq!(land("a;b\n1.234,56;x\n7,5;y\n", "").1, ["1234.56|'x'", "7.5|'y'"]);
    assert_eq!(land("a,b\n\"1,234.56\",x\n(12.00),y\n", "").1, ["1234.56|'x'", "-12|'y'"]);
    assert_eq!(land("a,b\n1.250,x\n", "").1, ["1.25|'x'"]);
    assert_eq!(land("a;b\n1.250;2.5\n", "").1, ["1.25|2.5"]);
    assert_eq!(land("price\n1,5\n22,75\n", "").1, ["1.5", "22.75"]);
}

#[test]
fn a_number_that_fits_both_conventions_is_not_guessed_where_the_file_suggests_a_comma() {
    for csv in ["a;b\n1.250;x\n", "a,b\n1.250,\"2,5\"\n", "a\tb\n1,250\tx\n"] {
        let (columns, _, ran) = land(csv, "");
        assert_eq!(columns[0], "a TEXT", "{csv}");
        ran.says(&["decimal_mark"]);
    }
    assert_eq!(land("a;b\n1.250;x\n", "--from decimal_mark=comma").1, ["1250|'x'"]);
}

#[test]
fn words_for_nothing_stay_text_unless_the_user_says_so() {
    let csv = "country,n\nNA,1\nNULL,NULL\nnull,3\n\"NULL\",4\n";
    assert_eq!(land(csv, "").1, ["'NA'|'1'", "'NULL'|'NULL'", "'null'|'3'", "'NULL'|'4'"]);
    assert_eq!(land(csv, "--from null_text=NULL").1, ["'NA'|1", "NULL|NULL", "'null'|3", "'NULL'|4"]);
}

#[test]
fn null_and_the_empty_string_stay_apart_in_and_out() {
    let folder = Folder::with("t.csv", "x,y,z,n\na,,\"\",\"\"\nb,c,d,5\n");
    for destination in ["t.db", "t.xlsx"] {
        folder.run(&format!("copy t.csv {destination}")).succeeds();
        assert_eq!(folder.out(&format!("copy {destination} -")), "x,y,z,n\na,,\"\",\nb,c,d,5\n");
    }
    assert_eq!(folder.query("t.db", "SELECT * FROM t")[0], "'a'|NULL|''|NULL");
}

#[test]
fn times_never_shift_and_keep_every_digit() {
    let csv = "local,zoned,day\n9999-12-31 23:59:59.9999999,2024-03-09 14:30:00+05:45,0001-01-01\n2024-03-31 02:30:00,2024-03-09 14:30:00-08:00,1900-02-28\n";
    let folder = Folder::with("t.csv", csv);
    for destination in ["t.db", "t.xlsx"] {
        folder.run(&format!("copy t.csv {destination}")).succeeds();
        assert_eq!(folder.out(&format!("copy {destination} -")), csv);
    }
    assert_eq!(folder.columns("t.db", "t"), ["local DATETIME", "zoned DATETIMEOFFSET", "day DATE"]);
}

#[test]
fn what_a_destination_cannot_hold_is_refused_and_not_made_null() {
    for (declared, value) in
        [("DATE", "0000-00-00"), ("REAL", "NaN"), ("DATE", "2024-03-09 14:30:00"), ("DATETIME", "2024-03-09 14:30:00Z")]
    {
        let folder = Folder::with("t.csv", format!("v,n\n{value},1\n"));
        folder.execute("t.db", &format!("CREATE TABLE t (v {declared}, n INTEGER)"));
        folder.run("copy t.csv t.db --mode append").exits(1).says(&["line 2", "column v", value]);
    }
}

#[test]
fn a_value_that_does_not_fit_names_line_column_value_and_fix() {
    let folder = Folder::with("t.csv", "city,price\nOslo,1.5\nVillingen-Schwenningen,2.555\n");
    folder.execute(
        "t.db",
        "CREATE TABLE short (city VARCHAR(15), price REAL); CREATE TABLE coarse (city TEXT, price DECIMAL(8,2))",
    );
    folder.run("copy t.csv t.db --mode append --into short").exits(1).says(&[
        "line 3",
        "column city",
        "Villingen-Schwenningen",
        "Widen",
    ]);
    folder.run("copy t.csv t.db --mode append --into coarse").exits(1).says(&[
        "line 3",
        "column price",
        "2.555",
        "decimals",
    ]);
    folder.write("u.csv", "city,n\nOslo,1\nŁódź,2\n");
    folder.run("copy u.csv out.csv --to encoding=windows-1252").exits(1).says(&[
        "line 3",
        "column city",
        "Łódź",
        "encoding=utf-8",
        "out.csv was not created",
    ]);
}

#[test]
fn text_is_not_handed_to_a_column_that_would_make_a_number_of_it() {
    let folder = Folder::with("t.csv", "code,n\n007,1\n");
    folder.execute("t.db", "CREATE TABLE t (code STRING, n INTEGER)");
    folder.run("copy t.csv t.db --mode append").exits(1).says(&["007", "into a number"]);
}

#[test]
fn between_text_files_a_value_keeps_its_spelling_unless_it_is_given_a_type() {
    let folder = Folder::with("t.csv", "a;b;c\n1.234,50;13/04/2021;TRUE\n");
    assert_eq!(folder.out("copy t.csv -"), "a,b,c\n\"1.234,50\",13/04/2021,TRUE\n");
    assert_eq!(
        folder.out("copy t.csv - --type 'a=decimal(9,3)' --type b=date --type c=boolean"),
        "a,b,c\n1234.500,2021-04-13,true\n"
    );
}

#[test]
fn a_saved_package_refuses_spellings_that_it_never_saw_and_would_misread() {
    let folder = Folder::with("t.csv", "zip;n\n12345;1\n");
    folder.run("copy t.csv t.db --mode append --save p.toml").succeeds();
    for (row, cause) in [
        ("00501;1", "looks like a code"),
        ("+4930;1", "looks like a code"),
        ("1;1.250", "decimal mark"),
        ("1;1.000", "decimal mark"),
    ] {
        folder.write("t.csv", format!("zip;n\n{row}\n"));
        folder.run("run p.toml").exits(1).says(&["line 2", cause]);
    }
}

#[test]
fn padded_numbers_go_into_a_column_that_the_user_made_a_number() {
    let (_, rows, ran) = land(lines("month,n", 40_000, |n| format!("12,{n}")) + "01,0\n", "--type month=int");
    assert_eq!(rows[40_000], "1|0");
    ran.says(&["\"01\" loses its spelling"]);
    assert_eq!(land("name;ip\na;192.168.100.200\n", "").1, ["'a'|'192.168.100.200'"]);
}
