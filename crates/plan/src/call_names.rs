//! How Spark shows a call in the name of a result: under its function's own name, and with its default arguments.

use crate::{Call, Expression, FrameBound, Window, WindowFrame};

const IN_CAPITALS: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh cot csc degrees e exp expm1 floor hypot \
    log log10 log1p log2 pi power radians sec signum sin sinh spark_partition_id sqrt tan tanh rank dense_rank \
    percent_rank rlike regexp regexp_like";
const CASTS: &str = "bigint binary boolean date decimal double float int smallint string time timestamp tinyint";
/// How Spark shows each parameter of a lambda.
const PARAMETER: &str = "namedlambdavariable()";
const TIME_FORMAT: &str = "yyyy-MM-dd HH:mm:ss";

/// The text of a call whose arguments have these texts.
pub(crate) fn shown(call: &Call, mut arguments: Vec<String>) -> String {
    let name = call.name.as_str();
    if let Some(text) = in_own_form(call, &arguments) {
        return text;
    }
    match (name, arguments.as_slice()) {
        ("count", [_]) if call.arguments.iter().all(Expression::is_whole_row) => arguments = vec!["1".to_owned()],
        ("aggregate" | "reduce", [_, _, _]) => arguments.push(format!("lambdafunction({PARAMETER}, {PARAMETER})")),
        ("array_sort", [_]) => arguments.push(usual_comparator()),
        ("assert_true", [condition]) => arguments.push(format!("'{condition}' is not true!")),
        ("convert_timezone", [_, _]) => arguments.insert(0, "current_timezone()".to_owned()),
        ("log", [_]) => arguments.insert(0, "E()".to_owned()),

        _ => {}
    }
    arguments.truncate(most_shown(name));
    let (required, defaults) = defaults(name);
    let given = arguments.len().checked_sub(required).unwrap_or(defaults.len());
    arguments.extend(defaults.iter().skip(given).map(|text| (*text).to_owned()));
    let name = match (name, arguments.len()) {
        ("array_agg", _) => "collect_list".to_owned(),
        ("curdate", _) => "current_date".to_owned(),
        ("current_database", _) => "current_schema".to_owned(),
        ("dateadd", _) => "date_add".to_owned(),
        ("random", _) => "rand".to_owned(),
        ("string_agg", _) if !call.within_group.is_empty() => "listagg".to_owned(),
        ("make_timestamp_ltz" | "try_make_timestamp_ltz", 2 | 3) => "make_timestamp".to_owned(),
        ("ceil" | "floor", 2) => name.to_owned(),

        _ if is_among(IN_CAPITALS, name) => name.to_uppercase(),
        _ => name.to_owned(),
    };
    format!("{name}({}{})", if call.is_distinct { "DISTINCT " } else { "" }, arguments.join(", "))
}

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// The text of a call that is not shown as a name with a list of arguments.
fn in_own_form(call: &Call, arguments: &[String]) -> Option<String> {
    let trimmed = |side, characters, value| format!("TRIM({side} {characters} FROM {value})");
    Some(match (call.name.as_str(), arguments) {
        ("like", [value, pattern]) => format!("{value} LIKE {pattern}"),
        ("like", [value, pattern, escape]) => format!("{value} LIKE {pattern} ESCAPE '{escape}'"),
        ("try_to_time", _) => format!("try_to_time(to_time({}))", arguments.join(", ")),
        ("isnull", [value]) => format!("({value} IS NULL)"),
        ("isnotnull", [value]) => format!("({value} IS NOT NULL)"),
        ("positive", [value]) => format!("(+ {value})"),
        ("not" | "!", [value]) => format!("(NOT {value})"),
        ("~", [value]) => format!("~{value}"),
        ("if", [_, _, _]) => format!("(IF({}))", arguments.join(", ")),
        ("in", [value, list @ ..]) => format!("({value} IN ({}))", list.join(", ")),
        ("when", _) => {
            let arm =
                |arm: &[String]| format!(" {} {}", if arm.len() == 2 { "WHEN" } else { "ELSE" }, arm.join(" THEN "));
            format!("CASE{} END", arguments.chunks(2).map(arm).collect::<String>())
        }
        ("trim", [characters, value]) => trimmed("BOTH", characters, value),
        ("ltrim", [characters, value]) => trimmed("LEADING", characters, value),
        ("rtrim", [characters, value]) => trimmed("TRAILING", characters, value),
        (name @ ("extract" | "datepart"), [field, value]) => format!("{name}({field} FROM {value})"),
        ("mode", [value, _]) if call.arguments[1].is_true() => format!("mode() WITHIN GROUP (ORDER BY {value} DESC)"),
        ("raise_error", [message]) => format!("raise_error(USER_RAISED_EXCEPTION, map(errorMessage, {message}))"),
        ("try_make_timestamp_ntz", [date, time]) => {
            format!("try_make_timestamp_ntz(make_timestamp_ntz({date}, {time}))")
        }
        (":", [.., key]) => key.clone(),
        (name, [value]) if is_among(CASTS, name) => value.clone(),
        ("==", [left, right]) => format!("({left} = {right})"),
        ("div", [left, right]) => format!("({left} div {right})"),
        (name, [left, right]) if is_infix(name) => format!("({left} {} {right})", name.to_uppercase()),
        _ => return None,
    })
}

/// Whether the function's name stands between its two arguments.
pub(crate) fn is_infix(name: &str) -> bool {
    is_among("+ - * / % & | ^ << >> >>> = == <=> < <= > >= and or", name)
}

/// The lambda that `array_sort` has when it is given none.
fn usual_comparator() -> String {
    let (is_null, compared) = (format!("({PARAMETER} IS NULL)"), |sign| format!("({PARAMETER} {sign} {PARAMETER})"));
    let arms = [
        (format!("({is_null} AND {is_null})"), 0),
        (is_null.clone(), 1),
        (is_null, -1),
        (compared('<'), -1),
        (compared('>'), 1),
    ];
    let body =
        arms.iter().rfold("0".to_owned(), |otherwise, (test, result)| format!("(IF({test}, {result}, {otherwise}))"));
    format!("lambdafunction({body}, {PARAMETER}, {PARAMETER})")
}

/// Schemas, options, flags and some seeds are left out.
fn most_shown(function: &str) -> usize {
    match function {
        "any_value" | "first" | "first_value" | "last" | "last_value" | "mode" | "approx_count_distinct" => 1,
        "from_csv" | "from_json" | "from_xml" | "to_csv" | "to_json" | "to_xml" => 1,
        "schema_of_csv" | "schema_of_json" | "schema_of_xml" => 1,
        "rank" | "dense_rank" | "percent_rank" | "uuid" => 0,
        "shuffle" => 1,
        "variant_get" | "try_variant_get" | "nth_value" | "ilike" => 2,
        "try_make_timestamp" => 6,
        _ => usize::MAX,
    }
}

/// How many arguments come before those with a default, and the defaults.
fn defaults(function: &str) -> (usize, &'static [&'static str]) {
    match function {
        "aes_encrypt" => (2, &["GCM", "DEFAULT", "", ""]),
        "aes_decrypt" | "try_aes_decrypt" => (2, &["GCM", "DEFAULT", ""]),
        "approx_percentile" | "percentile_approx" => (2, &["10000"]),
        "from_unixtime" | "to_unix_timestamp" => (1, &[TIME_FORMAT]),
        "unix_timestamp" => (0, &["current_timestamp()", TIME_FORMAT]),
        "lag" | "lead" => (1, &["1", "NULL"]),
        "listagg" | "string_agg" => (1, &["NULL"]),
        "locate" | "position" | "percentile" | "regexp_extract" | "regexp_extract_all" => (2, &["1"]),
        "lpad" | "rpad" => (2, &[" "]),
        "current_time" => (0, &["6"]),
        "make_dt_interval" => (0, &["0", "0", "0", "0.000000"]),
        "make_interval" | "try_make_interval" => (0, &["0", "0", "0", "0", "0", "0", "0.000000"]),
        "make_ym_interval" => (0, &["0", "0"]),
        "mask" => (1, &["X", "x", "n", "NULL"]),
        "months_between" => (2, &["true"]),
        "overlay" => (3, &["-1"]),
        "regexp_instr" => (2, &["0"]),
        "regexp_replace" => (3, &["1"]),
        "replace" => (2, &[""]),
        "round" | "bround" => (1, &["0"]),
        "sentences" => (1, &["", ""]),
        "sort_array" => (1, &["true"]),
        "split" => (2, &["-1"]),
        "str_to_map" => (1, &[",", ":"]),
        "substr" | "substring" => (2, &["2147483647"]),
        _ => (0, &[]),
    }
}

/// The frame that the call has, whether it was written or not.
pub(crate) fn frame_of(call: &Call, window: &Window) -> WindowFrame {
    use FrameBound::{CurrentRow, Following, Preceding};
    let rows = |start, end| WindowFrame { counts_rows: true, start, end };
    let offset = || Some(call.arguments.get(1).cloned().unwrap_or(Expression::integer(1)));
    window.frame.clone().unwrap_or_else(|| match call.name.as_str() {
        "lag" => rows(Preceding(offset()), Preceding(offset())),
        "lead" => rows(Following(offset()), Following(offset())),
        "row_number" | "rank" | "dense_rank" | "percent_rank" | "ntile" => rows(Preceding(None), CurrentRow),
        _ if window.order_by.is_empty() => rows(Preceding(None), Following(None)),
        _ => WindowFrame { counts_rows: false, start: Preceding(None), end: CurrentRow },
    })
}
