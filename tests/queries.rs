use crate::support::{Folder, lines, shop};

#[test]
fn a_column_that_passes_through_a_query_on_a_file_keeps_its_type_and_value() {
    let folder = Folder::with(
        "my sales.csv",
        "zip;day;price;big\n00501;13/04/2021;19,90;12345678901234567,89\n10001;14/04/2021;5,00;9,50\n",
    );
    let query = "--query 'SELECT * FROM \"my sales\" WHERE big > 100 AND day < \"2021-05\" ORDER BY big'"
        .replace("\"2021-05\"", "date(2459400)");
    assert_eq!(
        folder.out(&format!("copy 'my sales.csv' - {query}")),
        "zip,day,price,big\n00501,2021-04-13,19.90,12345678901234567.89\n"
    );
    folder.run(&format!("copy 'my sales.csv' t.db --into t {query}")).succeeds();
    assert_eq!(folder.columns("t.db", "t"), ["zip TEXT", "day DATE", "price DECIMAL(18,2)", "big DECIMAL_TEXT(38,2)"]);
}

#[test]
fn a_sum_of_money_is_exact() {
    let folder = Folder::with(
        "t.csv",
        lines("price,quantity,big", 10_000, |_| "0.10,3,12345678901234567.89".to_owned()) + "0.01,7,0.01\n",
    );
    let sums = folder.out(
        "copy t.csv - --query 'SELECT sum(price) a, sum(price * quantity) b, sum(big) c, min(price) * 7 d FROM t'",
    );
    assert_eq!(sums, "a,b,c,d\n1000.01,3000.07,123456789012345678900.01,0.07\n");
    let running = "SELECT sum(price) OVER (ROWS 2 PRECEDING) s FROM t LIMIT 1 OFFSET 5";
    assert_eq!(folder.out(&format!("copy t.csv - --query '{running}'")), "s\n0.3\n");
}

#[test]
fn a_sum_over_text_is_an_error_and_not_a_wrong_total() {
    Folder::with("t.csv", "a,b\nx,5\ny,n/a\n")
        .run("copy t.csv - --query 'SELECT sum(b) FROM t'")
        .exits(1)
        .says(&["n/a", "not a number"]);
}

#[test]
fn a_query_joins_the_sheets_of_a_workbook() {
    let folder = shop();
    folder.run("copy shop.db shop.xlsx").succeeds();
    let query = "SELECT name, sum(total) total FROM bills JOIN customers c ON c.id = customer GROUP BY name ORDER BY 2";
    assert_eq!(folder.out(&format!("copy shop.xlsx - --query '{query}'")), "name,total\nZoë,20\n東京商事,250\n");
}

#[test]
fn a_query_cannot_write_and_its_mistakes_are_explained() {
    let folder = shop();
    folder.write("t.csv", "a,b\n1,2\n");
    for (source, query, said) in [
        ("shop.db", "DELETE FROM bills RETURNING *", "change nothing"),
        ("shop.db", "SELECT 1; DELETE FROM bills", "single statement"),
        ("shop.db", "SELECT \"totl\" FROM bills", "no such column"),
        ("shop.db", "SELECT *\nFROM bills WHER id = 1", "SQL line 2"),
        ("t.csv", "SELECT * FROM data", "call it \"t\""),
    ] {
        folder.run(&format!("copy {source} - --query '{query}'")).exits(1).says(&[said]);
    }
    assert_eq!(folder.query("shop.db", "SELECT count(*) FROM bills"), ["3"]);
}

#[test]
fn repeated_result_names_are_made_distinct() {
    assert_eq!(
        shop().out("copy shop.db - --query 'SELECT b.id, c.id FROM bills b, customers c LIMIT 1'"),
        "id,id_2\n1,1\n"
    );
}

#[test]
fn decimals_that_happen_to_be_whole_divide_as_decimals_and_large_ones_keep_their_cents() {
    let folder = Folder::with("t.csv", "price,quantity,big\n10.00,4,9999999999999.99\n5.00,2,1.00\n");
    assert_eq!(
        folder.out("copy t.csv - --query 'SELECT price / quantity a, big + big b FROM t'"),
        "a,b\n2.5,19999999999999.98\n2.5,2\n"
    );
    assert_eq!(folder.out("copy t.csv - --query 'SELECT sum(price) / 4 a, avg(quantity) b FROM t'"), "a,b\n3.75,3\n");
}
