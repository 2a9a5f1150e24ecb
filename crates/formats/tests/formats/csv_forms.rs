//! CSV as people save it gives the same rows as a clean file, or a refusal that names the cause.

use std::io::Write;

use siltstone_formats::TextFormat::Csv;

use crate::support::{assert_says, load};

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
    let (top, bottom) = CLEAN.split_at(20);
    let forms: Vec<(&str, Vec<u8>)> = vec![
        ("byte-order mark", format!("\u{feff}{CLEAN}").into()),
        ("CRLF", CLEAN.replace('\n', "\r\n").into()),
        ("CR", CLEAN.replace('\n', "\r").into()),
        ("no last line break", CLEAN.trim_end().into()),
        ("UTF-16LE", utf16(&format!("\u{feff}{CLEAN}"), u16::to_le_bytes)),
        ("UTF-16BE", utf16(&format!("\u{feff}{CLEAN}"), u16::to_be_bytes)),
        ("UTF-16 without a mark", utf16(CLEAN, u16::to_le_bytes)),
        ("Windows-1252", encoding_rs::WINDOWS_1252.encode(CLEAN).0.into()),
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
        ("empty columns on the right", CLEAN.replace('\n', ",,\n").into()),
        (
            "all quoted",
            CLEAN.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect::<String>().into(),
        ),
        ("day first", CLEAN.replace("2025-03-04", "04.03.2025").replace("2025-03-14", "14.03.2025").into()),
        ("month first", CLEAN.replace("2025-03-04", "3/4/2025").replace("2025-03-14", "3/14/2025").into()),
        ("gzip", gzip(CLEAN)),
        ("gzip in two members", [gzip(top), gzip(bottom)].concat()),
        ("zstd", zstd::encode_all(CLEAN.as_bytes(), 1).unwrap()),
    ];
    let clean = load(Csv).of(CLEAN);
    for (form, bytes) in forms {
        let read = load(Csv).attempt(bytes).unwrap_or_else(|error| panic!("{form}: {error}"));
        assert_eq!((read.types(), read.rows()), (clean.types(), clean.rows()), "{form}");
    }
}

#[test]
fn what_is_skipped_is_said() {
    let read = load(Csv).of(format!("Sales in March\n{CLEAN},,,\n"));
    assert_says(&read.warnings.join("\n"), &["Sales in March", "line 6: rows without any value are skipped"]);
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
    assert_says(&load(Csv).refusal("a,b;c\nd,e;f\n"), &["separated by", "option sep"]);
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
fn another_script_needs_its_encoding_named() {
    let file = encoding_rs::WINDOWS_1251.encode("id,city\n1,Москва\n2,Владивосток\n").0;
    assert_says(&load(Csv).refusal(&file), &["not UTF-8", "encoding=windows-1251"]);
    assert_eq!(load(Csv).option("encoding", "windows-1251").of(&file).rows()[0], r#"{"id":1,"city":"Москва"}"#);
}

#[test]
fn damage_is_not_taken_for_another_encoding_or_for_the_end() {
    assert_says(&load(Csv).refusal([CLEAN.as_bytes(), b"4,\xff,1,\n"].concat()), &["line 5", "not UTF-8"]);
    let whole = gzip(CLEAN);
    assert_says(&load(Csv).refusal(&whole[..whole.len() - 10]), &["cut short"]);
    assert_says(&load(Csv).refusal(b"PK\x03\x04rest"), &["Excel workbook"]);
}

#[test]
fn a_record_over_the_limit_is_refused() {
    let file = format!("id,note\n1,{}\n", "x".repeat(2000));
    assert_says(&load(Csv).option("maxRecordBytes", "1000").refusal(file), &["line 2", "maxRecordBytes"]);
}
