//! CSV as people save it gives the same rows as a clean file, or a refusal that names the cause.

use std::io::Write;

use siltstone_formats::TextFormat::Csv;

use crate::support::{assert_says, load, spark};

const CLEAN: &str = "id,name,price,day\n1,Zoë,12.5,2025-03-04\n2,Müller,0.75,2025-03-14\n3,,1200.25,\n";

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_clean_file() {
    let read = load(Csv).of(CLEAN);
    assert_eq!(read.types(), "id:bigint,name:string,price:double,day:date");
    assert_eq!(read.rows()[0], r#"{"id":1,"name":"Zoë","price":12.5,"day":"2025-03-04"}"#);
    assert_eq!(read.rows()[2], r#"{"id":3,"name":null,"price":1200.25,"day":null}"#);
    assert!(read.warnings.is_empty());
}

#[test]
fn every_form_gives_the_clean_files_rows() {
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let forms: Vec<(&str, Vec<u8>)> = vec![
        ("byte-order mark", format!("\u{feff}{CLEAN}").into()),
        ("CRLF", CLEAN.replace('\n', "\r\n").into()),
        ("CR", CLEAN.replace('\n', "\r").into()),
        ("no last line break", CLEAN.trim_end().into()),
        ("UTF-16LE", utf16(&format!("\u{feff}{CLEAN}"), u16::to_le_bytes)),
        ("UTF-16BE", utf16(&format!("\u{feff}{CLEAN}"), u16::to_be_bytes)),
        ("semicolons", CLEAN.replace(',', ";").into()),
        ("tabs", CLEAN.replace(',', "\t").into()),
        ("pipes", CLEAN.replace(',', "|").into()),
        ("decimal commas", european.clone().into()),
        ("grouped digits", european.replace("1200", "1.200").into()),
        ("quoted grouped digits", CLEAN.replace("1200.25", "\"1,200.25\"").into()),
        ("Excel's hint", format!("sep=;\n{european}").into()),
        ("blank lines", CLEAN.replace('\n', "\n\n").into()),
        ("blank rows", CLEAN.replace('\n', "\n,,,\n").into()),
        ("title", format!("Sales in March\n\n{CLEAN}").into()),
        ("title as a spreadsheet saves it", format!("Sales in March,,,\n,,,\n{CLEAN}").into()),
        ("title with a comma", format!("Sales, March\nExported by the till\n{european}").into()),
        ("spaces around names", CLEAN.replace("id,name,", " id , name ,").into()),
        ("spaces after separators", CLEAN.replace(',', ", ").into()),
        ("no space before a quote", CLEAN.replace(',', ", ").replace(" Zoë", "\"Zoë\"").into()),
        ("empty columns on the right", CLEAN.replace('\n', ",,\n").into()),
        (
            "all quoted",
            CLEAN.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect::<String>().into(),
        ),
        ("day first", CLEAN.replace("2025-03-04", "04.03.2025").replace("2025-03-14", "14.03.2025").into()),
        ("month first", CLEAN.replace("2025-03-04", "3/4/2025").replace("2025-03-14", "3/14/2025").into()),
    ];
    let clean = load(Csv).of(CLEAN);
    for (form, bytes) in forms {
        let read = load(Csv).attempt(bytes).unwrap_or_else(|error| panic!("{form}: {error}"));
        assert_eq!((read.types(), read.rows()), (clean.types(), clean.rows()), "{form}");
    }
}

#[test]
fn the_extension_or_an_option_names_the_compression() {
    let ((top, bottom), clean) = (CLEAN.split_at(20), load(Csv).of(CLEAN).rows());
    assert_eq!(load(Csv).named("a.csv.GZ").of([gzip(top), gzip(bottom)].concat()).rows(), clean);
    assert_eq!(load(Csv).named("a.zst").of(zstd::encode_all(CLEAN.as_bytes(), 1).unwrap()).rows(), clean);
    assert_says(&load(Csv).refusal(gzip(CLEAN)), &["compression=gzip"]);
    assert_eq!(load(Csv).option("compression", "gzip").of(gzip(CLEAN)).rows(), clean);
}

#[test]
fn blank_rows_are_counted_or_kept() {
    for (file, nulls) in
        [("v\n1\n\n3\n\n", r#"{"v":null}"#), ("v,w\r\n1,a\r\n\r\n3,b\r\n,\r\n", r#"{"v":null,"w":null}"#)]
    {
        let read = load(Csv).of(file);
        assert_eq!(read.rows().len(), 2);
        assert_says(&read.warnings[0], &["2 blank row(s)", "skipBlankRows=false"]);
        let rows = load(Csv).option("skipBlankRows", "false").of(file).rows();
        assert_eq!((rows.len(), rows[1].as_str(), rows[3].as_str()), (4, nulls, nulls));
    }
}

#[test]
fn a_column_without_a_header_may_start_with_null() {
    let read = load(Csv).option("header", "false").option("skipBlankRows", "false").of("\n1\n");
    assert_eq!(read.rows(), [r#"{"_c0":null}"#, r#"{"_c0":1}"#]);
}

#[test]
fn a_line_break_at_the_end_of_a_block_is_no_blank_row() {
    for padding in 0..4 {
        let read = load(Csv).of(format!("v\r\n{}\r\nb\r\n", "a".repeat(256 * 1024 - 6 + padding)));
        assert_eq!((read.rows().len(), read.warnings.len()), (2, 0));
    }
}

#[test]
fn quotes_among_tabs_swallow_no_rows() {
    let file = "k\ttitle\n1\t\"Blue train\n2\tplain\n3\tsize 5\"\n";
    assert_says(&load(Csv).setting_aside().refusal(file), &["line 2", "quote= ", "quote=\""]);
    assert_says(&load(Csv).refusal(file.replace('\t', "|")), &["line 2", "quote= "]);
    assert_eq!(load(Csv).option("quote", "").of(file).rows().len(), 3);
    assert_eq!(load(Csv).option("quote", "\"").of(file).rows().len(), 1);
    let spanning = load(Csv).of("k\ttitle\n1\t\"two\nlines\"\n");
    assert_eq!(spanning.rows(), [r#"{"k":1,"title":"two\nlines"}"#]);
}

#[test]
fn quotes_among_tabs_are_text_where_they_cannot_be_quoting() {
    let file = "k\ttitle\n1\tfirst\n2\t\"Blue\" train\n3\t\"open\n";
    let rows = [r#"{"k":1,"title":"first"}"#, r#"{"k":2,"title":"\"Blue\" train"}"#, r#"{"k":3,"title":"\"open"}"#];
    assert_eq!(load(Csv).of(file).rows(), rows);
    assert_says(&load(Csv).refusal(file.replace("first", "\"first\"")), &["line 3", "quote= "]);
}

#[test]
fn an_ambiguous_date_is_refused_until_an_option_settles_it() {
    let file = "id,day\n1,03/04/2025\n";
    assert_says(&load(Csv).refusal(file), &["input, line 2", "column day", "03/04/2025", "dateFormat=dd/MM/yyyy"]);
    assert_eq!(load(Csv).option("dateFormat", "dd/MM/yyyy").of(file).rows(), [r#"{"id":1,"day":"2025-04-03"}"#]);
    assert_eq!(load(Csv).option("dateFormat", "MM/dd/yyyy").of(file).rows(), [r#"{"id":1,"day":"2025-03-04"}"#]);
}

#[test]
fn an_ambiguous_number_is_refused_until_an_option_settles_it() {
    let file = "item;amount\nrye;1,234\n";
    assert_says(&load(Csv).refusal(file), &["line 2", "column amount", "1,234", "decimalSeparator"]);
    assert_eq!(load(Csv).option("decimalSeparator", ",").of(file).rows(), [r#"{"item":"rye","amount":1.234}"#]);
    assert_eq!(load(Csv).option("decimalSeparator", ".").of(file).rows(), [r#"{"item":"rye","amount":1234}"#]);
    assert_says(&load(Csv).refusal("item;amount\nrye;1.234\n"), &["decimalSeparator"]);
    assert_eq!(load(Csv).of("item,amount\nrye,1.234\n").rows(), [r#"{"item":"rye","amount":1.234}"#]);
}

#[test]
fn an_ambiguous_separator_or_header_is_refused() {
    assert_says(&load(Csv).refusal("a,b;c\nd,e;f\n"), &["separated by", "sep=;", "sep=,"]);
    assert_says(&load(Csv).refusal("1,rye\n2,oat\n"), &["looks like data", "header=false"]);
    assert_eq!(load(Csv).option("header", "false").of("1,rye\n2,oat\n").types(), "_c0:bigint,_c1:string");
    assert_says(&load(Csv).refusal("id,ID\n1,2\n"), &["two columns are called"]);
}

#[test]
fn inference_keeps_codes_and_long_ids_exact() {
    let file = "zip,phone,id,huge,ratio,address\n\
                01234,+4930123,9007199254740993,123456789012345678901234567890,0.12345678901234567891,192.168.100.200\n\
                54321,+4930124,1,2,0.5,10.100.100.100\n";
    let read = load(Csv).of(file);
    assert_eq!(
        read.types(),
        "zip:string,phone:string,id:bigint,huge:decimal(38,0),ratio:decimal(38,20),address:string"
    );
    assert_says(
        &read.rows()[0],
        &["\"01234\"", "9007199254740993", "123456789012345678901234567890", "0.12345678901234567891"],
    );
}

#[test]
fn the_last_row_counts_for_inference() {
    let file = format!("id,n\n{}A-17,12.5\n", "1,12\n".repeat(70_000));
    let read = load(Csv).of(file);
    assert_eq!(read.types(), "id:string,n:double");
    assert_says(&read.warnings.join("\n"), &["column id becomes text", "A-17", "line 70002"]);
}

#[test]
fn a_bad_record_is_named_by_its_line() {
    let top = "id,note\n1,\"two\nlines\"\n";
    assert_says(&load(Csv).refusal(format!("{top}2\n3,c\n")), &["line 4", "1 of 2 fields"]);
    assert_says(&load(Csv).refusal(format!("{top}2,b,extra\n3,c\n")), &["line 4", "extra", "beyond the last column"]);
    assert_says(&load(Csv).refusal(format!("{top}2,\"open\n3,c\n")), &["line 4", "never closed"]);
    assert_says(&load(Csv).refusal(format!("{top}2,\"a\"b\n3,c\n")), &["line 4", "follows a closing quote"]);
}

#[test]
fn a_stray_quote_costs_one_record() {
    let read = load(Csv).setting_aside().of("id,note\n1,\"open\n2,b\n3,c\n");
    assert_eq!(read.rows(), [r#"{"id":2,"note":"b"}"#, r#"{"id":3,"note":"c"}"#]);
    assert_eq!(read.rejected.iter().map(|bad| (bad.line, bad.text.as_str())).collect::<Vec<_>>(), [(2, "1,\"open")]);
}

#[test]
fn any_other_encoding_must_be_named() {
    let cases = [
        ("windows-1250", "Wałęsa"),
        ("cp1251", "Москва"),
        ("latin-1", "Zoë"),
        ("macintosh", "Köln"),
        ("shift_jis", "東京"),
    ];
    for (name, word) in cases {
        let encoding = encoding_rs::Encoding::for_label(name.replace("latin-", "latin").as_bytes()).unwrap();
        let file = encoding.encode(&format!("id,word\n1,a\n2,{word}\n")).0.into_owned();
        for read in [load(Csv).setting_aside(), spark(Csv)] {
            assert_says(&read.refusal(&file), &["line 3", "not UTF-8", "encoding=windows-1250"]);
        }
        assert_eq!(load(Csv).option("encoding", name).of(&file).rows()[1], format!(r#"{{"id":2,"word":"{word}"}}"#));
    }
    assert_says(&load(Csv).refusal(utf16("название\nрожь\n", u16::to_le_bytes)), &["encoding=UTF-16LE"]);
    let unmarked = utf16("id\n1\n", u16::to_le_bytes);
    assert_says(&load(Csv).refusal(&unmarked), &["line 1", "encoding=UTF-16LE"]);
    assert_eq!(load(Csv).option("encoding", "UTF-16LE").of(&unmarked).rows(), [r#"{"id":1}"#]);
}

#[test]
fn damage_is_not_taken_for_text_or_for_the_end() {
    assert_says(&load(Csv).refusal(&CLEAN.as_bytes()[..CLEAN.find('ë').unwrap() + 1]), &["line 2", "not UTF-8"]);
    let whole = gzip(CLEAN);
    assert_says(&load(Csv).named("a.gz").refusal(&whole[..whole.len() - 10]), &["cut short"]);
    assert_says(&load(Csv).option("encoding", "cp1252").refusal(b"PK\x03\x04\x14\0\x06\0"), &["workbook"]);
}

#[test]
fn a_record_over_the_limit_is_refused() {
    let file = format!("id,note\n1,{}\n", "x".repeat(2000));
    assert_says(&load(Csv).option("maxRecordBytes", "1000").refusal(file), &["line 2", "maxRecordBytes"]);
}

#[test]
fn each_line_of_a_long_run_of_unclosed_quotes_is_set_aside() {
    for open in ["2,\"open\n", "\"a\"b,\"open\n"] {
        let file = format!("id,name\n{}{}3,c\n", "1,a\n".repeat(50), open.repeat(20_000));
        let read = load(Csv).option("sep", ",").setting_aside().of(file);
        assert_eq!((read.rows().len(), read.rejected.len()), (51, 20_000), "{open}");
    }
}

#[test]
fn an_encoding_goes_by_its_common_names() {
    let cases: [(&str, &[u8], &str); 5] = [
        ("cp1250", b"v\n\xb3\n", "ł"),
        ("MacRoman", b"v\n\x9a\n", "ö"),
        ("latin-1", b"v\n\xf6\n", "ö"),
        ("iso_8859_2", b"v\n\xb3\n", "ł"),
        ("utf_16_le", b"v\0\n\0\xf6\0\n\0", "ö"),
    ];
    for (name, file, text) in cases {
        assert_eq!(load(Csv).option("encoding", name).of(file).rows(), [format!(r#"{{"v":"{text}"}}"#)], "{name}");
    }
}
