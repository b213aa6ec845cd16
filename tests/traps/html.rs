use crate::support::{Folder, as_csv, utf16, windows_1252};

#[test]
fn the_same_rows_read_alike_however_they_are_saved() {
    let plain = "<table><tr><th>id</th><th>name</th></tr><tr><td>1</td><td>Zoë &amp; Co</td></tr></table>";
    let expected = "id,name\n1,Zoë & Co\n";
    for text in [
        plain.to_owned(),
        plain.replace("><", ">\r\n <").replace(" &amp; ", "\n  &\t"),
        plain.replace("</td>", "").replace("</th>", "").replace("</tr>", "").replace("<t", "<T"),
        plain.replace("Zoë", "<a href='?a>b'><b>Zo&euml;</b></a><span style='display:none'>x</span><!-- <td> -->"),
        format!("<html><script>'<table>'</script><table><tr><td>{plain}</td></tr></table>"),
    ] {
        assert_eq!(as_csv("t.html", &text, ""), expected, "{text}");
    }
    assert_eq!(as_csv("export.xls", windows_1252(&format!("<meta charset=iso-8859-1>{plain}")), ""), expected);
    assert_eq!(as_csv("T.HTM", utf16(plain, u16::to_le_bytes), ""), expected);
    let russian = b"<meta http-equiv=Content-Type content='text/html; charset=koi8-r'><table><tr><th>a<tr><td>\xe4\xc1";
    assert_eq!(as_csv("t.html", russian, ""), "a\nДа\n");
}

#[test]
fn spans_keep_each_value_in_its_column() {
    let text = "<table><tr><th rowspan=2>Town<th colspan=2>Sales<tr><th>Q1<th>Q2
        <tr><td rowspan=2>Bonn<td>1<td>2<tr><td>3<td>a<br>b</table>";
    assert_eq!(as_csv("t.html", text, ""), "Town,Sales Q1,Sales Q2\nBonn,1,2\nBonn,3,\"a\nb\"\n");
}

#[test]
fn each_table_of_a_page_has_a_name() {
    let rows = "<tr><th>a<th>b<tr><td>1<td>2</table>";
    let folder =
        Folder::with("t.html", format!("<table><caption>Prices</caption>{rows}<table id=stock>{rows}<table>{rows}"));
    assert_eq!(folder.out("tables t.html"), "Prices\nstock\ntable_3\n");
    Folder::with("t.html", "<html><p>nothing").run("copy t.html -").exits(1).says(&["no table"]);
}

#[test]
fn text_stays_text_in_a_page() {
    let folder = Folder::with("t.csv", "</th><script>\n\"<img src=x>\r\"\n");
    folder.run("copy t.csv t.html --into '<i>' --from header=true --verify").succeeds();
    let page = folder.read("t.html");
    assert!(
        page.contains("<td>&lt;img src=x&gt;&#13;</td>") && !page.contains("<script") && !page.contains("<i>"),
        "{page}"
    );
}

#[test]
fn a_cell_gives_what_a_browser_shows_in_the_browsers_order() {
    let text = "<table><thead><tr><th>a<th>b</thead><tfoot><tr><td>Total<td>10<sup>3</sup></tfoot>
        <tbody><tr><th colspan=2>Europe<tr><td hidden>x<td><table><tr><td>in<td>side</table><td><del>10</del><ins>8</ins></table>";
    assert_eq!(as_csv("t.html", text, ""), "a,b\nEurope,\nin side,\"10\n8\"\nTotal,10³\n");
}
