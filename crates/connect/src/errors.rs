//! Our errors as the client's exceptions, and the refusals of requests.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};

use siltstone_rules::{Class, Error, ErrorKind, Result};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::proto::{FetchErrorDetailsResponse, fetch_error_details_response as details};

/// A status travels in HTTP trailers, twice and escaped, and clients take 8 KB of those.
const LONGEST_MESSAGE: usize = 1200;

pub(crate) const STREAM_EXCEPTION: &str = "org.apache.spark.sql.streaming.StreamingQueryException";

pub(crate) fn unsupported(what: impl Display) -> Error {
    Error::unsupported(format!("Siltstone does not support {what}")).with_help("docs/spark.md lists what it runs")
}

pub(crate) fn invalid(problem: impl Display) -> Error {
    Error::new(Class::CONNECT_INVALID_PLAN, format!("the request is not valid: {problem}"))
}

/// A field that protobuf leaves optional, and the protocol does not.
pub(crate) fn required<T>(field: Option<T>, name: &str) -> Result<T> {
    field.ok_or_else(|| invalid(format!("{name} is missing, or is newer than this server")))
}

/// The message of an extension, such as Delta's.
pub(crate) fn unpacked<M: prost::Name + Default>(packed: &prost_types::Any) -> Result<M> {
    if packed.type_url.rsplit('/').next() != Some(&M::full_name()) {
        return Err(unsupported(format!("the extension {}", packed.type_url)));
    }
    siltstone_connect_proto::decode(packed.value.clone().into()).map_err(invalid)
}

pub(crate) fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the status has only the start of the message, and the client must fetch the rest.
pub(crate) fn is_long(error: &Error) -> bool {
    message(error).len() > LONGEST_MESSAGE
}

/// Never UNAVAILABLE, which would have the client repeat the call.
pub(crate) fn status(error: &Error, id: Option<String>) -> Status {
    let (classes, mut text) = (java_classes(error.condition()), message(error));
    text.truncate(text.floor_char_boundary(LONGEST_MESSAGE));
    let facts = [
        ("classes", serde_json::json!(classes).to_string()),
        ("errorClass", error.class().to_owned()),
        ("sqlState", error.condition().sql_state().to_owned()),
        ("messageParameters", "{}".to_owned()),
    ];
    let facts: HashMap<_, _> =
        facts.into_iter().chain(id.map(|id| ("errorId", id))).map(|(key, value)| (key.to_owned(), value)).collect();
    Status::with_error_details(
        Code::Internal,
        text,
        ErrorDetails::with_error_info(classes[0], "org.apache.spark", facts),
    )
}

pub(crate) fn in_full(error: &Error) -> FetchErrorDetailsResponse {
    let condition = details::SparkThrowable {
        error_class: Some(error.class().to_owned()),
        sql_state: Some(error.condition().sql_state().to_owned()),
        ..Default::default()
    };
    let root = details::Error {
        error_type_hierarchy: java_classes(error.condition()).iter().map(|class| (*class).to_owned()).collect(),
        message: message(error),
        spark_throwable: Some(condition),
        ..Default::default()
    };
    FetchErrorDetailsResponse { root_error_idx: Some(0), errors: vec![root], ..Default::default() }
}

fn message(error: &Error) -> String {
    if error.condition() == Class::PYTHON_EXCEPTION { error.message().to_owned() } else { error.to_string() }
}

/// The exception that Spark throws, and then its parents. The client raises the first that it knows.
fn java_classes(class: Class) -> &'static [&'static str] {
    const ANALYSIS: &str = "org.apache.spark.sql.AnalysisException";
    const SPARK: &str = "org.apache.spark.SparkException";
    const CONCURRENT: &str = "io.delta.exceptions.DeltaConcurrentModificationException";
    let is_among = |family: &[Class]| family.iter().any(|member| class.is_within(*member));
    match class {
        Class::PYTHON_EXCEPTION => &["org.apache.spark.api.python.PythonException"],
        Class::STREAM_FAILED => &[STREAM_EXCEPTION],
        Class::DELTA_CONCURRENT_APPEND => &["io.delta.exceptions.ConcurrentAppendException", CONCURRENT],
        Class::DELTA_CONCURRENT_DELETE_DELETE => &["io.delta.exceptions.ConcurrentDeleteDeleteException", CONCURRENT],
        Class::DELTA_CONCURRENT_DELETE_READ => &["io.delta.exceptions.ConcurrentDeleteReadException", CONCURRENT],
        Class::DELTA_CONCURRENT_TRANSACTION => &["io.delta.exceptions.ConcurrentTransactionException", CONCURRENT],
        Class::DELTA_METADATA_CHANGED => &["io.delta.exceptions.MetadataChangedException", CONCURRENT],
        Class::DELTA_PROTOCOL_CHANGED => &["io.delta.exceptions.ProtocolChangedException", CONCURRENT],
        Class::CAST_INVALID_INPUT => &["java.lang.NumberFormatException"],
        Class::CANNOT_PARSE_TIME | Class::CANNOT_PARSE_TIMESTAMP | Class::DATETIME_FIELD_OUT_OF_BOUNDS => {
            &["java.time.DateTimeException"]
        }
        Class::INVALID_ARRAY_INDEX | Class::INVALID_ARRAY_INDEX_IN_ELEMENT_AT => {
            &["java.lang.ArrayIndexOutOfBoundsException"]
        }
        Class::SQL_CONF_NOT_FOUND => &["org.apache.spark.SparkNoSuchElementException"],
        Class::CONNECT_INVALID_PLAN => &["org.apache.spark.sql.connect.common.InvalidPlanInput", SPARK],
        Class::DELTA_NEW_CHECK_CONSTRAINT_VIOLATION
        | Class::DELTA_NEW_NOT_NULL_VIOLATION
        | Class::DELTA_REPLACE_WHERE_MISMATCH => &[ANALYSIS],
        _ if is_among(ILLEGAL_ARGUMENTS) => &["java.lang.IllegalArgumentException"],
        _ if is_among(ARITHMETIC) => &["java.lang.ArithmeticException"],
        _ if is_among(UNSUPPORTED_OPERATIONS) => &["java.lang.UnsupportedOperationException"],
        _ if class.name().starts_with("INVALID_HANDLE") || class.name().starts_with("FAILED_READ_FILE") => &[SPARK],
        _ => match class.kind() {
            ErrorKind::Syntax => &["org.apache.spark.sql.catalyst.parser.ParseException", ANALYSIS],
            ErrorKind::Refused => &[ANALYSIS],
            ErrorKind::Unsupported => &["java.lang.UnsupportedOperationException"],
            ErrorKind::InvalidData => &["org.apache.spark.SparkRuntimeException"],
            ErrorKind::Conflict => &[CONCURRENT, SPARK],
            _ => &[SPARK],
        },
    }
}

const ARITHMETIC: &[Class] = &[
    Class::ARITHMETIC_OVERFLOW,
    Class::BINARY_ARITHMETIC_OVERFLOW,
    Class::CAST_OVERFLOW,
    Class::CAST_OVERFLOW_IN_TABLE_INSERT,
    Class::DATETIME_OVERFLOW,
    Class::DELTA_CAST_OVERFLOW_IN_TABLE_WRITE,
    Class::DIVIDE_BY_ZERO,
    Class::INTERVAL_ARITHMETIC_OVERFLOW,
    Class::INTERVAL_DIVIDED_BY_ZERO,
    Class::NUMERIC_VALUE_OUT_OF_RANGE__WITH_SUGGESTION,
    Class::REMAINDER_BY_ZERO,
];

const ILLEGAL_ARGUMENTS: &[Class] = &[
    Class::CODEC_NOT_AVAILABLE,
    Class::DELTA_CDC_START_VERSION_AFTER_LATEST,
    Class::DELTA_DYNAMIC_PARTITION_OVERWRITE_DISABLED,
    Class::DELTA_DYNAMIC_PARTITION_OVERWRITE_INCOMPATIBLE_REPLACE_ON_OR_USING,
    Class::DELTA_ILLEGAL_OPTION,
    Class::DELTA_ILLEGAL_USAGE,
    Class::DELTA_INCOMPATIBLE_DATAFRAME_OPTIONS,
    Class::DELTA_INVALID_CALENDAR_INTERVAL_EMPTY,
    Class::DELTA_INVALID_CDC_RANGE,
    Class::DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS,
    Class::DELTA_INVALID_INTERVAL,
    Class::DELTA_INVALID_ISOLATION_LEVEL,
    Class::DELTA_MODE_NOT_SUPPORTED,
    Class::DELTA_ONEOF_IN_TIMETRAVEL,
    Class::DELTA_OVERWRITE_BY_FILTER_INCOMPATIBLE_REPLACE_ON_OR_USING,
    Class::DELTA_OVERWRITE_SCHEMA_WITH_DYNAMIC_PARTITION_OVERWRITE,
    Class::DELTA_REPLACE_WHERE_WITH_DYNAMIC_PARTITION_OVERWRITE,
    Class::DELTA_TIME_TRAVEL_INVALID_BEGIN_VALUE,
    Class::DELTA_UNSUPPORTED_DEEP_CLONE,
    Class::DELTA_VACUUM_RETENTION_PERIOD_NEGATIVE,
    Class::DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT,
    Class::DELTA_ZORDERING_COLUMN_DOES_NOT_EXIST,
    Class::DELTA_ZORDERING_ON_PARTITION_COLUMN,
    Class::ILLEGAL_DAY_OF_WEEK,
    Class::INVALID_CONF_VALUE,
    Class::INVALID_URL,
];

const UNSUPPORTED_OPERATIONS: &[Class] = &[
    Class::DELTA_ADDING_DELETION_VECTORS_DISALLOWED,
    Class::DELTA_BLOCK_COLUMN_MAPPING_AND_CDC_OPERATION,
    Class::DELTA_CANNOT_MODIFY_APPEND_ONLY,
    Class::DELTA_CANNOT_MODIFY_TABLE_PROPERTY,
    Class::DELTA_CLUSTERING_WITH_PARTITION_PREDICATE,
    Class::DELTA_CONVERSION_UNSUPPORTED_COLUMN_MAPPING,
    Class::DELTA_IDENTITY_COLUMNS_UNSUPPORTED_DATA_TYPE,
    Class::DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE,
    Class::DELTA_OPTIMIZE_FULL_NOT_SUPPORTED,
    Class::DELTA_UNSUPPORTED_COLUMN_MAPPING_MODE_CHANGE,
    Class::DELTA_UNSUPPORTED_GENERATE_WITH_DELETION_VECTORS,
    Class::DELTA_UNSUPPORTED_MANIFEST_GENERATION_WITH_COLUMN_MAPPING,
];
