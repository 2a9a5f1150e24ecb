//! Spark's functions. Each is declared once, in its module's table; one that is in no table is refused by name.

pub(crate) mod aggregates;
mod arrays;
mod call;
pub(crate) mod conditional;
mod dates;
mod encodings;
pub(crate) mod fold;
pub(crate) mod framewise;
pub(crate) mod generators;
mod hashes;
pub(crate) mod higher_order;
mod java_regex;
mod json;
mod maps;
mod math;
mod patterns;
pub(crate) mod positional;
mod strings;
mod timestamps;
mod urls;
mod windows;

use std::collections::HashMap;
use std::sync::LazyLock;

pub(crate) use arrays::field_of_each;
use call::Call;
use siltstone_rules::names::did_you_mean;
use siltstone_rules::{Class, Error, Result};
use sqlparser::ast::{self, FunctionArg, FunctionArgExpr, FunctionArguments};

use crate::errors::not_supported;
use crate::expression::Binder;
use crate::expression::naming::own_name;
use crate::portable::{Argument, Maker};
use crate::typed::Typed;

type Build = fn(Call) -> Result<Typed>;

/// A function's names, separated by spaces; the fewest and the most arguments; and how a call is planned.
type Entry = (&'static str, usize, usize, Build);

const MANY: usize = usize::MAX;

static SCALARS: LazyLock<HashMap<&str, &Entry>> = LazyLock::new(|| {
    let tables = [
        arrays::FUNCTIONS,
        conditional::FUNCTIONS,
        dates::FUNCTIONS,
        encodings::FUNCTIONS,
        hashes::FUNCTIONS,
        urls::FUNCTIONS,
        json::FUNCTIONS,
        maps::FUNCTIONS,
        math::FUNCTIONS,
        patterns::FUNCTIONS,
        strings::FUNCTIONS,
        timestamps::FUNCTIONS,
    ];
    tables.into_iter().flatten().flat_map(|entry| entry.0.split(' ').map(move |name| (name, entry))).collect()
});

pub(crate) fn needs_no_parentheses(name: &str) -> bool {
    ["current_date", "current_timestamp"].iter().any(|known| known.eq_ignore_ascii_case(name))
}

pub(crate) fn name_of(function: &ast::Function) -> String {
    let parts = function.name.0.iter().filter_map(|part| part.as_ident());
    parts.map(|part| part.value.to_lowercase()).collect::<Vec<_>>().join(".")
}

pub(crate) fn written_arguments(function: &ast::Function) -> &[FunctionArg] {
    match &function.args {
        FunctionArguments::List(list) => &list.args,
        _ => &[],
    }
}

pub(crate) fn plain_argument(argument: &FunctionArg) -> Result<&ast::Expr> {
    match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => Ok(value),
        other => Err(not_supported(format!("the argument {other}"))),
    }
}

pub(crate) fn call(binder: &Binder, function: &ast::Function) -> Result<Typed> {
    let name = name_of(function);
    binder.called.borrow_mut().push(name.clone());
    if function.over.is_some() {
        return windows::call(binder, &name, function);
    }
    if aggregates::exists(&name) {
        return aggregates::call(binder, &name, function);
    }
    let written = written_arguments(function);
    if name == "struct" {
        return Typed::structure(named_arguments(binder, written)?);
    }
    if let Some(result) = higher_order::call(binder, &name, written) {
        return result;
    }
    find(&name)?;
    let is_distinct = matches!(&function.args, FunctionArguments::List(list) if list.duplicate_treatment.is_some());
    if is_distinct
        || function.filter.is_some()
        || function.null_treatment.is_some()
        || !function.within_group.is_empty()
    {
        return Err(Error::new(
            Class::INVALID_SQL_SYNTAX,
            format!("{name} is no aggregate, and takes only its arguments"),
        ));
    }
    apply(binder, &name, named_arguments(binder, written)?.into_iter().map(|(_, value)| value).collect())
}

/// The arguments, with each `*` expanded, under the names that they would have as fields.
fn named_arguments(binder: &Binder, written: &[FunctionArg]) -> Result<Vec<(String, Typed)>> {
    let mut named = Vec::new();
    for argument in written {
        match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => named.extend(binder.star(&[])?),
            FunctionArg::Unnamed(FunctionArgExpr::QualifiedWildcard(qualifier)) => {
                named.extend(binder.star(&qualifier.0)?)
            }
            other => named.push(field(binder, plain_argument(other)?, named.len())?),
        }
    }
    Ok(named)
}

fn field(binder: &Binder, value: &ast::Expr, position: usize) -> Result<(String, Typed)> {
    Ok((own_name(value).unwrap_or_else(|| format!("col{}", position + 1)), binder.bind(value)?))
}

/// `(a, b)`
pub(crate) fn structure(binder: &Binder, items: &[&ast::Expr]) -> Result<Typed> {
    Typed::structure(
        items.iter().enumerate().map(|(position, item)| field(binder, item, position)).collect::<Result<_>>()?,
    )
}

pub(crate) fn apply(binder: &Binder, name: &str, arguments: Vec<Typed>) -> Result<Typed> {
    let (_, fewest, most, build) = find(name)?;
    ensure_count(name, arguments.len(), *fewest, *most)?;
    let maker = Maker::Function(name.to_owned(), Argument::all(&arguments), *binder.context());
    Ok(binder.while_calling(maker, || build(Call { binder, name, arguments }))?.computed())
}

fn find(name: &str) -> Result<&'static Entry> {
    SCALARS.get(name).copied().ok_or_else(|| match name {
        _ if windows::exists(name) => {
            Error::new(Class::WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE, format!("{name} needs OVER (...)"))
        }
        _ if generators::exists(name) => Error::new(
            Class::UNSUPPORTED_GENERATOR,
            format!("{name} gives rows, so it must be a whole item of a SELECT"),
        ),
        _ => {
            let mut known: Vec<_> = SCALARS.keys().copied().collect();
            known.sort_unstable();
            Error::new(
                Class::UNRESOLVED_ROUTINE,
                format!("Siltstone has no function {name}{}", did_you_mean(name, known)),
            )
            .with_help("docs/sql.md lists the functions")
        }
    })
}

fn ensure_count(name: &str, given: usize, fewest: usize, most: usize) -> Result<()> {
    if (fewest..=most).contains(&given) {
        return Ok(());
    }
    let wanted = match most {
        MANY => format!("at least {fewest}"),
        _ if fewest == most => fewest.to_string(),
        _ => format!("{fewest} to {most}"),
    };
    Err(wrong_count(format!("{name} takes {wanted} arguments, and got {given}")))
}

fn wrong_count(message: String) -> Error {
    Error::new(Class::WRONG_NUM_ARGS__WITHOUT_SUGGESTION, message)
}

/// The names of all functions that can be called, sorted.
pub fn function_names() -> Vec<&'static str> {
    let others = [aggregates::NAMES, windows::NAMES, generators::NAMES, higher_order::NAMES, "struct"];
    let all = SCALARS.keys().copied().chain(others.into_iter().flat_map(str::split_whitespace));
    let mut names: Vec<_> = all.filter(|name| name.starts_with(|c: char| c.is_ascii_lowercase())).collect();
    names.sort_unstable();
    names.dedup();
    names
}
