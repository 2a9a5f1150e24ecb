//! Times this crate against the `parquet` crate on one thread, and prints a Markdown table:
//! `cargo run --release --example against_parquet`.
//!
//! Each column is a file of its own in memory, in Snappy, with the same limits for pages and dictionaries. Both decode
//! the file that `parquet` wrote. Every result is compared with the column.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use arrow::array::{Array, ArrayRef, Float64Array, Int32Array, Int64Array, RecordBatch, StringArray, UInt64Array};
use arrow::compute::{concat, take};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder, RowSelection,
};
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::Compression;
use parquet::file::metadata::PageIndexPolicy;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use siltstone_pages::{ChunkDecoder, ChunkEncoder, ChunkStyle, Fetched, Rows};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const ROWS: usize = 1_000_000;
const BATCH_ROWS: usize = 8192;
const PAGE_ROWS: usize = 24_576;
const DICTIONARY_BYTES: usize = 256 << 10;
const REPEATS: usize = 7;

/// A column, and whether Siltstone's writer would give it a dictionary.
struct Column {
    title: &'static str,
    values: ArrayRef,
    dictionary_bytes: Option<usize>,
}

fn noise(row: usize) -> u64 {
    let mixed = (row as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    mixed ^ (mixed >> 31)
}

/// Like those of `benches/fixtures.py`.
fn columns() -> Vec<Column> {
    let plain = |title: &'static str, values: ArrayRef| Column { title, values, dictionary_bytes: None };
    let keyed =
        |title: &'static str, values: ArrayRef| Column { title, values, dictionary_bytes: Some(DICTIONARY_BYTES) };
    let random = || (0..ROWS).map(noise);
    let times = (0..ROWS as i64).map(|row| 1_700_000_000_000_000 + row * 1_000_003);
    vec![
        plain("BIGINT, counting up", Arc::new(Int64Array::from_iter_values(0..ROWS as i64))),
        plain("BIGINT, times a second apart", Arc::new(Int64Array::from_iter_values(times))),
        keyed("INT, 200 values", Arc::new(Int32Array::from_iter_values(random().map(|it| (it % 200) as i32)))),
        plain("INT, 100,000 values", Arc::new(Int32Array::from_iter_values(random().map(|it| (it % 100_000) as i32)))),
        plain("DOUBLE, random", Arc::new(Float64Array::from_iter_values(random().map(|it| it as f64 / 1e16)))),
        keyed(
            "STRING, 20 values",
            Arc::new(StringArray::from_iter_values(random().map(|it| format!("kind-{}", it % 20)))),
        ),
        plain(
            "STRING, all different",
            Arc::new(StringArray::from_iter_values(random().map(|it| format!("customer-{}", it >> 24)))),
        ),
    ]
}

fn batches(column: &Column) -> Result<Vec<RecordBatch>> {
    let all = RecordBatch::try_from_iter_with_nullable([("c", column.values.clone(), true)])?;
    Ok((0..ROWS).step_by(BATCH_ROWS).map(|start| all.slice(start, BATCH_ROWS.min(ROWS - start))).collect())
}

fn properties(column: &Column) -> WriterProperties {
    let is_float = column.values.data_type().is_floating();
    WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_data_page_row_count_limit(PAGE_ROWS)
        .set_dictionary_enabled(column.dictionary_bytes.is_some())
        .set_dictionary_page_size_limit(DICTIONARY_BYTES)
        .set_statistics_enabled(if is_float { EnabledStatistics::None } else { EnabledStatistics::Page })
        .build()
}

fn encode_by_parquet(column: &Column, batches: &[RecordBatch]) -> Result<Bytes> {
    let mut writer = ArrowWriter::try_new(Vec::<u8>::new(), batches[0].schema(), Some(properties(column)))?;
    for batch in batches {
        writer.write(batch)?;
    }
    Ok(Bytes::from(writer.into_inner()?))
}

fn encode_by_pages(column: &Column, batches: &[RecordBatch]) -> Result<Bytes> {
    let schema = ArrowSchemaConverter::new().convert(batches[0].schema_ref())?;
    let style = ChunkStyle { compression: Compression::SNAPPY, dictionary_bytes: column.dictionary_bytes };
    let mut encoder = ChunkEncoder::new(schema.column(0), column.values.data_type(), style).ok_or("no encoder")?;
    for batch in batches {
        encoder.write(batch.column(0))?;
    }
    let mut writer =
        SerializedFileWriter::new(Vec::<u8>::new(), schema.root_schema_ptr(), Arc::new(properties(column)))?;
    let mut group = writer.next_row_group()?;
    encoder.close()?.append_to(&mut group)?;
    group.close()?;
    Ok(Bytes::from(writer.into_inner()?))
}

fn footer(file: &Bytes) -> Result<ArrowReaderMetadata> {
    Ok(ArrowReaderMetadata::load(file, ArrowReaderOptions::new().with_offset_index_policy(PageIndexPolicy::Optional))?)
}

/// All rows, unless some are picked.
fn decode_by_parquet(file: &Bytes, picked: Option<&[usize]>) -> Result<Vec<ArrayRef>> {
    let mut builder =
        ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), footer(file)?).with_batch_size(BATCH_ROWS);
    if let Some(rows) = picked {
        let runs = rows.iter().map(|row| *row..*row + 1);
        builder = builder.with_row_selection(RowSelection::from_consecutive_ranges(runs, ROWS));
    }
    let mut parts = Vec::new();
    for batch in builder.build()? {
        parts.push(batch?.column(0).clone());
    }
    Ok(parts)
}

fn decode_by_pages(file: &Bytes, picked: Option<&[usize]>) -> Result<Vec<ArrayRef>> {
    let footer = footer(file)?;
    let (chunk, kind) = (footer.metadata().row_group(0).column(0), footer.schema().field(0).data_type());
    let mut decoder = ChunkDecoder::new(chunk, kind, ROWS, None, &|_| true)?.ok_or("no decoder")?;
    decoder.supply(&Arc::new([(0_u64, file.clone())].into_iter().collect::<Fetched>()));
    let batches: Vec<Rows> = match picked {
        Some(rows) => rows.chunks(BATCH_ROWS).map(|rows| Rows::Each(rows.to_vec())).collect(),
        None => (0..ROWS).step_by(BATCH_ROWS).map(|start| Rows::Run(start..ROWS.min(start + BATCH_ROWS))).collect(),
    };
    let mut parts = Vec::new();
    for rows in &batches {
        parts.push(decoder.read(rows)?);
    }
    Ok(parts)
}

/// The median in milliseconds, and the result.
fn timed<T>(work: impl Fn() -> Result<T>) -> Result<(f64, T)> {
    let mut times = Vec::new();
    for _ in 0..REPEATS {
        let started = Instant::now();
        drop(std::hint::black_box(work()?));
        times.push(started.elapsed().as_secs_f64() * 1000.0);
    }
    times.sort_by(f64::total_cmp);
    Ok((times[REPEATS / 2], work()?))
}

fn ensure_equal(parts: &[ArrayRef], wanted: &ArrayRef, column: &Column) -> Result<()> {
    let parts: Vec<&dyn Array> = parts.iter().map(|part| &**part).collect();
    if concat(&parts)?.to_data() == wanted.to_data() {
        Ok(())
    } else {
        Err(format!("wrong values for {}", column.title).into())
    }
}

fn cell(theirs: f64, ours: f64) -> String {
    format!("{theirs:.1} / {ours:.1} ms = {:.1}", theirs / ours)
}

fn main() -> Result<()> {
    let few: Vec<usize> = (7..ROWS).step_by(100).collect();
    let indices = UInt64Array::from_iter_values(few.iter().map(|row| *row as u64));
    println!("| A million rows: `parquet` / ours | Encode | Decode all | Decode 1% | Size, ours over theirs |");
    println!("| --- | --- | --- | --- | --- |");
    for column in columns() {
        let batches = batches(&column)?;
        let (theirs, file) = timed(|| encode_by_parquet(&column, &batches))?;
        let (ours, own_file) = timed(|| encode_by_pages(&column, &batches))?;
        ensure_equal(&decode_by_parquet(&own_file, None)?, &column.values, &column)?;
        let mut cells = vec![cell(theirs, ours)];
        let some = take(&*column.values, &indices, None)?;
        for (picked, wanted) in [(None, &column.values), (Some(few.as_slice()), &some)] {
            let (theirs, their_rows) = timed(|| decode_by_parquet(&file, picked))?;
            let (ours, our_rows) = timed(|| decode_by_pages(&file, picked))?;
            ensure_equal(&their_rows, wanted, &column)?;
            ensure_equal(&our_rows, wanted, &column)?;
            cells.push(cell(theirs, ours));
        }
        println!("| {} | {} | {:.2} |", column.title, cells.join(" | "), own_file.len() as f64 / file.len() as f64);
    }
    Ok(())
}
