use crate::support::{Folder, as_csv, shop, utf16, windows_1252};

#[test]
fn the_same_rows_read_alike_however_they_are_saved() {
    let rows = "<p id='1'><name>Zoë &amp; Co</name></p><p id='2'><name/></p>";
    let (plain, expected) = (format!("<all>{rows}</all>"), "id,name\n1,Zoë & Co\n2,\"\"\n");
    let declared = |encoding: &str| format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>\n{plain}");
    for text in [
        plain.clone(),
        format!("\u{feff}{}", declared("utf-8")),
        plain.replace("><", ">\r\n  <"),
        plain.replace("Zoë &amp; Co", "Zo&#xEB;<!-- c --><![CDATA[ & ]]>Co"),
        plain.replace("<name/>", "<name></name>"),
        format!("<!DOCTYPE all><?style x?><a><made>today</made><all xmlns='urn:x'>{rows}</all></a>"),
        "<x:all xmlns:x='urn:x'><x:p id='1'><x:name>Zoë &amp; Co</x:name></x:p><x:p id='2'><x:name/></x:p></x:all>"
            .to_owned(),
    ] {
        assert_eq!(as_csv("t.xml", &text, ""), expected, "{text}");
    }
    assert_eq!(as_csv("T.XML", utf16(&declared("UTF-16"), u16::to_le_bytes), ""), expected);
    assert_eq!(as_csv("t.dat", windows_1252(&declared("ISO-8859-1")), ""), expected);
}

#[test]
fn nested_elements_are_flattened_and_those_that_repeat_stay_together() {
    let text = "<r xmlns:i='http://www.w3.org/2001/XMLSchema-instance'>
        <o n='1'><to><city>Bonn</city></to><sum cur='EUR'>1.50</sum><tag>a</tag><tag>b</tag><l><k>x</k></l><l><k>y</k></l></o>
        <o n='2'><to><city i:nil='true'/></to><l><k>z</k></l></o></r>";
    assert_eq!(
        as_csv("t.xml", text, ""),
        "n,to.city,sum,sum.cur,tag,l\n1,Bonn,1.50,EUR,\"[\"\"a\"\",\"\"b\"\"]\",<l><k>x</k></l><l><k>y</k></l>\n2,,,,,<l><k>z</k></l>\n"
    );
    let lines = as_csv("t.xml", text, "--from row=o/l");
    assert_eq!(lines, "o.n,o.to.city,o.sum,o.sum.cur,k\n1,Bonn,1.50,EUR,x\n1,Bonn,1.50,EUR,y\n2,,,,z\n");
    Folder::with("t.xml", text).run("copy t.xml - --from row=oo").exits(1).says(&["no element oo"]);
}

#[test]
fn no_entity_reads_a_file_or_grows() {
    let folder = Folder::with("secret.txt", "hidden");
    let nested: String = (1..30).map(|n| format!("<!ENTITY e{n} '&e{0};&e{0};'>", n - 1)).collect();
    for declared in ["<!ENTITY e29 SYSTEM 'secret.txt'>".to_owned(), format!("<!ENTITY e0 'ha'>{nested}")] {
        folder.write("t.xml", format!("<!DOCTYPE r [{declared}]>\n<r><p><a>&e29;</a></p><p><a>1</a></p></r>"));
        assert_eq!(folder.run("copy t.xml -").exits(1).says(&["line 2", "e29"]).out, "");
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (text, words) in [
        ("<r>\n<p><a>1</b></p></r>".to_owned(), ["line 2", "</b>"]),
        ("<r>\n<p><a>1</a></p>\n<p><a>2".to_owned(), ["line 3", "ends"]),
        ("<r>\n<p><a>R & D</a></p></r>".to_owned(), ["line 2", "&amp;"]),
        ("<a>".repeat(100_000), ["line 1", "limit of 64"]),
    ] {
        Folder::with("t.xml", text).run("copy t.xml a.db").exits(1).says(&words);
    }
}

#[test]
fn a_schema_keeps_types_and_any_name_comes_back() {
    let folder = shop();
    folder.execute("shop.db", r#"ALTER TABLE bills RENAME COLUMN total TO "1 total (€)""#);
    folder.run("copy shop.db o.xml --table customers --table bills --to schema=true --verify").succeeds();
    folder.run("copy o.xml back.db").succeeds();
    assert_eq!(
        folder.query("back.db", "SELECT postcode, photo FROM customers LIMIT 2"),
        ["'00501'|[137, 80, 78, 71]", "'70174'|NULL"]
    );
    assert_eq!(folder.out("copy back.db - --table bills"), folder.out("copy shop.db - --table bills"));
}

#[test]
fn a_stated_row_fills_only_its_own_table_and_a_table_may_have_one_row() {
    let row = |n| format!("<row><field name='k'>{n}</field></row>");
    let dump = format!(
        "<d><table_data name='a'>{}{}</table_data><table_data name='b'>{}</table_data></d>",
        row(1),
        row(2),
        row(3)
    );
    let folder = Folder::with("t.xml", dump);
    for options in ["", "--from row=row"] {
        folder.run(&format!("copy t.xml t.db --mode replace --yes {options}")).succeeds();
        assert_eq!(
            folder.query("t.db", "SELECT (SELECT sum(k) FROM a), k, (SELECT count(*) FROM a) FROM b"),
            ["3|3|2"]
        );
    }
    folder.run("copy t.xml u.db --from row=b/row").exits(1).says(&["only the table b"]);
}

#[test]
fn one_record_reads_as_several_do_and_rows_need_no_root() {
    let order = "<order id='1'><line sku='a'/><line sku='b'/></order>";
    let one = as_csv("t.xml", format!("<orders>{order}</orders>"), "");
    assert!(one.starts_with("id,line\n1,") && as_csv("t.xml", order.repeat(2), "").starts_with(&one), "{one}");
    assert_eq!(as_csv("t.xml", "<row id='1'/>", ""), "id\n1\n");
    let folder = Folder::with("t.xml", "<r><o><i v='1'/><id>1</id></o><o><i v='2'/><id>2</id></o></r>");
    folder.run("copy t.xml - --from row=i").succeeds().says(&["not read, such as r/o/id"]);
}
