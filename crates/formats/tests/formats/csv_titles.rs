//! Which line of a CSV file is its header.

use siltstone_formats::TextFormat::Csv;
use siltstone_rules::DataType;

use crate::support::{assert_says, load, schema};

#[test]
fn a_title_is_skipped_and_said() {
    let files = [
        "Staff\n\nname;city\nAl;Rome\n",
        "Staff,\n,\nname,city\nAl,Rome\n",
        "Staff list\nname,city\nAl,Rome\n",
        "Staff list,,\nname,city,role\nAl,Rome,cook\n",
        "Staff\nname;city;age\nAl;Rome;30\n",
        "Staff,,\nname,city,age\nAl,Rome,30\n",
        "Staff, all\nname,city,age\nAl,Rome,30\n",
        "# by the till\n# in March\nname|city\nAl|Rome\n",
    ];
    for file in files {
        let read = load(Csv).attempt(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        assert_says(&read.rows().concat(), &[r#"{"name":"Al","city":"Rome""#]);
        assert_says(&read.warnings[0], &["title line(s)"]);
    }
}

#[test]
fn a_narrow_header_is_no_title() {
    let cases = [
        ("name,\nAl,x\n", "name:string,_c1:string", 1),
        ("name,\nAl,5\nBo,6\n", "name:string,_c1:bigint", 2),
        (",name,city\nr1,Al,Rome\nr2,Bo,Bern\n", "_c0:string,name:string,city:string", 2),
        ("name,city,\nAl,Rome,x\nBo,Bern,y\n", "name:string,city:string,_c2:string", 2),
        ("code\nv0\na;b\n", "code:string", 2),
        ("code\na|b\nv0\nv1\n", "code:string", 3),
        ("code\n1;2\n3;4\n", "code:string", 2),
    ];
    for (file, types, count) in cases {
        let read = load(Csv).attempt(file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        assert_eq!((read.types().as_str(), read.rows().len()), (types, count), "{file:?}");
    }
}

#[test]
fn a_line_that_could_be_either_is_refused() {
    for file in ["name,\nAl,x\nBo,y\n", "tags\na;b\nc;d\n", "full name\nSmith, Al\nDoe, Bo\n"] {
        assert_says(&load(Csv).refusal(file), &["line 1", "skipRows=0", "skipRows=1"]);
        assert_eq!(load(Csv).option("skipRows", "0").of(file).rows().len(), 2, "{file:?}");
        assert_eq!(load(Csv).option("skipRows", "1").of(file).rows().len(), 1, "{file:?}");
    }
    assert_says(&load(Csv).refusal("note\nx\na; b\nc; 12\n"), &["skipRows=0"]);
    assert_says(&load(Csv).refusal("a,b\n1,2\n\nx,y,z\n4,5,6\n7,8,9\n"), &["skipRows=3"]);
}

#[test]
fn one_column_can_have_a_title_or_start_with_null() {
    assert_eq!(load(Csv).of("All ids\n\nid\n1\n2\n").types(), "id:bigint");
    assert_eq!(load(Csv).of("full name\n\nAl\nBo\n").types(), "full name:string");
    assert_says(&load(Csv).refusal("id\n\nnone\n1\n2\n"), &["skipRows=0", "skipRows=2"]);
}

#[test]
fn a_tsv_file_can_have_one_column() {
    let read = load(Csv).named("a.tsv");
    assert_eq!(read.of("full name\nSmith,Al\nDoe,Bo\n").rows().len(), 2);
    assert_says(&read.refusal("title\n\"Blue train\nplain\nsize 5\"\n"), &["line 2", "quote= "]);
}

#[test]
fn the_tables_names_settle_it() {
    let into = |name| load(Csv).table(schema([(name, DataType::String)]));
    assert_eq!(into("tags").of("tags\na;b\nc;d\n").rows(), [r#"{"tags":"a;b"}"#, r#"{"tags":"c;d"}"#]);
    assert_eq!(into("a").of("tags\na;b\nc;d\n").rows(), [r#"{"a":"c","b":"d"}"#]);
}

#[test]
fn a_first_row_with_a_year_is_not_taken_for_names() {
    for file in ["2023,rye\n2024,oat\n", "rye,1999\noat,250\n", "1990,2001\n1991,2005\n"] {
        assert_says(&load(Csv).refusal(file), &["looks like data", "header=false"]);
    }
    assert_eq!(load(Csv).of("item,2023,2024\nrye,5,7\n").types(), "item:string,2023:bigint,2024:bigint");
    let typed = load(Csv).table(schema([("name", DataType::String), ("city", DataType::String)]));
    assert_says(&typed.refusal("Al,Rome\nBo,Bern\n"), &["header=false"]);
    let headless = load(Csv).table(schema([("id", DataType::Integer)])).option("header", "false");
    assert_says(&headless.refusal("id\n1\n"), &["line 1", "header=true"]);
}
